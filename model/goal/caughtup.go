package goal

import (
	"fmt"
	"strings"
	"time"

	"lagtop/model"
	"lagtop/model/format"
)

// ends follows a group's commits towards the ends that its logs had when they were first read.
type ends struct {
	positions map[model.TopicPartition]*position
	// firstLeft is the backlog at firstAt, the first look that knew all of it.
	firstLeft int64
	firstAt   time.Time
}

// position is where a group is on one partition, and where it is to get.
type position struct {
	next, target int64
	// resting means that it was at next in the look before, and that no transaction before the target is open.
	resting bool
	// holdsRecords means that the offsets from next on have been read, and are more than markers.
	holdsRecords bool
}

// Span is a partition's offsets from From up to Until.
type Span struct {
	model.TopicPartition
	From, Until int64
}

// Unexamined lists what is left on the partitions where the group rests. No consumer commits past
// transaction markers and aborted records until more arrives, so the caller should read them and call [Tracker.Examined].
func (t *Tracker) Unexamined() (spans []Span) {
	for p, at := range t.ends.positions {
		if at.next < at.target && at.resting && !at.holdsRecords {
			spans = append(spans, Span{p, at.next, at.target})
		}
	}
	return spans
}

// Examined says whether a span holds any record that a consumer would be handed.
func (t *Tracker) Examined(span Span, holdsRecords bool) {
	at := t.ends.positions[span.TopicPartition]
	at.holdsRecords = holdsRecords
	if !holdsRecords {
		at.target = span.From
	}
}

func (e *ends) observe(l *Look) Status {
	var left int64
	var behind []model.TopicPartition
	var unknown unknownRows
	for _, row := range l.rows() {
		if !hasCurrentLog(&row) {
			unknown.add(&row)
			continue
		}
		if at := e.advance(&row); at.next < at.target {
			left, behind = left+at.target-at.next, append(behind, row.TopicPartition)
		}
	}
	var status Status
	if left > 0 {
		status.Left = fmt.Sprintf("%s %s left on %s", format.Count(left, "record"), format.Agree(left, "is", "are"), name(behind))
	}
	if len(unknown) > 0 {
		return Status{Left: join(status.Left, unknown.String())}
	}
	if e.firstAt.IsZero() || left > e.firstLeft {
		e.firstLeft, e.firstAt = left, l.Snapshot.Time
	}
	if done := e.firstLeft - left; done > 0 && left > 0 {
		const longest = 365 * 24 * time.Hour
		seconds := min(l.Snapshot.Time.Sub(e.firstAt).Seconds()*float64(left)/float64(done), longest.Seconds())
		status.Remaining = model.Some(time.Duration(seconds * float64(time.Second)))
	}
	return status
}

func hasCurrentLog(row *model.Row) bool {
	return !row.Stale && row.Size().Known && row.Status() != model.StatusPastEnd
}

// advance takes a partition with no commit to be unread from its start.
func (e *ends) advance(row *model.Row) *position {
	next := max(row.Committed.Value(), row.Start.Value())
	at, seen := e.positions[row.TopicPartition]
	if !seen {
		at = &position{target: row.End.Value()}
		e.positions[row.TopicPartition] = at
	}
	stayed := seen && at.next == next
	at.target = min(at.target, row.End.Value()) // a log may be truncated, or its topic created again
	if row.Head.NothingToRead {
		at.target = min(at.target, next)
	}
	at.next, at.resting, at.holdsRecords = next, stayed && row.Stable.Value() >= at.target, stayed && at.holdsRecords
	return at
}

// overLimits says how the group's lag and age exceed the goal's, or that they are unknown.
func overLimits(l *Look, goal *Goal) string {
	var lag int64
	var oldest time.Duration
	var unknown unknownRows
	var undated []model.TopicPartition
	for _, row := range l.rows() {
		if !row.Lag().Known || row.Stale {
			unknown.add(&row)
		}
		lag += row.Lag().Value
	}
	for i := range l.Rows {
		row, age := &l.Rows[i], l.Ages[i]
		if row.Unsubscribed || row.Lag().Value == 0 {
			continue
		}
		if oldest = max(oldest, age.Value); !age.Known || age.AtLeast || age.Skewed {
			undated = append(undated, row.TopicPartition)
		}
	}
	var overLag, overAge string
	if most, limited := goal.MaxLag.Get(); limited && lag > most {
		overLag = fmt.Sprintf("its lag is %s, over %s", format.Number(lag), format.Number(most))
	}
	switch most, limited := goal.MaxAge.Get(); {
	case limited && oldest > most:
		overAge = fmt.Sprintf("a record has waited %s, over %s", format.Duration(oldest), format.Duration(most))
	case limited && len(undated) > 0:
		overAge = "the age of what waits on " + name(undated) + " is unknown"
	}
	return join(overLag, overAge, unknown.String())
}

// unknownRows are partitions whose lag is unknown, with the reason for the first.
type unknownRows []model.Row

func (u *unknownRows) add(row *model.Row) { *u = append(*u, *row) }

func (u unknownRows) String() string {
	if len(u) == 0 {
		return ""
	}
	partitions := make([]model.TopicPartition, len(u))
	for i := range u {
		partitions[i] = u[i].TopicPartition
	}
	why := u[0].Status()
	if u[0].Stale || u[0].Fault == model.StatusOK && !u[0].Size().Known {
		why = model.StatusUnreachable
	}
	return fmt.Sprintf("the lag on %s is unknown (%s)", name(partitions), why)
}

func join(phrases ...string) string {
	var said []string
	for _, phrase := range phrases {
		if phrase != "" {
			said = append(said, phrase)
		}
	}
	return strings.Join(said, ", and ")
}
