package consume

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"lagtop/kafka/fetch"
	"lagtop/model"
	"lagtop/model/consumer"
	"lagtop/model/format"
)

// watch is how a tap judges its session. A pane shows trouble and waits for its
// user; a script must be told, and must not go on as something it did not ask for.
type watch struct {
	// told is the time of the last note that was passed on.
	told time.Time
	// troubledAt is when the session's trouble began.
	troubledAt time.Time
	// settledAt is when that generation began.
	settledAt  time.Time
	generation int32
	givenUp    []error
}

// stepWatch reports whether the tap may go on.
func (t *tap) stepWatch() bool {
	left := t.options.Join != nil && t.membership == nil
	if t.commits.closing {
		t.tell()
		for _, lane := range t.lanes {
			t.countCommitted(lane)
		}
		return false
	}
	if left || t.committing() && t.commits.mode == consumer.Manual {
		t.feed.end(errors.New(t.cause()))
		return false
	}
	t.tell()
	if t.membership != nil {
		t.membership.activeAt = time.Now()
	}
	switch trouble := errors.Join(t.troubles[:]...); {
	case trouble == nil:
		t.troubledAt = time.Time{}
	case t.troubledAt.IsZero():
		t.troubledAt = time.Now()
		t.feed.warn(trouble.Error() + "; trying again")
	case t.bounds != nil && time.Since(t.troubledAt) > 2*t.cluster.Timeout():
		t.feed.end(trouble)
	}
	for _, lane := range t.lanes {
		t.judge(lane)
	}
	return true
}

// cause is why the session has left its group or stopped committing, which its last note says.
func (t *tap) cause() string {
	t.told = time.Now()
	why, manual := strings.CutPrefix(t.notes[len(t.notes)-1].Text, nowManual)
	if manual {
		return "stopped, since lagtop can no longer commit: " + why
	}
	return why
}

// tell passes on the notes that are new.
func (t *tap) tell() {
	for _, note := range t.notes {
		if note.Time.After(t.told) {
			t.told = note.Time
			t.feed.notify(note)
		}
	}
}

// judge gives up a partition that cannot be read, unless the feed has no end and the problem may pass.
func (t *tap) judge(lane *tapLane) {
	var why string
	switch {
	case lane.lost:
	case t.bounds != nil && t.bounds.failed[lane.TopicPartition] != nil:
		why = fetch.Explain(t.bounds.failed[lane.TopicPartition])
	case t.bounds != nil && lane.partition.era > 0:
		why = "its log has begun anew, so the place to stop at is gone"
	case lane.problem == nil:
		lane.troubledAt = time.Time{}
	case fetch.Denied(lane.problem), errors.Is(lane.problem, errNoReset):
		t.feed.end(fmt.Errorf("%s: %s", lane.TopicPartition, fetch.Explain(lane.problem)))
	case lane.troubledAt.IsZero():
		lane.troubledAt = time.Now()
		t.feed.warn(fmt.Sprintf("%s: %s; trying again", lane.TopicPartition, fetch.Explain(lane.problem)))
	case t.bounds != nil && time.Since(lane.troubledAt) > t.cluster.Timeout():
		why = fetch.Explain(lane.problem)
	}
	if why != "" {
		lane.lost = true
		t.givenUp = append(t.givenUp, fmt.Errorf("%s was not read to the end: %s", lane.TopicPartition, why))
	}
}

// begin takes up a partition whose position has been found.
func (t *tap) begin(lane *tapLane) {
	p := lane.TopicPartition
	standing := t.ledger.Standing(p)
	start, found := standing.Position.Get()
	switch {
	case !found || !standing.Owned:
		return
	case !standing.Committed.Known: // then the group starts wherever reading does
		t.ledger.Forget(p)
		t.ledger.Assign(p, standing.Committed)
		t.ledger.Origin(p, start)
		t.ledger.Seek(p, start)
	case t.committing() && start > standing.Undelivered.Value:
		t.feed.end(fmt.Errorf("%s: --from is %s past the commit, and committing would skip them; move the commit with lagtop reset, or leave out --commit",
			p, format.Count(start-standing.Undelivered.Value, "offset")))
		return
	}
	lane.next = model.Some(start)
}

func (t *tap) publish() {
	r := report{settled: t.listed, bounds: t.bounds, Progress: Progress{Committed: t.committed}}
	if m := t.membership; t.options.Join != nil {
		r.settled = m != nil && m.Settled
		if r.settled {
			r.generation, r.patient = m.Generation, t.patient(m.Generation)
		}
	}
	r.Left.Known = t.bounds != nil && r.settled
	for _, p := range t.partitions {
		lane, end := t.lane(p), t.bounds.end(p.TopicPartition).Value
		switch idle := lane.out == nil && len(lane.queued) == 0; {
		case !p.granted:
		case idle && (lane.lost || lane.next.Known && t.ledger.Standing(p.TopicPartition).Position.Value >= end && p.assigned):
			r.finished++
		default:
			r.unfinished++
			r.Left.Value += max(0, end-lane.next.Value)
			r.Left.Known = r.Left.Known && lane.next.Known
		}
	}
	t.feed.hear(t.index, r)
}

// patient reports whether a generation is so young that a cooperative rebalance may yet bring its second round.
func (t *tap) patient(generation int32) bool {
	wait := 2*t.options.Settings.HeartbeatInterval + time.Second
	if generation != t.generation {
		t.generation, t.settledAt = generation, time.Now()
		t.after(wait, func() {})
	}
	return time.Since(t.settledAt) < wait
}
