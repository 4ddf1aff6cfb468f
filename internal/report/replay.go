package report

import (
	"io"
	"slices"

	"lagtop/model"
	"lagtop/model/plan"
)

// ReplayPreview writes a replay's plan for a person to read.
func ReplayPreview(w io.Writer, p *plan.Replay) error {
	return writeChange(w, []string{p.Title()}, p.Table(), slices.Concat([]string{p.Summary()}, p.Warnings, p.Notes))
}

// ReplayOutcome writes what each partition took for a person to read.
func ReplayOutcome(w io.Writer, o *plan.ReplayOutcome) error {
	return writeChange(w, nil, o.Table(), append([]string{o.Summary()}, o.Notes()...))
}

type replayDocument struct {
	Action      string           `json:"action"`
	Detail      string           `json:"detail"`
	Executed    bool             `json:"executed"`
	Complete    bool             `json:"complete"`
	Change      model.Maybe[int] `json:"change"`
	Records     int64            `json:"records"`
	Sent        int64            `json:"sent"`
	Unconfirmed int64            `json:"unconfirmed"`
	SentBefore  int64            `json:"sent_before"`
	LeftOut     int64            `json:"left_out"`
	SeenTwiceBy []string         `json:"seen_twice_by"`
	Notes       []string         `json:"notes"`
	Partitions  []routeDocument  `json:"partitions"`
}

type routeDocument struct {
	FromTopic     string `json:"from_topic"`
	FromPartition int32  `json:"from_partition"`
	FirstOffset   int64  `json:"first_offset"`
	LastOffset    int64  `json:"last_offset"`
	Topic         string `json:"topic"`
	Partition     int32  `json:"partition"`
	Records       int64  `json:"records"`
}

// ReplayJSON writes a replay as one document. o is nil for a preview.
func ReplayJSON(w io.Writer, p *plan.Replay, o *plan.ReplayOutcome) error {
	document := replayDocument{
		Action: "replay", Detail: p.Detail(), Records: p.Count(), SentBefore: p.SentBefore, LeftOut: p.LeftOut,
		SeenTwiceBy: append([]string{}, p.SeenTwiceBy...), Notes: append([]string{}, slices.Concat(p.Warnings, p.Notes)...), Partitions: []routeDocument{},
	}
	for _, r := range p.Routes {
		document.Partitions = append(document.Partitions, routeDocument{r.From.Topic, r.From.Partition, r.From.First, r.From.Last, r.To.Topic, r.To.Partition, r.Count})
	}
	if o != nil {
		document.Executed, document.Complete, document.Change = true, o.Complete(), model.Maybe[int]{Value: o.Entry, Known: o.Entry != 0}
		document.Sent, document.Unconfirmed, document.SentBefore = o.Count(), o.Unconfirmed, p.SentBefore+o.SentMeanwhile
	}
	return WriteJSON(w, document)
}
