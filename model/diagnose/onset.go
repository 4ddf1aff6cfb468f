package diagnose

import (
	"slices"
	"time"

	"lagtop/model/format"
	"lagtop/model/rebalance"
)

const (
	// An onset is told if it was minUnseenTime before the finding was made, or came within maxReactionTime of an event.
	minUnseenTime   = 2 * time.Minute
	maxReactionTime = 5 * time.Minute
	// onsetJitter is how far two refreshes may disagree on an onset without moving it.
	onsetJitter = 10 * time.Second
)

// Onset is when the trouble behind a finding began. The zero Onset is unknown.
type Onset struct {
	At time.Time
	// precision is how much later it may have been, if it was read off the rebuilt lag.
	precision time.Duration
	// event is a noun phrase for what happened to the group shortly before, or is empty. It was afterEvent before At.
	event      string
	afterEvent time.Duration
}

// onsetOf keeps the earlier onset of the same finding, if nothing better is known.
func (g *Group) onsetOf(f *Finding, earlier Onset) Onset {
	var o Onset
	switch evidence := f.Evidence.(type) {
	case *stall:
		if !evidence.inferred {
			o.At = g.Now.Add(-evidence.waited)
		}
	case *stop:
		if since, known := evidence.sinceConsumed.Get(); known {
			o.At = g.Now.Add(-since)
		}
	default:
		if g.Trend.Rebuilt != nil && slices.Contains([]Kind{FallingBehind, CatchingUp, Skew}, f.Kind) {
			o.At, o.precision = g.Trend.BacklogBegan(g.Now, g.CommitInterval.Value).Value, g.Trend.Rebuilt.Step
		}
	}
	if o.At.IsZero() || o.At.Sub(earlier.At).Abs() < onsetJitter {
		o.At, o.precision = earlier.At, earlier.precision
	}
	if !o.At.IsZero() {
		o.At = o.At.In(g.Now.Location())
		o.event, o.afterEvent = g.eventBefore(o, f.Kind)
	}
	return o
}

// eventBefore finds the last change to the group that came shortly before an onset.
func (g *Group) eventBefore(o Onset, kind Kind) (what string, before time.Duration) {
	if g.Timeline == nil {
		return "", 0
	}
	until := o.At.Add(max(o.precision, time.Second))
	isNear := func(e *rebalance.Event) bool { return o.At.Sub(e.Time) <= maxReactionTime && e.Began().Before(until) }
	if !slices.ContainsFunc(g.Timeline.Events, isNear) {
		return "", 0
	}
	for _, e := range slices.Backward(rebalance.Fold(g.Timeline.Events)) {
		if what := eventNoun(e, kind); what != "" && isNear(e) {
			return what, o.At.Sub(e.Time)
		}
	}
	return "", 0
}

// eventNoun is empty for an event that would explain nothing.
func eventNoun(e *rebalance.Event, kind Kind) string {
	switch isRebalance := e.Kind == rebalance.KindRebalance; {
	case e.Kind == rebalance.KindDeploy, isRebalance && e.Cause == rebalance.CauseRollingDeploy:
		return "a deploy"
	case e.Kind == rebalance.KindOffsetsReset:
		return "a reset of its offsets"
	case e.Kind == rebalance.KindChange:
		return "a change made with lagtop"
	case kind == Stopped: // its own sentence says when the members left
		return ""
	case e.Kind == rebalance.KindStaticRestart, isRebalance && e.Cause == rebalance.CauseMemberReplaced:
		return "a restart"
	case isRebalance && len(e.Left) > 0 && len(e.Joined) == 0:
		return format.Agree(len(e.Left), "the loss of a member", "the loss of members")
	case isRebalance && e.Before != nil && len(e.Before.Members) > 0:
		return "a rebalance"
	}
	return ""
}

// onsetSentence is a further sentence, or empty.
func (f *Finding) onsetSentence() string {
	o := f.Onset
	if toldByCause := f.Cause != ""; toldByCause || o.At.IsZero() {
		return ""
	}
	if o.event == "" && f.Since.Sub(o.At) < minUnseenTime {
		return ""
	}
	layout := "15:04"
	if f.confirmedAt.Sub(o.At) >= 20*time.Hour {
		layout = "Jan 2 15:04"
	}
	sentence := " Since " + o.At.Format(layout)
	if o.precision > 0 {
		sentence = " Behind since " + o.At.Format(layout)
	}
	switch after := o.afterEvent; {
	case o.event == "":
		return sentence + "."
	case after < time.Second:
		return sentence + ", at the time of " + o.event + "."
	case o.precision > 0:
		return sentence + ", about " + format.Duration(after) + " after " + o.event + "."
	default:
		return sentence + ", " + format.Duration(after) + " after " + o.event + "."
	}
}
