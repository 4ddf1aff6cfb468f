package plan

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"

	"lagtop/model"
	"lagtop/model/format"
)

// RecordRange is the offsets First to Last of a partition.
type RecordRange struct {
	model.TopicPartition
	First, Last int64
}

var recordRangePattern = regexp.MustCompile(`^([\w.-]+)/(\d{1,9})(?::(\d{1,18})(?:-(\d{1,18}))?)?$`)

// ParseRecordRange reads "orders/3:330", "orders/3:300-329" or, for every offset, "orders/3".
func ParseRecordRange(text string) (RecordRange, error) {
	parts := recordRangePattern.FindStringSubmatch(strings.TrimSpace(text))
	if parts == nil {
		return RecordRange{}, fmt.Errorf("%q names no record; write it like orders/3:330, orders/3:300-329 or orders/3", text)
	}
	number := func(digits string, otherwise int64) int64 {
		if n, err := strconv.ParseInt(digits, 10, 64); err == nil {
			return n
		}
		return otherwise
	}
	r := RecordRange{TopicPartition: model.TopicPartition{Topic: parts[1], Partition: int32(number(parts[2], 0))}}
	r.First, r.Last = number(parts[3], 0), number(parts[4], number(parts[3], math.MaxInt64))
	if r.Last < r.First {
		return RecordRange{}, fmt.Errorf("%q ends before it begins", text)
	}
	return r, nil
}

// Contains reports whether the range has a record's offset.
func (r RecordRange) Contains(id model.RecordID) bool {
	return r.TopicPartition == id.TopicPartition && r.First <= id.Offset && id.Offset <= r.Last
}

// String is what [ParseRecordRange] reads.
func (r RecordRange) String() string {
	if r.Last == math.MaxInt64 {
		return r.TopicPartition.String()
	}
	return r.TopicPartition.String() + ":" + offsetsText(r.First, r.Last)
}

func offsetsText(first, last int64) string {
	if first == last {
		return strconv.FormatInt(first, 10)
	}
	return fmt.Sprintf("%d-%d", first, last)
}

// ReplayRequest asks to send records that were set aside back to a topic.
type ReplayRequest struct {
	// From is where the records are.
	From Keep
	// To is empty for the topic that each came from.
	To string
	// Only, if not empty, and Except choose by where a record came from, or by its place in the topic From.
	Only, Except []RecordRange
	// Again also sends what the journal has as sent.
	Again bool
}

// GoodRecords asks to send back what a skip passed before its bad record. found is false if its copy has no such record.
func (o *Outcome) GoodRecords() (_ ReplayRequest, found bool) {
	if o.Plan.Mode != Skip || !o.Complete() || o.Copied < 2 {
		return ReplayRequest{}, false
	}
	m := &o.Plan.Moves[0]
	return ReplayRequest{From: o.Plan.Keep, Only: []RecordRange{{m.TopicPartition, m.From().Value(), o.Plan.Number - 1}}}, true
}

// Replay is a request resolved into records.
type Replay struct {
	ReplayRequest
	// Records has those to send to each topic, named by where they came from.
	Records map[string]*model.RecordSet
	// Routes counts them, and is sorted.
	Routes []Route
	// Source is the part of a topic From that was read.
	Source []RecordRange

	// Of the other records, LeftOut were not chosen, and Repeated are further copies of one that was.
	LeftOut, Repeated int64
	// SentBefore were sent by the changes SentBy. With Again they are among the Records.
	SentBefore int64
	SentBy     []int
	// InDoubt may have been sent by a replay that got no answer. They too are sent only with Again.
	InDoubt int64
	// Warnings are sentences that the user should read before confirming, and Notes lesser ones.
	Warnings, Notes []string
	// SeenTwiceBy has the groups that get both the originals and the copies.
	SeenTwiceBy []string
}

// Route is the records that go from one partition to another.
type Route struct {
	// From spans their offsets.
	From  RecordRange
	To    model.TopicPartition
	Count int64
}

// Count is the number of records to send.
func (p *Replay) Count() (count int64) {
	for _, route := range p.Routes {
		count += route.Count
	}
	return count
}

// Detail says what is asked for, as it would follow "replay".
func (r *ReplayRequest) Detail() string {
	if r.To == "" {
		return "from " + r.From.String()
	}
	return fmt.Sprintf("from %s to %s", r.From, r.To)
}

