// Package plan works out what a change to a group's offsets would do, and what stands in its way.
//
// A [Request] says what the user asked for. [New] resolves it against the
// group's commits and logs into a [Plan], which the user sees. From then on the
// targets are fixed offsets: [Plan.Recheck] fits them to commits that have moved,
// and never skips a record that the preview did not count. [Plans] are one change to any number of groups.
package plan

import (
	"fmt"
	"strings"
	"time"

	"lagtop/model"
	"lagtop/model/format"
)

// Mode is where a request moves commits to.
type Mode int

// The modes. The first seven mean what they do in Kafka's own tool.
const (
	ToEarliest Mode = iota
	ToLatest
	ToCurrent // the commit, or the end where there is none
	ToOffset
	ShiftBy
	ToTime // the first record of that time or later, or the end if there is none
	FromFile
	ToGroup
	Skip
	Undo
	Delete
)

// Forward is the choice of what to do where going back to a time would pass unread records.
type Forward int

// The choices, of which the first is no choice yet.
const (
	RefuseForward Forward = iota
	RewindOnly
	AllowSkip
)

// Keep says where skipped records are copied before the commit passes them. At most one is set.
type Keep struct{ Topic, File string }

// Any reports whether a copy is kept.
func (k Keep) Any() bool { return k != Keep{} }

func (k Keep) String() string {
	if k.Topic != "" {
		return "topic " + k.Topic
	}
	return k.File
}

// Request is a change as the user asked for it.
type Request struct {
	Group string
	Mode  Mode
	// Topics narrows the change. With none it covers what the group has
	// committed, or what the file, the other group or the undone change names.
	Topics []model.Selection

	// Number is the offset of ToOffset, the distance of ShiftBy, the record of
	// Skip, and the journal entry of Undo, where zero means the group's latest.
	Number int64
	Time   time.Time
	// Source names the file of FromFile or the group of ToGroup.
	Source string

	Forward Forward
	Keep    Keep
	// Create allows a group that does not exist.
	Create bool
	// Force undoes a change although the group has moved since.
	Force bool
	// OnlyIfIdle is for a group that was chosen for being idle: any sign of life ends the change, and is not waited out.
	OnlyIfIdle bool
	// SeenCommitting has the latest times, in order, at which the caller saw the
	// commits move while the group had no members.
	SeenCommitting []time.Time
}

// For makes the same request of each group.
func (r *Request) For(groups ...string) []Request {
	requests := make([]Request, len(groups))
	for i, group := range groups {
		requests[i] = *r
		requests[i].Group = group
	}
	return requests
}

// SkipRecord asks to move a group's commit past one record.
func SkipRecord(group string, p model.TopicPartition, offset int64) Request {
	only := model.Selection{Topic: p.Topic, Partitions: []int32{p.Partition}}
	return Request{Group: group, Mode: Skip, Topics: []model.Selection{only}, Number: offset}
}

// Selects reports whether the request's topics include a partition. With none named they all do.
func (r *Request) Selects(p model.TopicPartition) bool {
	for _, selection := range r.Topics {
		if selection.Contains(p) {
			return true
		}
	}
	return len(r.Topics) == 0
}

// MayCreate reports whether the group need not exist. An undo may bring back one that was deleted.
func (r *Request) MayCreate() bool { return r.Create || r.Mode == Undo }

// Verb names the kind of change: reset, skip, undo or delete.
func (r *Request) Verb() string {
	switch r.Mode {
	case Skip:
		return "skip"
	case Undo:
		return "undo"
	case Delete:
		return "delete"
	}
	return "reset"
}

// Detail says what is asked for, as it would follow the verb: "to earliest".
func (r *Request) Detail(local *time.Location) string {
	switch r.Mode {
	case ToEarliest:
		return "to earliest"
	case ToLatest:
		return "to latest"
	case ToCurrent:
		return "to current"
	case ToOffset:
		return fmt.Sprintf("to offset %d", r.Number)
	case ShiftBy:
		return fmt.Sprintf("by %+d", r.Number)
	case ToTime:
		return "to " + format.LocalAndUTC(r.Time, local)
	case FromFile:
		return "from " + r.Source
	case ToGroup:
		return "to the offsets of " + r.Source
	case Skip:
		return fmt.Sprintf("past %s/%d at %d", r.Topics[0].Topic, r.Topics[0].Partitions[0], r.Number)
	case Undo:
		return fmt.Sprintf("change %d", r.Number)
	}
	if r.DeletesGroup() {
		return "the whole group"
	}
	return "the offsets on " + FormatSelections(r.Topics)
}

// FormatSelections writes topics as they are typed: "orders:0,3 refunds".
func FormatSelections(selections []model.Selection) string {
	texts := make([]string, len(selections))
	for i, selection := range selections {
		texts[i] = selection.Topic
		for n, partition := range selection.Partitions {
			texts[i] += fmt.Sprintf("%c%d", ":,"[min(n, 1)], partition)
		}
	}
	return strings.Join(texts, " ")
}

// DeletesGroup reports whether the group itself goes, and not only some of its offsets.
func (r *Request) DeletesGroup() bool { return r.Mode == Delete && len(r.Topics) == 0 }

// Title says what is asked for, and of whom: "Reset billing to earliest".
func (r *Request) Title(local *time.Location) string {
	switch {
	case r.DeletesGroup():
		return "Delete group " + r.Group
	case r.Mode == Delete:
		return fmt.Sprintf("Delete from %s %s", r.Group, r.Detail(local))
	case r.Mode == Undo:
		return fmt.Sprintf("Undo %s to %s", r.Detail(local), r.Group)
	case r.Mode == Skip:
		return fmt.Sprintf("Skip %s %s", r.Group, r.Detail(local))
	case r.Mode == ShiftBy:
		return fmt.Sprintf("Shift %s %s", r.Group, r.Detail(local))
	}
	return fmt.Sprintf("Reset %s %s", r.Group, r.Detail(local))
}
