// Package rebalance turns snapshots into a timeline of what happened to each group.
//
// A [Roster] is a settled group: its members and what each owns. A rebalance is
// the difference between one roster and the next. Rosters come from two
// sources, polling and the offsets topic, and a [Timeline] merges what they show
// so that each [Event] appears once. Kafka records no reason for a rebalance,
// so a [Cause] is inferred, comes with its evidence, and is unknown in doubt.
//
// Events depend on the snapshots alone. Sentences quote the cluster raw, so
// they must be made printable before they are shown.
package rebalance

import (
	"time"

	"lagtop/model"
)

// Kind says what sort of thing happened.
type Kind string

// The kinds of event.
const (
	// KindRebalance is a finished rebalance, with all its rounds.
	KindRebalance Kind = "rebalance"
	// KindStateChanged is a change of state other than the end of a rebalance, such as its beginning.
	KindStateChanged     Kind = "state-changed"
	KindStaticRestart    Kind = "static-restart"
	KindCoordinatorMoved Kind = "coordinator-moved"
	KindOffsetsReset     Kind = "offsets-reset"
	KindOffsetsDeleted   Kind = "offsets-deleted"
	KindOffsetsExpired   Kind = "offsets-expired"
	// KindOffsetsRemoved is offsets that were deleted or expired, with nothing to tell which.
	KindOffsetsRemoved Kind = "offsets-removed"
	KindGroupGone      Kind = "group-gone"
	KindTopicRecreated Kind = "topic-recreated"
	KindFindingRaised  Kind = "finding-raised"
	KindFindingCleared Kind = "finding-cleared"
	// KindChange is an entry of lagtop's journal.
	KindChange Kind = "lagtop-change"
	// KindDeploy stands for several events, and comes only from [Fold].
	KindDeploy Kind = "deploy"
)

// Cause is the likely reason for a rebalance or a deploy. Other kinds of event have none.
type Cause string

// The causes.
const (
	CauseMemberJoined Cause = "member-joined"
	// CauseMemberLeft is a member that is gone, with no more known.
	CauseMemberLeft           Cause = "member-left"
	CauseMemberTimedOut       Cause = "member-timed-out"
	CausePollIntervalExceeded Cause = "poll-interval-exceeded"
	CauseMemberReplaced       Cause = "member-replaced"
	CausePartitionsAdded      Cause = "partitions-added"
	CauseSubscriptionChanged  Cause = "subscription-changed"
	CauseRollingDeploy        Cause = "rolling-deploy"
	CauseUnknown              Cause = "unknown"
)

// Mode says how much of a group stops for a rebalance. It is empty for an assignor that we do not know.
type Mode string

// The modes.
const (
	ModeEager       Mode = "eager"       // every partition stops
	ModeCooperative Mode = "cooperative" // only those that move
)

// Event is one thing that happened to a group. It is not changed once published.
type Event struct {
	// ID is unique in a timeline, and stays the same when more is learned about the event.
	ID    uint64
	Group string
	Kind  Kind
	// Time is when it ended: by the coordinator's clock if Logged, and if that
	// was not seen to be far from ours; or else the refresh that showed it.
	Time time.Time
	// Logged means that the offsets topic recorded it.
	Logged bool
	// Coordinator is the broker whose log has the reason.
	Coordinator model.Maybe[int32]
	// FromState and ToState are the group's states around the event, where known.
	FromState, ToState model.GroupState

	// Before and After are set for a rebalance, a static restart and a deploy. Before is nil
	// if we never saw it; those of Joined, Left and Moved that are empty are then unknown.
	// After has the generation, the leader and the assignor.
	Before, After           *Roster
	Joined, Left, Restarted []*Member
	Moved                   []Move // by partition
	Mode                    Mode
	Cause                   Cause
	// Evidence is the sentences that support the cause, or say more about another kind of event.
	Evidence []string
	// Took is known if we saw the rebalance begin.
	Took model.Maybe[time.Duration]
	// LagBuilt is how much the group's lag grew meanwhile.
	LagBuilt model.Maybe[int64]

	// Offsets are the commits that were reset or removed, by partition.
	Offsets []OffsetChange
	// FormerCoordinator is set when the coordinator moved.
	FormerCoordinator model.Maybe[int32]
	// Topic is the one that was recreated.
	Topic string
	// Finding is the one that was raised or cleared.
	Finding *Finding
	// Change is the journal's entry, for a change and for a reset that is known from it.
	Change *model.OffsetChange
	// Steps are a deploy's rebalances and restarts, oldest first.
	Steps []*Event

	// silence is how long the members that left had gone without committing, if that shows the cause.
	silence time.Duration
	// lastSeen is the last refresh that showed Before.
	lastSeen time.Time
	// offset is that of the record that ended a logged event.
	offset int64
	// polled means that polling showed the event, and pending that it is not yet in any view's Fresh.
	polled, pending bool
}

// Move is a partition that changed hands. A nil member is nobody.
type Move struct {
	model.TopicPartition
	From, To *Member
}

// OffsetChange is a commit that was moved or, if To is unknown, removed.
type OffsetChange struct {
	model.TopicPartition
	From int64
	To   model.Maybe[int64]
}

// Generation is the generation or epoch that the event led to.
func (e *Event) Generation() model.Maybe[int32] {
	if e.After == nil {
		return model.Maybe[int32]{}
	}
	return e.After.Generation
}

// Began is when the event began, or when it ended if we did not see that.
func (e *Event) Began() time.Time { return e.Time.Add(-e.Took.Value) }

// TimedOut reports whether a member likely left by one of its two timeouts.
func (e *Event) TimedOut() bool {
	return e.Cause == CauseMemberTimedOut || e.Cause == CausePollIntervalExceeded
}

// weight is roughly what keeping the event costs, in partitions.
func (e *Event) weight() int {
	return 8 + len(e.Offsets) + 2*len(e.Moved) + e.After.weight()
}
