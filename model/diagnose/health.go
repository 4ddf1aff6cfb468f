package diagnose

import (
	"fmt"
	"time"

	"lagtop/model"
	"lagtop/model/format"
	"lagtop/model/history"
)

// doubt gives the health of a group with nothing to warn of. It is ok only if there is evidence for that.
func doubt(e *Evidence) (Health, string) {
	if note := missing(e); note != "" {
		return HealthUnknown, note
	}
	if note := unproven(e); note != "" {
		return HealthLearning, note
	}
	return HealthOK, ""
}

// missing says what could not be read.
func missing(e *Evidence) string {
	g := e.Group
	switch {
	case g.Status == model.GroupNotFound:
		return "There is no such group."
	case g.Status == model.GroupDenied:
		return "This user may not describe the group."
	case g.Status == model.GroupStale:
		return "Its coordinator has not answered for " + format.Duration(e.Watch.Now.Sub(g.ReadAt.Round(0))) + "."
	case g.Status != model.GroupOK:
		return "Its coordinator has not answered."
	case g.MembersHidden:
		return "It reads a topic that this user may not describe, so its members and part of its lag are hidden."
	case len(g.Rows) == 0 && len(g.Members) == 0 && g.Consumes():
		// Kafka leaves out the commits on other topics without a sign.
		return "It has no members, and no offsets on any topic that this user may describe."
	}
	var why string
	var partitions []model.TopicPartition
	for i := range g.Rows {
		if reason := whyUnknown(&g.Rows[i]); reason != "" && (why == "" || why == reason) {
			why, partitions = reason, append(partitions, g.Rows[i].TopicPartition)
		}
	}
	if why != "" {
		return fmt.Sprintf("The lag of %s is unknown: %s.", name(partitions), why)
	}
	if unread := e.rows(func(r row) bool { return r.Overdue && r.Doubtful && r.Head.Estimated && r.Lag().Value > 1 }); len(unread) > 0 && (!e.deserted() || e.Watch.Standalone) {
		return fmt.Sprintf("%s of %s stay uncommitted. They may be records or only aborted transactions, and they could not be read to tell.",
			format.Count(unread.lag(), "offset"), unread.name())
	}
	if e.Limits.MaxAge.Known && len(g.Rows) > 0 && !e.Trend.Age.Known {
		return "The age of its unread records is unknown, so the limit on it cannot be checked."
	}
	return ""
}

func whyUnknown(r *model.Row) string {
	switch {
	case r.Unsubscribed || r.Lag().Known && !r.Stale:
		return ""
	case r.Fault == model.StatusNoLeader:
		return "there is no leader"
	case r.Fault == model.StatusTopicMissing:
		return "the topic was deleted"
	case r.Fault == model.StatusDenied:
		return "this user may not describe the topic"
	case r.Fault != "" || r.Stale:
		return "the leader does not answer"
	case r.Shared:
		return "the broker does not report it"
	case !r.Committed.Known:
		return "the group has committed nothing there"
	}
	return "the commit is beyond the log"
}

// unproven says what has been seen of a group that may yet turn out to be in trouble.
func unproven(e *Evidence) string {
	w := e.Watch
	unsure := e.rows(func(r row) bool {
		switch lag := r.Lag().Value; {
		case lag == 0 || r.Held.Known || lag == 1 && r.Doubtful && r.Watched >= history.LeastWatch:
			return false
		case e.deserted() && !w.Standalone:
			return true
		case r.Overdue:
			return r.Excused > 0
		case w.Usual.Known:
			return r.Waited > max(history.LeastWatch, 2*w.Usual.Value) && r.Excused > 0
		}
		// A commit that has been seen to move, or a record that has only just come, is good enough for a while.
		return r.Waited > 2*history.LeastWatch && r.Excused > 0 || !r.Moved && (e.deserted() || r.ETA.Outlook == 0 && r.Excused > 0)
	})
	if len(unsure) > 0 {
		return stillNote(e, unsure)
	}
	behind := e.backlogs()
	if len(behind) == 0 || e.has(CatchingUp) || e.Trend.Age.Known && e.Trend.Age.Value < leastBacklogAge {
		return ""
	}
	switch _, out := behind.rates(); {
	case e.Trend.ETA.Outlook == 0:
		return fmt.Sprintf("%s in %s and the group is consuming; a few more commits will tell whether it gains.", recordsWait(behind.lag()), behind.name())
	case behind.gain() < -out/5:
		return fmt.Sprintf("The lag of %s grows by %s, but not yet for longer than a burst might last.", behind.name(), perSecond(-behind.gain()))
	}
	return ""
}

func stillNote(e *Evidence, unsure rows) string {
	w, worst := e.Watch, unsure.longestWait()
	facts := fmt.Sprintf("%s in %s", recordsWait(unsure.lag()), unsure.name())
	if worst.Watched >= time.Second {
		facts += ", with no commit in " + format.Duration(worst.Watched) + " of watching"
	}
	switch {
	case e.deserted() && !w.Standalone:
		return facts + ". The group has no members, but may only be restarting."
	case e.Group.State.Rebalancing() || w.Settled < restartTime:
		return facts + ". Its members have just changed, and may only be starting."
	case w.Usual.Known:
		return facts + ". That is longer than usual, but a slow batch or a restart would explain it."
	case worst.Watched < time.Second:
		return facts + ". One look cannot tell whether the group is consuming."
	}
	return facts + ". That may be a stall, or a group that commits rarely."
}
