package offsetlog

import (
	"maps"
	"slices"
	"strings"
	"time"

	"lagtop/model"
)

// topicState is what is known of one offsets topic. It adds the jobs' updates up into what a snapshot shows.
type topicState struct {
	topicID [16]byte
	// previous is the time of the last snapshot.
	horizon, previous time.Time
	partitions        []*partition
	rotation          int
	placements        placements
	// readOnce has the partitions that have been read to their end.
	readOnce map[int32]bool
	// denied is why the topic was refused at deniedAt, or is empty.
	denied         string
	deniedAt       time.Time
	retention      model.Maybe[time.Duration]
	askedRetention bool

	// pending are the updates that no snapshot has had yet.
	pending  []update
	coverage []model.Coverage
	// commits is by partition and group, and sorted has them all by group.
	commits []map[string]model.GroupCommits
	sorted  []model.GroupCommits
	skipped int64
	newest  time.Time
}

func newTopicState(topic *model.Topic, horizon time.Time) *topicState {
	s := &topicState{topicID: topic.ID, horizon: horizon, readOnce: map[int32]bool{}, coverage: make([]model.Coverage, len(topic.Leaders))}
	for number := range topic.Leaders {
		s.partitions = append(s.partitions, &partition{number: int32(number)})
		s.commits = append(s.commits, map[string]model.GroupCommits{})
	}
	return s
}

func (s *topicState) receive(u update) {
	for _, group := range u.sampledGroups {
		s.placements.observe(group, u.partition, len(s.partitions))
	}
	if !u.coverage.ReadAt.IsZero() {
		s.readOnce[u.partition] = true
	}
	s.pending = append(s.pending, u)
}

// offsetLog hands the pending updates to a snapshot, and their signs to pasts. With mayHold, one that names a topic
// that is newer than the snapshot waits for the next, as do its partition's later ones.
func (s *topicState) offsetLog(snapshot *model.Snapshot, mayHold bool, pasts *pasts) model.OffsetLog {
	updates, names, held := s.pending, topicNames{snapshot: snapshot}, map[int32]bool{}
	s.pending, s.coverage = nil, slices.Clone(s.coverage)
	var records []model.GroupRecord
	commitsChanged := false
	for _, u := range updates {
		namesNewTopic := mayHold && u.at.After(snapshot.Time) && !names.knowsAll(u.records)
		if held[u.partition] || namesNewTopic {
			held[u.partition], s.pending = true, append(s.pending, u)
			continue
		}
		names.resolve(u.records)
		records = append(records, u.records...)
		s.coverage[u.partition], s.skipped = u.coverage, s.skipped+u.skipped
		s.applyCommits(u)
		if u.past != nil {
			pasts.add(u.past, snapshot)
		}
		if u.newest.After(s.newest) {
			s.newest = u.newest
		}
		commitsChanged = commitsChanged || u.replace || len(u.commits) > 0
	}
	if commitsChanged {
		s.sortCommits()
	}
	switch {
	case s.denied != "":
		return model.OffsetLog{Horizon: s.horizon, Closed: s.denied}
	case s.placements.unknown():
		return model.OffsetLog{Horizon: s.horizon, Closed: "the cluster places groups in it by a rule that lagtop does not know"}
	}
	return model.OffsetLog{
		Horizon: s.horizon, Placement: s.placements.likeliest(snapshot.ClusterID), Coverage: s.coverage,
		Newest: s.newest, Records: records, Skipped: s.skipped, Commits: s.sorted, Retention: s.retention,
	}
}

func (s *topicState) applyCommits(u update) {
	byGroup := s.commits[u.partition]
	if u.replace {
		clear(byGroup)
	}
	for _, commits := range u.commits {
		if len(commits.Trails) > 0 || commits.EmptySince.Known {
			byGroup[commits.Group] = commits
		} else {
			delete(byGroup, commits.Group)
		}
	}
}

func (s *topicState) sortCommits() {
	all := make([]model.GroupCommits, 0, len(s.sorted))
	for _, byGroup := range s.commits {
		all = slices.AppendSeq(all, maps.Values(byGroup))
	}
	slices.SortStableFunc(all, func(a, b model.GroupCommits) int { return strings.Compare(a.Group, b.Group) })
	s.sorted = slices.CompactFunc(all, func(a, b model.GroupCommits) bool { return a.Group == b.Group })
}

// dateCommits fills in the time of each row's last commit. A commit that has
// moved on since the log was read gets none, unless that was after fresh.
func dateCommits(snapshot *model.Snapshot, fresh time.Time) {
	log := &snapshot.OffsetLog
	for i := range snapshot.Groups {
		group := &snapshot.Groups[i]
		commits := log.Group(group.Name)
		current := commits != nil && log.Covers(group.Name).ReadAt.After(fresh)
		for j := range group.Rows {
			row := &group.Rows[j]
			row.CommittedAt = model.Maybe[time.Time]{}
			trail := commits.Trail(row.TopicPartition)
			if trail == nil || !row.Committed.Known {
				continue
			}
			if current || trail.Offset == row.Committed.Value {
				row.CommittedAt = model.Some(trail.At)
			}
		}
	}
}
