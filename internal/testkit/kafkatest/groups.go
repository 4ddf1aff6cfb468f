package kafkatest

import (
	"context"
	"errors"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// Commit is what a group has stored for one partition.
type Commit struct {
	Offset   int64
	Metadata string
}

// Commit stores offsets from outside the group, for partitions 0 and up; a negative one leaves its partition out.
// The group must have no members, and is created if it is new.
func (c *Cluster) Commit(t testing.TB, group, topic string, offsets ...int64) {
	t.Helper()
	commits := map[Partition]Commit{}
	for p, offset := range offsets {
		if offset >= 0 {
			commits[Partition{topic, int32(p)}] = Commit{Offset: offset}
		}
	}
	c.SetCommits(t, group, commits)
}

// SetCommits is [Cluster.Commit] for any partitions, with metadata.
func (c *Cluster) SetCommits(t testing.TB, group string, commits map[Partition]Commit) {
	t.Helper()
	c.commitAs(t, group, "", -1, commits)
}

func (c *Cluster) commitAs(t testing.TB, group, member string, generation int32, commits map[Partition]Commit) {
	t.Helper()
	byTopic := map[string][]kmsg.OffsetCommitRequestTopicPartition{}
	for p, commit := range commits {
		entry := kmsg.NewOffsetCommitRequestTopicPartition()
		entry.Partition, entry.Offset, entry.Metadata = p.Index, commit.Offset, &commit.Metadata
		byTopic[p.Topic] = append(byTopic[p.Topic], entry)
	}
	retry(t, "commit for "+group, func(ctx context.Context) error {
		req := kmsg.NewPtrOffsetCommitRequest()
		req.Group, req.MemberID, req.Generation = group, member, generation
		for topic, partitions := range byTopic {
			found, err := c.describeTopic(ctx, topic)
			if err != nil {
				return err
			}
			req.Topics = append(req.Topics, kmsg.OffsetCommitRequestTopic{Topic: topic, TopicID: found.TopicID, Partitions: partitions})
		}
		resp, err := req.RequestWith(ctx, c.client)
		if err != nil {
			return err
		}
		for _, topic := range resp.Topics {
			for _, p := range topic.Partitions {
				err = errors.Join(err, kerr.ErrorForCode(p.ErrorCode))
			}
		}
		return err
	})
}

// Commits is all that a group has stored.
func (c *Cluster) Commits(t testing.TB, group string) map[Partition]Commit {
	t.Helper()
	commits := map[Partition]Commit{}
	retry(t, "read the commits of "+group, func(ctx context.Context) error {
		req := kmsg.NewPtrOffsetFetchRequest()
		req.Group = group
		resp, err := req.RequestWith(ctx, c.client)
		if err != nil {
			return err
		}
		if resp.ErrorCode == kerr.GroupIDNotFound.Code {
			return nil
		}
		for _, topic := range resp.Topics {
			for _, p := range topic.Partitions {
				commit := Commit{Offset: p.Offset}
				if p.Metadata != nil {
					commit.Metadata = *p.Metadata
				}
				if p.Offset >= 0 {
					commits[Partition{topic.Topic, p.Partition}] = commit
				}
			}
		}
		return kerr.ErrorForCode(resp.ErrorCode)
	})
	return commits
}

// Committed is a group's offset on one partition, or -1 if it has none.
func (c *Cluster) Committed(t testing.TB, group, topic string, partition int32) int64 {
	t.Helper()
	if commit, ok := c.Commits(t, group)[Partition{topic, partition}]; ok {
		return commit.Offset
	}
	return -1
}

// Groups gives the state ("Stable", "Empty", ...) of every group, by name.
func (c *Cluster) Groups(t testing.TB) map[string]string {
	t.Helper()
	states := map[string]string{}
	for _, g := range c.Request(t, kmsg.NewPtrListGroupsRequest()).(*kmsg.ListGroupsResponse).Groups {
		states[g.Group] = g.GroupState
	}
	return states
}

// AwaitState waits until a group is in a state such as "Stable" or "Empty".
func (c *Cluster) AwaitState(t testing.TB, group, state string) {
	t.Helper()
	Until(t, group+" is "+state, func() bool { return c.Groups(t)[group] == state })
}

// Coordinator is the id of the broker that coordinates a group, whether or not it exists.
func (c *Cluster) Coordinator(t testing.TB, group string) (id int32) {
	t.Helper()
	retry(t, "find the coordinator of "+group, func(ctx context.Context) error {
		resp, err := (&kmsg.FindCoordinatorRequest{CoordinatorKey: group}).RequestWith(ctx, c.client)
		if err != nil {
			return err
		}
		id = resp.NodeID
		return kerr.ErrorForCode(resp.ErrorCode)
	})
	return id
}

// DeleteGroup deletes a group that has no members.
func (c *Cluster) DeleteGroup(t testing.TB, group string) {
	t.Helper()
	resp := c.Request(t, &kmsg.DeleteGroupsRequest{Groups: []string{group}}).(*kmsg.DeleteGroupsResponse)
	check(t, "delete group "+group, kerr.ErrorForCode(resp.Groups[0].ErrorCode))
}

// ConfigureGroup changes settings that the broker keeps for a group, such as "consumer.session.timeout.ms=3000".
// It needs Kafka 4.
func (c *Cluster) ConfigureGroup(t testing.TB, group string, settings ...string) {
	t.Helper()
	c.configure(t, kmsg.ConfigResourceTypeGroupConfig, group, settings)
}
