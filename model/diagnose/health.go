package diagnose

import (
	"fmt"
	"time"

	"lagtop/model"
	"lagtop/model/format"
)

// healthWithoutAlarm is the health of a group with nothing to warn of. It is ok only if there is evidence for that.
func healthWithoutAlarm(g *Group) (Health, fmt.Stringer) {
	if doubt := missingData(g); doubt != nil {
		return HealthUnknown, doubt
	}
	if doubt := unproven(g); doubt != nil {
		return HealthLearning, doubt
	}
	if topic := g.uncheckedSilence(); topic != "" {
		return HealthLearning, fixedDoubt("The last input of " + topic + " has not been dated, so the limit on its silence cannot be checked yet.")
	}
	return HealthOK, nil
}

// missingData says what could not be read, or is nil.
func missingData(g *Group) fmt.Stringer {
	hasNothing := len(g.Group.Rows) == 0 && len(g.Members) == 0 && g.Consumes()
	switch {
	case g.Status == model.GroupNotFound:
		return fixedDoubt("There is no such group.")
	case g.Status == model.GroupDenied:
		return fixedDoubt("This user may not describe the group.")
	case g.Status == model.GroupStale:
		return silentCoordinator(g.Now.Sub(g.ReadAt.Round(0)))
	case g.Status != model.GroupOK:
		return fixedDoubt("Its coordinator has not answered.")
	case g.MembersHidden:
		return fixedDoubt("It reads a topic that this user may not describe, so its members and part of its lag are hidden.")
	case hasNothing:
		// Kafka leaves out the commits on other topics without a sign.
		return fixedDoubt("It has no members, and no offsets on any topic that this user may describe.")
	}
	if unknown := g.unknownLag(); unknown.reason != "" {
		return unknown
	}
	if unread := g.rows(mayBeAllAborted); len(unread) > 0 && !g.hasNoConsumer() {
		return unreadOffsets(unread.backlog())
	}
	if g.ageLimitIsUnchecked() {
		return fixedDoubt("The age of its unread records is unknown, so the limit on it cannot be checked.")
	}
	return nil
}

// mayBeAllAborted reports whether a commit is overdue at several offsets that we may not read.
func mayBeAllAborted(r row) bool {
	unreadable := r.MayBeMarkers && r.Head.Estimated
	return r.CommitOverdue && unreadable && r.lag() > 1
}

// unknownLag has the first reason for which a row's lag is unknown, and the rows that share it.
func (g *Group) unknownLag() (u unknownLag) {
	for i := range g.Group.Rows {
		r := &g.Group.Rows[i]
		if reason := whyLagIsUnknown(r); reason != "" && (u.reason == "" || u.reason == reason) {
			u.reason, u.partitions = reason, append(u.partitions, r.TopicPartition)
		}
	}
	return u
}

func whyLagIsUnknown(r *model.Row) string {
	switch {
	case r.Unsubscribed || r.Lag().Known && !r.Stale:
		return ""
	case r.Fault == model.StatusNoLeader:
		return "there is no leader"
	case r.Fault == model.StatusTopicMissing:
		return "the topic was deleted"
	case r.Fault == model.StatusDenied:
		return "this user may not describe the topic"
	case r.Fault != model.StatusOK || r.Stale:
		return "the leader does not answer"
	case r.Shared:
		return "the broker does not report it"
	case !r.Committed.Known():
		return "the group has committed nothing there"
	}
	return "the commit is beyond the log"
}

// fixedDoubt is a doubt with no figures.
type fixedDoubt string

func (d fixedDoubt) String() string { return string(d) }

type silentCoordinator time.Duration

func (d silentCoordinator) String() string {
	return "Its coordinator has not answered for " + format.Duration(time.Duration(d)) + "."
}

type unknownLag struct {
	partitions partitions
	reason     string
}

func (u unknownLag) String() string {
	return fmt.Sprintf("The lag of %s is unknown: %s.", u.partitions, u.reason)
}

type unreadOffsets backlog

func (u unreadOffsets) String() string {
	return fmt.Sprintf("%s of %s stay uncommitted. They may be records or only aborted transactions, and they could not be read to tell.",
		format.Count(int64(u.lag), "offset"), u.partitions)
}
