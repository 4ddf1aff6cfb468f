package report

import (
	"fmt"
	"io"
	"time"

	"lagtop/internal/repair/journal"
	"lagtop/model"
	"lagtop/model/format"
	"lagtop/model/plan"
)

type entryDocument struct {
	Change     int                      `json:"change"`
	Time       time.Time                `json:"time"`
	User       string                   `json:"user"`
	Host       string                   `json:"host"`
	Group      string                   `json:"group"`
	Action     journal.Kind             `json:"action"`
	Detail     string                   `json:"detail"`
	Result     string                   `json:"result"`
	Partitions []entryPartitionDocument `json:"partitions"`
}

type entryPartitionDocument struct {
	Topic     string             `json:"topic"`
	Partition int32              `json:"partition"`
	Old       model.Maybe[int64] `json:"old"`
	New       model.Maybe[int64] `json:"new"`
	Refusal   *string            `json:"refusal"`
}

// Journal writes who changed what and when, oldest first: a line for each change, or a row or an object for each of its groups.
func Journal(w io.Writer, as Format, entries []journal.Entry) error {
	if as == FormatJSON {
		documents := make([]entryDocument, len(entries))
		for i := range entries {
			documents[i] = describeEntry(&entries[i])
		}
		return WriteJSON(w, map[string][]entryDocument{"changes": documents})
	}
	table := NewTable("CHANGE", "TIME", "USER", "HOST", "GROUP", "RESULT", "OFFSETS", "ACTION")
	if as == FormatCSV {
		table = NewTable("change", "time", "user", "host", "group", "result", "offsets", "action")
	}
	for len(entries) > 0 {
		change := entries[:1]
		for as == FormatTable && len(change) < len(entries) && entries[len(change)].ID == change[0].ID {
			change = entries[:len(change)+1]
		}
		e := &change[0]
		entries = entries[len(change):]
		at := format.Time(e.Time.Truncate(time.Second), time.Local)
		if as == FormatCSV {
			at = e.Time.UTC().Format(time.RFC3339)
		}
		table.Add(Int(model.Some(e.ID)), Text(at), Text(e.User), Text(e.Host), Text(changeSubject(change)), Text(changeResult(change)),
			Text(changeOffsets(change)), Text(string(e.Kind)+" "+e.Detail))
	}
	if as == FormatCSV {
		return table.WriteCSV(w)
	}
	return table.WriteText(w)
}

func describeEntry(e *journal.Entry) entryDocument {
	document := entryDocument{e.ID, e.Time.UTC(), e.User, e.Host, e.Group, e.Kind, e.Detail, entryResult(e), []entryPartitionDocument{}}
	for _, c := range e.Changes {
		document.Partitions = append(document.Partitions, entryPartitionDocument{c.Topic, c.Partition, offsetOf(c.Before), offsetOf(c.After), nonEmpty(c.Refusal)})
	}
	return document
}

func entryResult(e *journal.Entry) string {
	switch {
	case e.Sending != nil:
		return e.Sending.Result()
	case !e.Settled():
		return "unknown"
	case e.Refused():
		return "failed"
	case !e.Complete():
		return "partial"
	}
	return "done"
}

func entryOffsets(e *journal.Entry) string {
	if e.Sending != nil {
		return format.Count(e.Sending.Count(), "record") + " sent"
	}
	if len(e.Changes) != 1 {
		return format.Count(len(e.Changes), "partition")
	}
	c := e.Changes[0]
	return fmt.Sprintf("%s from %s to %s", c.TopicPartition, plan.OffsetText(c.Before), plan.OffsetText(c.After))
}

func changeSubject(change []journal.Entry) string {
	if len(change) == 1 {
		return change[0].Group
	}
	return format.Count(len(change), "group")
}

func changeResult(change []journal.Entry) string {
	results := map[string]bool{}
	for i := range change {
		results[entryResult(&change[i])] = true
	}
	switch {
	case len(results) == 1:
		return entryResult(&change[0])
	case results["unknown"]:
		return "unknown"
	}
	return "partial"
}

func changeOffsets(change []journal.Entry) string {
	if len(change) == 1 {
		return entryOffsets(&change[0])
	}
	partitions := 0
	for i := range change {
		partitions += len(change[i].Changes)
	}
	return format.Count(partitions, "partition")
}