// Title says what is asked for.
func (r *ReplayRequest) Title() string { return "Replay " + r.Detail() }

// Summary says how many records would be sent, and what becomes of the others.
func (p *Replay) Summary() string {
	text := "Nothing would be sent."
	if count := p.Count(); count > 0 {
		text = fmt.Sprintf("%s would be sent, which cannot be undone.", format.Count(count, "record"))
	}
	if p.SentBefore > 0 {
		changes := make([]string, len(p.SentBy))
		for i, id := range p.SentBy {
			changes[i] = strconv.Itoa(id)
		}
		by := format.Agree(len(changes), "Change ", "Changes ") + format.List(changes, 5)
		if p.Again {
			text += fmt.Sprintf(" %s already sent %s of them.", by, format.Number(p.SentBefore))
		} else {
			text += fmt.Sprintf(" %s already sent %s, which would not be sent again.", by, format.Count(p.SentBefore, "record"))
		}
	}
	if p.LeftOut > 0 {
		text += fmt.Sprintf(" %s %s left out.", format.Count(p.LeftOut, "record"), format.Agree(p.LeftOut, "is", "are"))
	}
	if p.Repeated > 0 {
		text += fmt.Sprintf(" %s %s another with the same origin, and would not be sent.", format.Count(p.Repeated, "record"), format.Agree(p.Repeated, "repeats", "repeat"))
	}
	return text
}

// Table has a row for each route.
func (p *Replay) Table() Table {
	table := Table{Columns: []Column{{Title: "FROM"}, {Title: "OFFSETS", Numeric: true}, {Title: "TO"}, {Title: "RECORDS", Numeric: true}}}
	for _, r := range p.Routes {
		table.Rows = append(table.Rows, []string{r.From.TopicPartition.String(), offsetsText(r.From.First, r.From.Last), r.To.String(), format.Number(r.Count)})
	}
	return table
}

// ReplayOutcome is what became of a replay.
type ReplayOutcome struct {
	Plan *Replay
	// Entry is its number in the journal, or 0 if it tried to send nothing.
	Entry int
	// Appended is by partition.
	Appended []Appended
	// Unconfirmed records were sent and got no answer. SentMeanwhile were sent by another replay after the preview.
	Unconfirmed, SentMeanwhile int64
	// Err is why it stopped early.
	Err error
}

// Appended is the records that a partition has taken. The range spans their new offsets.
type Appended struct {
	RecordRange
	Count int64
}

// Count is the number of records that Kafka has confirmed.
func (o *ReplayOutcome) Count() (count int64) {
	for _, appended := range o.Appended {
		count += appended.Count
	}
	return count
}

// Complete reports whether every chosen record is known to have been sent, now or before.
func (o *ReplayOutcome) Complete() bool { return o.Err == nil && (o.Plan.InDoubt == 0 || o.Plan.Again) }

// Summary says what was sent, and what was not.
func (o *ReplayOutcome) Summary() string {
	text := fmt.Sprintf("Sent %s.", format.Count(o.Count(), "record"))
	if o.Err != nil {
		text = fmt.Sprintf("Sent %s of %s, and stopped: %v.", format.Number(o.Count()), format.Count(o.Plan.Count(), "record"), o.Err)
	}
	if o.SentMeanwhile > 0 {
		text += fmt.Sprintf(" Another replay had sent %s since the preview.", format.Number(o.SentMeanwhile))
	}
	if o.Unconfirmed > 0 {
		text += fmt.Sprintf(" %s more may have arrived.", format.Number(o.Unconfirmed))
	}
	if o.Err != nil && !o.Plan.Again {
		text += " The same replay sends the rest, and none twice."
	}
	return text
}

// Notes are sentences to follow the summary.
func (o *ReplayOutcome) Notes() []string {
	if o.Count()+o.Unconfirmed == 0 {
		return nil
	}
	return []string{fmt.Sprintf("This is change %d in the journal; it cannot be undone.", o.Entry)}
}

// Table has a row for each partition that took records.
func (o *ReplayOutcome) Table() Table {
	table := Table{Columns: []Column{{Title: "PARTITION"}, {Title: "NEW OFFSETS", Numeric: true}, {Title: "RECORDS", Numeric: true}}}
	for _, a := range o.Appended {
		table.Rows = append(table.Rows, []string{a.TopicPartition.String(), offsetsText(a.First, a.Last), format.Number(a.Count)})
	}
	return table
}
