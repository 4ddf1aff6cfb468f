package history

import (
	"slices"
	"time"

	"lagtop/model"
)

// Observation is what is known of a group's behaviour as of one snapshot.
// A time since something that was never seen is very long.
type Observation struct {
	Now time.Time
	Membership
	// WatchedFor is how long the group has been watched without a break.
	WatchedFor time.Duration
	// AfterBreak means that there was a break before that, and so that our clock may no longer agree with the cluster's.
	AfterBreak bool
	// CommitInterval is how long the group may take to commit a record that waits.
	CommitInterval model.Maybe[time.Duration]
	// LongestTransaction is the longest that a transaction has been seen to hold a commit before it ended.
	LongestTransaction time.Duration
	// SinceMembersChanged is the time since members or assignments were seen to change.
	SinceMembersChanged time.Duration
	// SinceNewPartitions is the time since the topics that the members subscribe to were seen to grow.
	SinceNewPartitions time.Duration
	// SinceActive is the time since the group last had a member or committed.
	SinceActive model.Maybe[time.Duration]
	// Moved means that a commit has moved since the snapshot before.
	Moved bool
	// MayBeReset means that the latest move came with no member there, and may have been a person's.
	MayBeReset bool
	// Standalone means that the group's consumers commit without joining it, as Flink's do.
	Standalone bool
	// LagRise is known if the residual lag keeps rising.
	LagRise model.Maybe[Rise]
	// Rows has an entry for each of the group's rows.
	Rows []Progress
	// Inputs has the topics that could be read, sorted.
	Inputs []Input

	// owners has an entry for each member, and one more for the rows that have none.
	owners []owner
	*workspace
}

// workspace is kept from one group to the next.
type workspace struct {
	inUse      inUse
	partitions []partition
	curves     curveTable
	figures    copies[Figures]
	waits      copies[stillWait]
	// still is being built, and lastStill is the list that was last given to a tracker.
	still, lastStill []stillPartition
}

// reset readies the observation for another group.
func (o *Observation) reset(now time.Time, g *model.Group, membership Membership) {
	if o.workspace == nil {
		o.workspace = &workspace{curves: curveTable{map[curveStep]*curve{}, map[int64]*curve{}}}
	} else if !now.Equal(o.Now) {
		clear(o.curves.steps)
		clear(o.curves.bySum)
	}
	*o = Observation{
		Now: now, Membership: membership, Rows: reuse(o.Rows, len(g.Rows)), owners: reuse(o.owners, len(g.Members)+1), Inputs: o.Inputs[:0],
		workspace: o.workspace,
	}
}

func (o *Observation) newPartitions(n int) []partition {
	o.partitions = reuse(o.partitions, n)
	return o.partitions
}

func reuse[T any](items []T, n int) []T {
	items = slices.Grow(items[:0], n)[:n]
	clear(items)
	return items
}

// Clone returns a copy that the next [Tracker.Observe] does not overwrite.
func (o *Observation) Clone() *Observation {
	clone := *o
	clone.Rows, clone.Inputs, clone.owners = slices.Clone(o.Rows), slices.Clone(o.Inputs), nil
	return &clone
}

