package model

import (
	"slices"
	"strings"
	"time"
)

// OffsetLog is what the offsets topic adds to one refresh. The zero OffsetLog means that nobody looked.
// Its times are by the coordinators' clocks, except where it says otherwise.
type OffsetLog struct {
	// Closed says why the topic cannot be read, or is empty.
	Closed string
	// Horizon is how far back the user wants the timeline to go.
	Horizon time.Time
	// Placement says which partition holds a group's records.
	Placement Placement
	// Newest is the time of the latest record that was read, or zero.
	Newest time.Time
	// Coverage has an entry for each partition of the topic.
	Coverage []Coverage
	// Records are those about membership that were read since the snapshot
	// before, in the order of their partitions' logs.
	Records []GroupRecord
	// Skipped counts the records of unknown type or version, or that did not decode, so far.
	Skipped int64
	// Commits is by group.
	Commits []GroupCommits
	// Retention is how long the cluster keeps the offsets of a group that is not in use.
	Retention Maybe[time.Duration]
}

// Coverage says how much of one partition of the offsets topic has been read.
type Coverage struct {
	// Stretch is the offset from which records have been read without a break.
	// Compaction makes breaks, and so does the byte budget, which the newest records get first.
	Stretch int64
	// Since is when the stretch begins, and is zero if it begins with the first record ever written.
	Since time.Time
	// ReadAt is the latest moment, by our clock, up to which every record of the
	// stretch has been handed over. It is zero while the past is being read.
	ReadAt time.Time
	// TimedOut means that the stretch would begin earlier, had there been time to read more.
	TimedOut bool
	// Failure says why the partition cannot be read at present, or is empty.
	Failure string
}

// Pending reports whether the partition's past is still being read.
func (c Coverage) Pending() bool { return c.ReadAt.IsZero() && c.Failure == "" }

// GroupCommits is what a group's commit records show.
type GroupCommits struct {
	Group  string
	Trails []CommitTrail // by partition
	// EmptySince is when a classic group lost its last member, if it has none and that record was read.
	EmptySince Timestamp
	// Jumps has the latest few of each partition, by partition and then oldest first.
	Jumps []CommitJump
}

// Trail returns the partition's trail, or nil. c may be nil.
func (c *GroupCommits) Trail(p TopicPartition) *CommitTrail {
	if c == nil {
		return nil
	}
	if i := int(p.Partition); i >= 0 && i < len(c.Trails) && c.Trails[i].TopicPartition == p {
		return &c.Trails[i] // as for every group that reads one topic
	}
	return find(c.Trails, p, func(t *CommitTrail, p TopicPartition) int { return t.Compare(p) })
}

// Interval is the group's usual time between commits: the median over its partitions. c may be nil.
func (c *GroupCommits) Interval() Maybe[time.Duration] {
	if c == nil {
		return Maybe[time.Duration]{}
	}
	var intervals []time.Duration
	for i := range c.Trails {
		if interval, known := c.Trails[i].Interval().Get(); known {
			intervals = append(intervals, interval)
		}
	}
	if len(intervals) == 0 {
		return Maybe[time.Duration]{}
	}
	slices.Sort(intervals)
	return Some(intervals[len(intervals)/2])
}

// Group returns what a group's commit records show, or nil.
func (l *OffsetLog) Group(name string) *GroupCommits {
	return find(l.Commits, name, func(c *GroupCommits, name string) int { return strings.Compare(c.Group, name) })
}

// PartitionOf is the partition that holds a group's records, if the topic's partitions are known.
func (l *OffsetLog) PartitionOf(group string) Maybe[int32] {
	if len(l.Coverage) == 0 {
		return Maybe[int32]{}
	}
	return Some(l.Placement.Partition(group, len(l.Coverage)))
}

// Covers says how much has been read of the partition that holds a group's records.
func (l *OffsetLog) Covers(group string) Coverage {
	if partition, known := l.PartitionOf(group).Get(); known {
		return l.Coverage[partition]
	}
	return Coverage{}
}

// Expiry is when the first offsets of a group without members become due for removal. A classic
// group's count from when it lost its last member, any other's from each partition's last commit.
func (l *OffsetLog) Expiry(g *Group) Maybe[time.Time] {
	commits := l.Group(g.Name)
	if commits == nil || !l.Retention.Known || g.State != StateEmpty {
		return Maybe[time.Time]{}
	}
	from := commits.EmptySince
	if g.Type != TypeClassic || g.ProtocolType == "" {
		from = 0
		for i := range g.Rows {
			switch at := g.Rows[i].CommittedAt; {
			case !at.Known() && g.Rows[i].Committed.Known():
				return Maybe[time.Time]{}
			case at.Known() && (!from.Known() || at < from):
				from = at
			}
		}
	}
	if !from.Known() {
		return Maybe[time.Time]{}
	}
	return Some(from.Time().Add(l.Retention.Value))
}

// GroupRecordKind says which part of a group a [GroupRecord] holds.
type GroupRecordKind uint8

// The kinds of record. A classic group is written whole when a rebalance ends; a KIP-848 group piece by piece.
const (
	// RecordClassic has Epoch (the generation), Assignor, Leader, Members and StateAt.
	RecordClassic GroupRecordKind = iota + 1
	// RecordEpoch has the group's Epoch.
	RecordEpoch
	// RecordMember has one member's names, subscription and rebalance timeout.
	RecordMember
	// RecordTargetEpoch has the Epoch of the target assignment.
	RecordTargetEpoch
	// RecordTarget has one member's Target.
	RecordTarget
	// RecordAssignment has one member's Epoch, PreviousEpoch and Assigned.
	RecordAssignment
)

// GroupRecord is one record about a group's membership.
type GroupRecord struct {
	Kind  GroupRecordKind
	Group string
	// Stretch is that of the [Coverage] when the record was read. A partition may
	// be read again from further back, so an Offset can come twice.
	Stretch, Offset int64
	Time            time.Time
	// Deleted marks a tombstone, which has no more than a member's id.
	Deleted bool

	Epoch            int32
	Assignor, Leader string
	// StateAt is when a classic group last changed state.
	StateAt time.Time
	Members []LoggedMember // by id
	// Trails are the group's commits up to this record, if it can show that a member left.
	Trails []CommitTrail
}

// LoggedMember is a member as its coordinator recorded it.
type LoggedMember struct {
	Member
	// A timeout is zero if unknown. A KIP-848 member's session timeout is a
	// setting of its group, and comes with the member's tombstone.
	SessionTimeout, RebalanceTimeout time.Duration
	PreviousEpoch                    int32
	// Reconciling means that the member has partitions yet to give up or to receive.
	Reconciling bool
}
