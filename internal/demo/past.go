package demo

import (
	"cmp"
	"errors"
	"fmt"
	"hash/fnv"
	"slices"
	"time"

	"github.com/IBM/sarama"
	"github.com/twmb/franz-go/pkg/kfake"

	"lagtop/model"
)

// stay is a time in which one of a group's members ran. Its ends count back from the demo's start.
// One that lasts to zero is that of a member which really runs.
type stay struct {
	member   int
	from, to time.Duration
}

func (s stay) covers(ago time.Duration) bool { return ago <= s.from && (ago > s.to || s.to == 0) }

// together has the first so many members run for one time.
func together(members int, from, to time.Duration) (stays []stay) {
	for member := range members {
		stays = append(stays, stay{member, from, to})
	}
	return stays
}

// repeated has a member come so many times, a period apart, and the last time that long ago.
func repeated(member, times int, period, length, last time.Duration) (stays []stay) {
	for from := last + period*time.Duration(times-1); from >= last; from -= period {
		stays = append(stays, stay{member, from, max(0, from-length)})
	}
	return stays
}

// rebalances are the times at which the group's members changed, the oldest first.
func (g *group) rebalances() (times []time.Duration) {
	for _, s := range g.past {
		times = append(times, s.from)
		if s.to > 0 {
			times = append(times, s.to)
		}
	}
	slices.Sort(times)
	slices.Reverse(times)
	return slices.Compact(times)
}

// lastRan is how long before the start the group last had a member.
func (g *group) lastRan() time.Duration {
	return slices.MinFunc(g.past, func(a, b stay) int { return cmp.Compare(a.to, b.to) }).to
}

// passGenerations joins and leaves a group until its generation is where its past has left it.
func (d *Demo) passGenerations(g *group) error {
	generations := len(g.rebalances())
	if g.lastRan() == 0 {
		generations-- // its members are about to form the last
	}
	coordinator, err := d.client.Coordinator(g.name)
	for err == nil && int(d.cluster.GroupInfo(g.name).Epoch) < generations {
		timeout := int32(memberTimeout.Milliseconds())
		join := &sarama.JoinGroupRequest{Version: 2, GroupId: g.name, SessionTimeout: timeout, RebalanceTimeout: timeout, ProtocolType: model.ProtocolConsumer}
		var joined *sarama.JoinGroupResponse
		if err = join.AddGroupProtocolMetadata(g.assignor().Name(), &sarama.ConsumerGroupMemberMetadata{Topics: []string{g.topic.name}}); err == nil {
			joined, err = coordinator.JoinGroup(join)
		}
		if err == nil && !errors.Is(joined.Err, sarama.ErrNoError) {
			err = joined.Err
		}
		if err == nil {
			_, err = coordinator.LeaveGroup(&sarama.LeaveGroupRequest{Version: 1, GroupId: g.name, MemberId: joined.MemberId})
		}
	}
	return err
}

// writePast fills the offsets topic with what the groups did before start. It ends in their present generations.
func (c *coordinator) writePast(start time.Time) error {
	var records []offsetsRecord
	protocols := c.groups()
	for _, g := range c.demo.scenario.groups {
		present, times := c.demo.cluster.GroupInfo(g.name), g.rebalances()
		for i, ago := range times {
			generation := present
			if later := int32(len(times) - 1 - i); later > 0 {
				generation = &kfake.GroupInfo{Epoch: max(1, present.Epoch-later), Members: g.membersAt(ago, present)}
			}
			records = append(records, groupRecord(g.name, generation, protocols[g.name], start.Add(-ago)))
		}
		records = append(records, c.demo.scenario.pastCommits(g, start)...)
		// The commit that put the group in its place is not part of the story, but any made since is.
		for _, commits := range present.Commits {
			for partition, commit := range commits {
				if commit.Offset != c.demo.scenario.firstCommit(g, partition) {
					delete(commits, partition)
				}
			}
		}
		c.recorded[g.name] = present
	}
	return c.demo.appendToOffsetsTopic(records)
}

// pastCommits has a commit at each interval of each stay and at its end, on the partitions that have moved.
func (s *scenario) pastCommits(g *group, start time.Time) (records []offsetsRecord) {
	var times []time.Duration
	for _, stay := range g.past {
		for ago := stay.from - g.commitEvery; ago > stay.to; ago -= g.commitEvery {
			times = append(times, ago)
		}
		times = append(times, stay.to)
	}
	slices.Sort(times)
	committed := map[int32]int64{}
	for _, ago := range slices.Backward(times) {
		at := start.Add(-ago)
		if ago > 0 {
			at = at.Add(-time.Millisecond) // before a member that leaves then has left
		}
		for partition := range g.topic.partitions {
			offset := s.commitAt(g, partition, ago)
			if last, hasCommitted := committed[partition]; !hasCommitted || offset != last {
				committed[partition] = offset
				p := model.TopicPartition{Topic: g.topic.name, Partition: partition}
				records = append(records, commitRecord(g.name, p, &kfake.GroupCommit{Offset: offset, LeaderEpoch: -1}, at))
			}
		}
	}
	return records
}

// membersAt shares the partitions out by range. A member that still runs has its present id.
func (g *group) membersAt(ago time.Duration, present *kfake.GroupInfo) (members []kfake.GroupMember) {
	for _, s := range g.past {
		if !s.covers(ago) {
			continue
		}
		m := kfake.GroupMember{ClientID: g.clientID(s.member), ClientHost: g.host(s.member).String(), SubscribedTopics: []string{g.topic.name}}
		m.MemberID = formerMemberID(m.ClientID, s)
		running := slices.IndexFunc(present.Members, func(p kfake.GroupMember) bool { return p.ClientID == m.ClientID })
		if s.to == 0 && running >= 0 {
			m.MemberID = present.Members[running].MemberID
		}
		members = append(members, m)
	}
	slices.SortFunc(members, func(a, b kfake.GroupMember) int { return cmp.Compare(a.MemberID, b.MemberID) })
	for i := range members {
		var partitions []int32
		for p := range g.topic.partitions {
			if int(p)*len(members)/int(g.topic.partitions) == i {
				partitions = append(partitions, p)
			}
		}
		members[i].Assignment = map[string][]int32{g.topic.name: partitions}
	}
	return members
}

func formerMemberID(clientID string, s stay) string {
	hash := fnv.New128a()
	_, _ = fmt.Fprint(hash, s, clientID) // a hash takes every write
	id := hash.Sum(nil)
	return fmt.Sprintf("%s-%x-%x-%x-%x-%x", clientID, id[:4], id[4:6], id[6:8], id[8:10], id[10:])
}
