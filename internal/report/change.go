package report

import (
	"fmt"
	"io"
	"time"

	"lagtop/internal/terminal/printable"
	"lagtop/model"
	"lagtop/model/plan"
)

// Preview writes a plan for a person to read.
func Preview(w io.Writer, p *plan.Plan) error {
	heading := []string{p.Title(time.Local)}
	if p.Undoes != "" {
		heading = append(heading, p.Undoes)
	}
	return writeChange(w, heading, p.Table(time.Local), append([]string{p.Summary()}, p.Warnings...))
}

// Outcome writes each partition's answer for a person to read.
func Outcome(w io.Writer, o *plan.Outcome) error {
	return writeChange(w, nil, o.Table(), append([]string{o.Summary()}, o.Notes...))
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

// Change writes a plan as JSON or CSV, with its outcome if it was sent, or the failure that stopped it.
func Change(w io.Writer, format Format, p *plan.Plan, outcome *plan.Outcome, failure error) error {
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
	if format == FormatJSON {
		return WriteJSON(w, document)
	}
	table := NewTable("group", "topic", "partition", "old", "new", "skipped", "read_again", "record_time", "note", "result", "answer", "stored")
	for _, m := range document.Partitions {
		var at string
		if m.RecordTime.Known {
			at = m.RecordTime.Value.Format(time.RFC3339Nano)
		}
		table.Add(Text(p.Group), Text(m.Topic), Int(model.Some(m.Partition)), Int(m.Old), Int(m.New), Int(m.Skipped), Int(m.ReadAgain),
			Text(at), textOrNone(m.Note), textOrNone(m.Result), textOrNone(m.Answer), Int(m.Stored))
	}
	return table.WriteCSV(w)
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
