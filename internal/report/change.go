package report

import (
	"fmt"
	"io"
	"time"

	"lagtop/internal/terminal/printable"
	"lagtop/model"
	"lagtop/model/plan"
)

// Preview writes a change for a person to read.
func Preview(w io.Writer, plans plan.Plans) error {
	heading := []string{plans.Title(time.Local)}
	if source := plans.Source(); source != "" {
		heading = append(heading, source)
	}
	return writeChange(w, heading, plans.Table(time.Local), append([]string{plans.Summary()}, plans.Warnings()...))
}

// Outcome writes Kafka's answers for a person to read.
func Outcome(w io.Writer, outcomes plan.Outcomes) error {
	return writeChange(w, nil, outcomes.Table(), append([]string{outcomes.Summary()}, outcomes.Notes()...))
}

func writeChange(w io.Writer, above []string, cells plan.Table, below []string) error {
	if err := writeSentences(w, append(above, "")); err != nil {
		return err
	}
	if len(cells.Rows) == 0 {
		return writeSentences(w, below)
	}
	var header []string
	for _, column := range cells.Columns {
		header = append(header, column.Title)
	}
	table := NewTable(header...)
	for _, texts := range cells.Rows {
		row := make([]Cell, len(texts))
		for i, text := range texts {
			row[i] = Text(text)
			if cells.Columns[i].Numeric {
				row[i] = Figure(text)
			}
		}
		table.Add(row...)
	}
	if err := table.WriteText(w); err != nil {
		return err
	}
	return writeSentences(w, append([]string{""}, below...))
}

func writeSentences(w io.Writer, sentences []string) error {
	for _, sentence := range sentences {
		if _, err := fmt.Fprintln(w, printable.Text(sentence)); err != nil {
			return err
		}
	}
	return nil
}

type changeDocument struct {
	Group      string           `json:"group"`
	Action     string           `json:"action"`
	Detail     string           `json:"detail"`
	Executed   bool             `json:"executed"`
	Complete   bool             `json:"complete"`
	Change     model.Maybe[int] `json:"change"`
	Skipped    int64            `json:"skipped"`
	ReadAgain  int64            `json:"read_again"`
	Refusals   []string         `json:"refusals"`
	Notes      []string         `json:"notes"`
	Partitions []moveDocument   `json:"partitions"`
}

type moveDocument struct {
	Topic      string                 `json:"topic"`
	Partition  int32                  `json:"partition"`
	Old        model.Maybe[int64]     `json:"old"`
	New        model.Maybe[int64]     `json:"new"`
	Skipped    model.Maybe[int64]     `json:"skipped"`
	ReadAgain  model.Maybe[int64]     `json:"read_again"`
	RecordTime model.Maybe[time.Time] `json:"record_time"`
	Note       *string                `json:"note"`
	Result     *plan.Status           `json:"result"`
	Answer     *string                `json:"answer"`
	Stored     model.Maybe[int64]     `json:"stored"`
}

// changesDocument is for a command that chooses its groups, however many there turn out to be.
type changesDocument struct {
	Executed bool             `json:"executed"`
	Complete bool             `json:"complete"`
	Change   model.Maybe[int] `json:"change"`
	Groups   []changeDocument `json:"groups"`
}

// Change is plans, with their outcomes if they were sent, or else any failure that stopped them.
type Change struct {
	Plans    plan.Plans
	Outcomes plan.Outcomes
	Failure  error
	// OneGroup makes the JSON that of the only group, and no list.
	OneGroup bool
}

// Write writes the change as JSON or CSV.
func (c Change) Write(w io.Writer, format Format) error {
	var document changesDocument
	for i, p := range c.Plans {
		var outcome *plan.Outcome
		if c.Outcomes != nil {
			outcome = c.Outcomes[i]
		}
		document.Groups = append(document.Groups, describeChange(p, outcome, plan.ReasonFor(p.Group, c.Failure)))
	}
	if c.Outcomes != nil {
		document.Executed, document.Complete, document.Change = true, c.Outcomes.Complete(), model.Some(c.Outcomes.Entry())
	}
	switch {
	case format != FormatJSON:
		return changesCSV(w, document.Groups)
	case c.OneGroup:
		return WriteJSON(w, document.Groups[0])
	}
	return WriteJSON(w, document)
}

func describeChange(p *plan.Plan, outcome *plan.Outcome, failure error) changeDocument {
	document := changeDocument{
		Group: p.Group, Action: p.Verb(), Detail: p.Detail(time.UTC),
		Refusals: []string{}, Notes: append([]string{}, p.Warnings...), Partitions: []moveDocument{},
	}
	document.Skipped, document.ReadAgain = p.Totals()
	switch {
	case outcome != nil:
		document.Executed, document.Complete, document.Change = true, outcome.Complete(), model.Some(outcome.Entry)
		document.Notes = append(document.Notes, outcome.Notes...)
		if outcome.Err != nil {
			document.Refusals = append(document.Refusals, outcome.Err.Error())
		}
	case failure != nil:
		document.Refusals = append(document.Refusals, failure.Error())
	default:
		for _, refusal := range p.Refusals() {
			document.Refusals = append(document.Refusals, refusal.Text)
		}
	}
	for i := range p.Moves {
		document.Partitions = append(document.Partitions, describeMove(&p.Moves[i], outcome))
	}
	return document
}

func changesCSV(w io.Writer, groups []changeDocument) error {
	out := NewCSV(w, "group", "topic", "partition", "old", "new", "skipped", "read_again", "record_time", "note", "result", "answer", "stored")
	for _, g := range groups {
		for _, m := range g.Partitions {
			var at string
			if m.RecordTime.Known {
				at = m.RecordTime.Value.Format(time.RFC3339Nano)
			}
			out.Add(Text(g.Group), Text(m.Topic), Int(model.Some(m.Partition)), Int(m.Old), Int(m.New), Int(m.Skipped), Int(m.ReadAgain),
				Text(at), textOrNone(m.Note), textOrNone(m.Result), textOrNone(m.Answer), Int(m.Stored))
		}
	}
	return out.Flush()
}

func describeMove(m *plan.Move, outcome *plan.Outcome) moveDocument {
	document := moveDocument{
		Topic: m.Topic, Partition: m.Partition, Old: offsetOf(m.Old), New: offsetOf(m.New), Note: nonEmpty(m.Note),
		Skipped:    model.Maybe[int64]{Value: m.Skipped(), Known: m.Counted()},
		ReadAgain:  model.Maybe[int64]{Value: m.ReadAgain(), Known: m.Counted()},
		RecordTime: model.Maybe[time.Time]{Value: m.RecordTime.Value.UTC(), Known: m.RecordTime.Known},
	}
	if outcome != nil {
		status, answer := outcome.Status(m)
		document.Result, document.Answer, document.Stored = &status, &answer, document.Old
		if result := outcome.Result(m.TopicPartition); result != nil {
			document.Stored = offsetOf(result.Stored)
		}
	}
	return document
}

func offsetOf(commit model.Maybe[model.Commit]) model.Maybe[int64] {
	return model.Maybe[int64]{Value: commit.Value.Offset, Known: commit.Known}
}

func textOrNone[S ~string](text *S) Cell {
	if text == nil {
		return Text("")
	}
	return Text(*text)
}