// Progress is what is known of a group's progress on one partition.
type Progress struct {
	Figures
	// Fresh means that the row was read in this refresh. If not, all but the age is zero.
	Fresh bool
	// HasMoved means that the commit is known to have moved, Advancing that it has lately, and Unchanged that it did not in this refresh.
	HasMoved, Advancing, Unchanged bool
	// CommitBefore is the commit when the row was last read, and LostBefore means that it then lay before the log's start.
	CommitBefore model.Offset
	LostBefore   bool
	// Recreated means that the log is not the one that was last read.
	Recreated bool

	// Waited is how long records have waited at this commit, or zero if none do.
	// WaitWatched is the part of that which was seen; the rest is by what the cluster knows.
	Waited, WaitWatched time.Duration
	// CommitUnchangedFor is the part of Waited in which the commit is known to have stood still. The rest is
	// only the age of the first unread record, and a commit that advances slowly through a backlog has that too.
	CommitUnchangedFor time.Duration
	// WaitConfirmed means that the wait has been watched for a while, or that the cluster's own clock bears it out.
	WaitConfirmed bool
	// UsualWaitKnown means that the partition's earlier waits have been seen, and so whether the consumer buffers.
	UsualWaitKnown bool
	// Interval is how long a commit may take here: the group's commit interval, or this partition's or its owner's if longer.
	Interval model.Maybe[time.Duration]
	// OwnerPaceKnown means that the owner's own time between commits has been seen. Others' says little about its batches.
	OwnerPaceKnown bool
	// CommitOverdue means that Waited exceeds three times Interval, and that a commit which was due is known not to have come.
	CommitOverdue bool
	// MayBeMarkers means that what waits could not be read, and may be only transaction markers and aborted records.
	MayBeMarkers bool
	// NewOwners counts the members that have taken the partition over during the wait.
	NewOwners int
	// CommitsElsewhere counts the commits during the wait with which its owners kept up on their other partitions.
	CommitsElsewhere int
	// OwnerCommits means that the owner goes on committing, elsewhere or the same offset again.
	OwnerCommits bool
	// Recommits means that the offsets topic shows the same offset committed again while records waited.
	Recommits bool
	// SinceOwnerBusy is the time since the owner was last working off a backlog on another partition.
	SinceOwnerBusy time.Duration

	// TransactionWait is known if an open transaction holds the commit, and says for how long it has.
	TransactionWait model.Maybe[time.Duration]

	// Behind means that the partition is being consumed, and its last commit left a backlog.
	Behind bool
	// BehindByLog means that the offsets topic says so, but not yet how fast it goes.
	BehindByLog bool
	// Gain is by how many offsets a second that backlog shrinks; negative if it grows.
	Gain model.Maybe[float64]
}

// OwnerBusy reports whether the owner is working off a backlog on another partition now, so that this one waits its turn.
func (p *Progress) OwnerBusy() bool { return p.SinceOwnerBusy == 0 }

// MaxWait is how long records may wait at one commit before that is much longer than usual.
func (p *Progress) MaxWait() time.Duration { return maxWait(p.Interval) }

func maxWait(commitInterval model.Maybe[time.Duration]) time.Duration {
	interval, known := commitInterval.Get()
	if !known {
		return 2 * AssumedCommitInterval
	}
	return min(overdueFactor*interval, 2*max(AssumedCommitInterval, interval))
}

// SinceRebalance is SinceMembersChanged, with the changes that only the offsets topic told of.
func (o *Observation) SinceRebalance() time.Duration {
	if last := len(o.Changes) - 1; last >= 0 {
		return min(o.SinceMembersChanged, o.Now.Sub(o.Changes[last].Time))
	}
	return o.SinceMembersChanged
}

// owner is what one member's partitions show together.
type owner struct {
	// committedAt is when any of its commits last moved, and busyAt when one did that left a backlog.
	committedAt, busyAt model.Maybe[instant]
	// busyOn is the partition of that backlog, if only the offsets topic told of it.
	busyOn *partition
	// loggedInterval is the time between its commits by the offsets topic, or zero. paceKnown means that this or watching tells its pace.
	loggedInterval time.Duration
	paceKnown      bool
	// residual and gain are those of all its backlogs.
	residual int64
	gain     model.Maybe[float64]
}

func (o *Observation) noteCommit(p *partition) {
	if !p.seen() || p.movedAt == longAgo {
		return
	}
	owner := &o.owners[p.member]
	owner.paceKnown = owner.paceKnown || p.wholeWaitSeen
	owner.committedAt = later(owner.committedAt, p.movedAt)
	if p.isBehind() {
		owner.busyAt = later(owner.busyAt, p.movedAt)
	}
}

func later(a model.Maybe[instant], b instant) model.Maybe[instant] {
	if a.Known && a.Value > b {
		return a
	}
	return model.Some(b)
}
