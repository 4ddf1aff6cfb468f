package history

import (
	"time"

	"lagtop/model"
)

// Watch is the evidence about a group as of one snapshot.
type Watch struct {
	Now time.Time
	Past
	// Watched is how long the group has been watched without a break.
	Watched time.Duration
	// Resumed means that there was a break before that, and so that our clock may no longer agree with the cluster's.
	Resumed bool
	// Usual is how long the group may take to commit a record that waits.
	Usual model.Maybe[time.Duration]
	// UsualHold is the longest that a transaction has been seen to hold a commit before it ended.
	UsualHold time.Duration
	// Settled is the time since members or assignments were seen to change. It is very long if they never were.
	Settled time.Duration
	// SinceNewPartitions is the time since the topics that the members subscribe to were seen to grow, or very long.
	SinceNewPartitions time.Duration
	// Lifeless is the time since the last sign of life: a member, or a commit.
	Lifeless model.Maybe[time.Duration]
	// Standalone means that the group's consumers commit without joining it.
	Standalone bool
	// Rise is known if the floor of the lag keeps rising.
	Rise model.Maybe[Rise]
	// Rows has an entry for each of the group's rows.
	Rows []Progress

	// owners has an entry for each member, and one more for the rows that have none.
	owners []owner
}

// Progress is the evidence about one partition.
type Progress struct {
	// Fresh means that the row was read in this refresh. If not, the rest is zero.
	Fresh bool
	// Moved means that the commit has been seen to move, and Still that it did not in this refresh.
	Moved, Still bool

	// Waited is how long records have waited at this commit, or zero if none do.
	// Watched is the part of that which was seen; the rest is by what the cluster knows.
	Waited, Watched time.Duration
	// Inferred means that Waited is only the age of the first unread record. A commit that creeps through a backlog has that too.
	Inferred bool
	// Overdue means that this is much longer than the group usually takes.
	Overdue bool
	// Doubtful means that what waits could not be read, and may be only markers and aborted records.
	Doubtful bool
	// Takeovers counts the new owners that the partition has had during the wait.
	Takeovers int
	// Bypasses counts the commits during the wait with which its owners kept up elsewhere.
	Bypasses int
	// OwnerCommits means that the owner goes on committing, elsewhere or the same offset again.
	OwnerCommits bool
	// Recommits means that the offsets topic shows the same offset committed again while records waited.
	Recommits bool
	// Excused is the time since the owner was last working off a backlog elsewhere. It is very long if never.
	Excused time.Duration

	// Held is known if an open transaction holds the commit, and says for how long it has.
	Held model.Maybe[time.Duration]

	// Behind means that the partition is being consumed, and its last commit left a backlog.
	Behind bool
	// Gain is by how many offsets a second that backlog shrinks; negative if it grows.
	Gain model.Maybe[float64]
}

// Patience is how long records may wait at one commit before that is much longer than usual.
func (w *Watch) Patience() time.Duration {
	if !w.Usual.Known {
		return 2 * RarestCommit
	}
	return min(3*w.Usual.Value, 2*max(RarestCommit, w.Usual.Value))
}

// LeastWatch is how long a commit is watched before anything is concluded from its standing still.
const LeastWatch = 10 * time.Second

// owner is what one member's partitions show together.
type owner struct {
	// committed is when any of its commits last moved, and worked when one did that left a backlog.
	committed, worked model.Maybe[instant]
	// workedOn is that backlog, if only the offsets topic told of it.
	workedOn *row
	// floor and gain are those of all its backlogs.
	floor int64
	gain  model.Maybe[float64]
}

func (w *Watch) noteCommit(m *row) {
	if m.ends.n == 0 || m.moved == longAgo {
		return
	}
	o := &w.owners[m.member]
	if o.committed = later(o.committed, m.moved); m.behind != longAgo {
		o.worked = later(o.worked, m.moved)
	}
}

func later(a model.Maybe[instant], b instant) model.Maybe[instant] {
	if a.Known && a.Value > b {
		return a
	}
	return model.Some(b)
}
