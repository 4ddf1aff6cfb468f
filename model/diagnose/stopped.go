package diagnose

import (
	"fmt"
	"slices"
	"time"

	"lagtop/model/format"
	"lagtop/model/history"
)

// stopped finds records that wait for a group that nobody consumes for.
func stopped(e *Evidence) *Finding {
	if !e.deserted() || e.has(Inactive, Stalled) {
		return nil
	}
	waiting := e.waiting()
	if len(waiting) == 0 {
		return nil
	}
	w, worst := e.Watch, waiting.longestWait()
	if _, leftover := e.idleFor(); !leftover && !e.isStopped(waiting, worst) {
		return nil
	}

	who := "the group has no members"
	switch {
	case w.Standalone && w.Lifeless.Known:
		who = "the group has no members, and its last commit was " + format.Duration(w.Lifeless.Value) + " ago"
	case w.Standalone:
		who = "the group has no members, and its commits stand still"
	case w.Lifeless.Known:
		who = "the group has had no members for " + format.Duration(w.Lifeless.Value)
	}
	oldest := ""
	if age := e.Trend.Age; age.Value >= time.Second {
		oldest = ", the oldest for " + age.String() + ","
	}
	return &Finding{
		Kind: Stopped, Severity: Critical, Partitions: waiting.headedBy(worst),
		Summary: fmt.Sprintf("%s in %s%s and nobody is consuming: %s.", recordsWait(waiting.lag()), waiting.name(), oldest, who) + e.expiry(),
		Next:    Step{Advice: "Start the consumer, or delete the group if it is retired.", Key: "e", Does: "shows who left, and when"},
	}
}

// waiting are the rows with records to read. One offset that could not be read is most often a transaction's marker.
func (e *Evidence) waiting() rows {
	return e.rows(func(r row) bool {
		lag := r.Lag().Value
		return lag > 0 && (!r.Held.Known || !e.Watch.Standalone && e.deserted()) && (lag > 1 || !r.Doubtful)
	})
}

// datingTime is how long the age of a backlog is waited for. Without it a leftover would look stopped.
const datingTime = 2 * time.Minute

func (e *Evidence) isStopped(waiting rows, worst row) bool {
	w := e.Watch
	if findKind(e.earlier, Stopped) != nil && !slices.ContainsFunc(waiting, func(r row) bool { return !r.Still }) && worst.Watched > 0 {
		return true
	}
	undated := 0
	for _, r := range waiting {
		if !r.Head.Time.Known && !r.Head.Undated {
			undated++
		}
	}
	if !w.Lifeless.Known && 2*undated > len(waiting) && w.Watched < datingTime {
		return false
	}
	if w.Standalone {
		// Its restarts cannot be seen, and the last commit of any partition shows that it runs.
		silent := !w.Lifeless.Known || w.Lifeless.Value > w.Patience()/2 || !worst.Moved && !w.Usual.Known && w.Lifeless.Value >= w.Watched
		return worst.Overdue && min(worst.Waited, worst.Excused, w.Settled) >= 2*restartTime && w.Settled > w.Patience() && silent && (!worst.Doubtful || !w.Lifeless.Known)
	}
	waited := max(worst.Watched, worst.Held.Value)
	// The offsets topic is about to say when the last member left.
	awaited := len(e.Snapshot.OffsetLog.Coverage) > 0 && e.Snapshot.OffsetLog.Covers(e.Group.Name).ReadAt.IsZero()
	longGone := worst.Waited > 2*history.RarestCommit && !w.Lifeless.Known && !awaited || min(worst.Waited, w.Lifeless.Value) > 2*restartTime
	// A member that left just before the watch began may only be restarting.
	gone := max(worst.Waited, worst.Held.Value)
	if w.Lifeless.Known {
		gone = w.Lifeless.Value
	}
	return min(w.Settled, gone) >= restartTime && (waited >= history.LeastWatch || longGone)
}
