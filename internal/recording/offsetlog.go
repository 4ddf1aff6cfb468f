package recording

import (
	"reflect"
	"strings"
	"time"

	"lagtop/model"
)

func (c *coder) offsetLog(l *model.OffsetLog, before *model.Snapshot) {
	was := &before.OffsetLog
	text(c, colClosed, &l.Closed, was.Closed)
	c.time(colHorizon, &l.Horizon, was.Horizon)
	c.time(colNewest, &l.Newest, was.Newest)
	number(c, colSkipped, &l.Skipped, was.Skipped)
	maybe(c, colOffsetsRetention, &l.Retention, was.Retention, c.duration)
	number(c, colPlacement, &l.Placement, was.Placement)
	list(c, colCoverage, &l.Coverage, was.Coverage, nil, func(v, was *model.Coverage) {
		number(c, colCoverageStretch, &v.Stretch, was.Stretch)
		c.time(colCoverageSince, &v.Since, was.Since)
		c.time(colCoverageReadAt, &v.ReadAt, was.ReadAt)
		c.flag(colCoverageTimedOut, &v.TimedOut, was.TimedOut)
		text(c, colCoverageFailure, &v.Failure, was.Failure)
	})
	list(c, colRecords, &l.Records, nil, nil, c.groupRecord)
	list(c, colCommits, &l.Commits, was.Commits, func(a, b *model.GroupCommits) int { return strings.Compare(a.Group, b.Group) }, func(v, was *model.GroupCommits) {
		text(c, colCommitsGroup, &v.Group, was.Group)
		c.maybeTimestamp(colEmptySince, &v.EmptySince, was.EmptySince, was.EmptySince)
		c.jumps(&v.Jumps, was.Jumps)
		if !shared(c, &v.Trails, was.Trails) {
			c.trails(&v.Trails, was.Trails, before.Group(v.Group))
		}
	})
}

// trails describes a group's recent commits. polled is the group a refresh ago, or nil:
// the offsets topic is read after polling, so what it tells has mostly been seen.
func (c *coder) trails(trails *[]model.CommitTrail, was []model.CommitTrail, polled *model.Group) {
	// Partitions that were committed together are so again.
	var lastAt, lastWasAt model.Timestamp
	list(c, colTrails, trails, was, func(a, b *model.CommitTrail) int { return a.Compare(b.TopicPartition) }, func(t, was *model.CommitTrail) {
		c.partition(&t.TopicPartition, &was.TopicPartition)
		guess := *was
		if was.At == lastWasAt {
			guess.At = lastAt
		}
		c.timestamp(colTrailAt, &t.At, guess.At)
		lastAt, lastWasAt = t.At, was.At

		if t.At != was.At && t.TopicPartition == was.TopicPartition {
			if polled != nil {
				if row := polled.Row(t.TopicPartition); row != nil && row.Committed.Known() {
					guess.Offset = row.Committed.Value()
				}
			}
		}
		number(c, colTrailOffset, &t.Offset, guess.Offset)
		if t.Offset != was.Offset {
			guess.Since = t.At
		}
		c.timestamp(colTrailSince, &t.Since, guess.Since)
		c.pace(t, was)
	})
}

// pace describes a trail's, once the rest of it is known. A recording of version 1 has no moves, and reads as those that its refreshes show.
func (c *coder) pace(t, was *model.CommitTrail) {
	pace, guess := t.Pace(), was.Pace()
	if t.TopicPartition == was.TopicPartition && t.At != was.At {
		copy(guess.Gaps[1:], guess.Gaps[:])
		guess.Gaps[0] = time.Duration(t.At-was.At) * time.Millisecond
	}
	if t.TopicPartition == was.TopicPartition && t.Offset != was.Offset {
		copy(guess.MoveGaps[1:], guess.MoveGaps[:])
		guess.MoveGaps[0], guess.Step = time.Duration(t.Since-was.Since)*time.Millisecond, t.Offset-was.Offset
	}
	for i := range pace.Gaps {
		c.duration(colTrailGaps, &pace.Gaps[i], guess.Gaps[i])
	}
	for i := range pace.MoveGaps {
		c.duration(colTrailMoveGaps, &pace.MoveGaps[i], guess.MoveGaps[i])
	}
	number(c, colTrailStep, &pace.Step, guess.Step)
	if c.reserve(1, reflect.TypeFor[model.CommitPace]().Size()) && c.reading {
		t.SetPace(pace)
	}
}

func (c *coder) groupRecord(r, was *model.GroupRecord) {
	number(c, colRecordKind, &r.Kind, was.Kind)
	text(c, colRecordGroup, &r.Group, was.Group)
	number(c, colRecordStretch, &r.Stretch, was.Stretch)
	number(c, colRecordOffset, &r.Offset, was.Offset)
	c.time(colRecordTime, &r.Time, was.Time)
	c.flag(colRecordDeleted, &r.Deleted, was.Deleted)
	number(c, colRecordEpoch, &r.Epoch, was.Epoch)
	text(c, colRecordAssignor, &r.Assignor, was.Assignor)
	text(c, colRecordLeader, &r.Leader, was.Leader)
	c.time(colRecordStateAt, &r.StateAt, was.StateAt)
	list(c, colRecordMembers, &r.Members, was.Members, nil, func(m, was *model.LoggedMember) {
		c.member(&m.Member, &was.Member)
		c.duration(colSessionTimeout, &m.SessionTimeout, was.SessionTimeout)
		c.duration(colRebalanceTimeout, &m.RebalanceTimeout, was.RebalanceTimeout)
		number(c, colPreviousEpoch, &m.PreviousEpoch, was.PreviousEpoch)
		c.flag(colReconciling, &m.Reconciling, was.Reconciling)
	})
	c.trails(&r.Trails, was.Trails, nil)
}
