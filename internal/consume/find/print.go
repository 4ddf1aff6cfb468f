package find

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"time"

	"lagtop/internal/monitor"
	"lagtop/internal/terminal/grid"
	"lagtop/internal/terminal/printable"
	"lagtop/model"
	"lagtop/model/format"
)

// Report is hits with all that is known of their groups. State may be nil.
type Report struct {
	Hits  []Hit
	Trace *Trace
	State *monitor.State
	Now   time.Time
}

// Time is the hit's time in a zone, or "no time".
func (h *Hit) Time(zone *time.Location) string {
	if h.Timestamp <= 0 {
		return "no time"
	}
	return format.Time(time.UnixMilli(h.Timestamp), zone)
}

// Remarks are phrases about a record that concern no one group.
func (t *Trace) Remarks(id model.RecordID) (remarks []string) {
	if len(t.Readers.Of(id.Topic)) == 0 && t.Readers.Incomplete == "" {
		remarks = append(remarks, "no group that this user can see reads "+id.Topic)
	}
	if change, sent := t.SentBackBy(id).Get(); sent {
		remarks = append(remarks, fmt.Sprintf("change %d sent a copy back to %s", change, id.Topic))
	}
	return remarks
}

// WriteText writes a paragraph for each hit.
func (r *Report) WriteText(w io.Writer) error {
	out := bufio.NewWriter(w)
	line := func(format string, args ...any) {
		_, _ = fmt.Fprintln(out, printable.Text(fmt.Sprintf(format, args...)))
	} // Flush reports it
	for i, hit := range r.Hits {
		if i > 0 {
			line("")
		}
		line("%s  %s  key %s", hit.RecordID, hit.Time(r.Now.Location()), hit.Key)
		line("  %s", hit.Value)
		var rows [][]string
		for _, s := range r.Trace.Standings(hit.RecordID, r.State, r.Now) {
			rows = append(rows, []string{printable.Text(s.Group), s.Text(r.Now)})
		}
		const maxNameWidth = 60
		for _, row := range grid.Uncut([]grid.Column{{Max: maxNameWidth}, {}}, grid.Measure(append(rows, []string{"", ""}))).Lines(rows) {
			line("  %s", row)
		}
		for _, remark := range r.Trace.Remarks(hit.RecordID) {
			line("  %s", remark)
		}
	}
	return out.Flush()
}

type hitDocument struct {
	Groups         []standingDocument `json:"groups"`
	GroupsComplete bool               `json:"groups_complete"`
	SentBackBy     model.Maybe[int]   `json:"sent_back_by"`
}

type standingDocument struct {
	Group         string                 `json:"group"`
	CommittedPast model.Maybe[bool]      `json:"committed_past"`
	Committed     model.Maybe[int64]     `json:"committed"`
	PassedAt      model.Maybe[time.Time] `json:"passed_at"`
	PassedBy      model.Maybe[time.Time] `json:"passed_by"`
	JumpedOver    *jumpDocument          `json:"jumped_over"`
	Behind        model.Maybe[int64]     `json:"behind"`
	ETA           model.Maybe[float64]   `json:"eta_seconds"`
	Text          string                 `json:"text"`
}

type jumpDocument struct {
	Action string           `json:"action"`
	Time   time.Time        `json:"time"`
	Change model.Maybe[int] `json:"change"`
}

// WriteJSON writes a line for each hit: the object that consume prints, with more fields.
func (r *Report) WriteJSON(w io.Writer) error {
	out := bufio.NewWriter(w)
	for _, hit := range r.Hits {
		document := hitDocument{[]standingDocument{}, r.Trace.Readers.Incomplete == "", r.Trace.SentBackBy(hit.RecordID)}
		for _, s := range r.Trace.Standings(hit.RecordID, r.State, r.Now) {
			document.Groups = append(document.Groups, s.document(r.Now.UTC()))
		}
		more, err := json.Marshal(document)
		if err != nil {
			return err
		}
		_, _ = fmt.Fprintf(out, "%s,%s\n", hit.JSON[:len(hit.JSON)-1], printable.JSON(more)[1:]) // Flush reports it
	}
	return out.Flush()
}

func (s *Standing) document(now time.Time) standingDocument {
	passed, eta := s.PassedAt.Value.UTC(), s.ETA()
	d := standingDocument{
		Group: s.Group, CommittedPast: s.CommittedPast, Committed: s.Commit.Maybe(), Behind: s.Behind, Text: s.Text(now),
		PassedAt: model.Maybe[time.Time]{Value: passed, Known: s.PassedExactly}, PassedBy: model.Maybe[time.Time]{Value: passed, Known: s.PassedAt.Known},
		ETA: model.Maybe[float64]{Value: eta.Value.Round(time.Second).Seconds(), Known: eta.Known},
	}
	if j := s.Jump; j != nil {
		d.JumpedOver = &jumpDocument{j.Kind, j.At.UTC(), j.Change}
	}
	return d
}
