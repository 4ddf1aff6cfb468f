package offsetlog

import (
	"cmp"
	"slices"
	"time"

	"lagtop/internal/background/parallel"
	"lagtop/model"
)

// topicState is what is known of one offsets topic. It adds the jobs' updates up into what a snapshot shows.
type topicState struct {
	topicID [16]byte
	horizon time.Time
	// previous is the last snapshot, or nil.
	previous   *model.Snapshot
	dormancy   dormancy
	partitions []*partition
	rotation   int
	placements placements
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
	commits  commitList
	skipped  int64
	newest   time.Time
}

func newTopicState(topic *model.Topic, horizon time.Time) *topicState {
	s := &topicState{topicID: topic.ID, horizon: horizon, readOnce: map[int32]bool{}, coverage: make([]model.Coverage, len(topic.Leaders))}
	for number := range topic.Leaders {
		s.partitions = append(s.partitions, &partition{number: int32(number)})
	}
	s.dormancy = newDormancy()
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

// A group's past gives it new rows, while the old ones are still on screen. So one snapshot
// takes in the pasts of a third of the groups, or of minPastsAtOnce, and those of named groups.
const minPastsAtOnce = 2000

// offsetLog hands the pending updates to a snapshot, and their signs to pasts. With mayHold, one that names a topic that is
// newer than the snapshot, or brings more pasts than that takes, waits for the next, as do its partition's later ones.
func (s *topicState) offsetLog(snapshot *model.Snapshot, mayHold bool, pasts *pasts) model.OffsetLog {
	updates, names, held := s.pending, topicNames{snapshot: snapshot}, map[int32]bool{}
	s.pending, s.coverage = nil, slices.Clone(s.coverage)
	var records []model.GroupRecord
	var backfills []*pastSigns
	pastsLeft := max(minPastsAtOnce, len(snapshot.Groups)/3)
	for _, u := range updates {
		namesNewTopic := mayHold && u.at.After(snapshot.Time) && !names.knowsAll(u.records)
		bringsUnnamedPasts, hasEnoughPasts := u.past != nil && !s.partitions[u.partition].named, pastsLeft <= 0
		pastMustWait := mayHold && bringsUnnamedPasts && hasEnoughPasts
		if held[u.partition] || namesNewTopic || pastMustWait {
			held[u.partition], s.pending = true, append(s.pending, u)
			continue
		}
		names.resolve(u.records)
		records = append(records, u.records...)
		s.coverage[u.partition], s.skipped = u.coverage, s.skipped+u.skipped
		s.commits.apply(&u)
		s.dormancy.note(&u, snapshot.Time)
		if u.past != nil {
			backfills, pastsLeft = append(backfills, u.past), pastsLeft-len(u.past.groups)
		}
		if u.newest.After(s.newest) {
			s.newest = u.newest
		}
	}
	var commits []model.GroupCommits
	parallel.Run(func() { pasts.add(backfills, snapshot) }, func() { commits = s.commits.share(snapshot) })

	switch {
	case s.denied != "":
		return model.OffsetLog{Horizon: s.horizon, Closed: s.denied}
	case s.placements.unknown():
		return model.OffsetLog{Horizon: s.horizon, Closed: "the cluster places groups in it by a rule that lagtop does not know"}
	}
	return model.OffsetLog{
		Horizon: s.horizon, Placement: s.placements.likeliest(snapshot.ClusterID), Coverage: s.coverage,
		Newest: s.newest, Records: records, Skipped: s.skipped, Commits: commits, Retention: s.retention,
	}
}

// dateCommits fills in the time of each row's last commit. A commit that has moved
// on since the log was read gets none, unless that was after the previous snapshot, which may be nil.
func dateCommits(snapshot, previous *model.Snapshot) {
	previous = cmp.Or(previous, &model.Snapshot{})
	log := &snapshot.OffsetLog
	logged, loggedBefore, groupsBefore := model.WalkCommits(log.Commits), model.WalkCommits(previous.OffsetLog.Commits), previous.WalkGroups()
	for i := range snapshot.Groups {
		group := &snapshot.Groups[i]
		commits := logged.To(group.Name)
		before := groupsBefore.To(group.Name)
		if before != nil && model.Same(group.Rows, before.Rows) && model.Same(trailsOf(commits), trailsOf(loggedBefore.To(group.Name))) {
			continue
		}
		for j := range group.Rows {
			row := &group.Rows[j]
			var at model.Timestamp
			if trail := commits.Trail(row.TopicPartition); trail != nil && row.Committed.Known() {
				if trail.Offset == row.Committed.Value() || log.Covers(group.Name).ReadAt.After(previous.Time) {
					at = trail.At
				}
			}
			if row.CommittedAt != at {
				group.EditRows()[j].CommittedAt = at
			}
		}
	}
}

func trailsOf(commits *model.GroupCommits) []model.CommitTrail {
	if commits == nil {
		return nil
	}
	return commits.Trails
}
