package report

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"lagtop/internal/monitor"
	"lagtop/internal/terminal/printable"
	"lagtop/model"
	"lagtop/model/format"
)

// Describe writes each group with its findings, partitions and members. As CSV it is a row for each partition.
func Describe(w io.Writer, format Format, state *monitor.State) error {
	switch format {
	case FormatJSON:
		return writeDocument(w, state, describedGroupFields)
	case FormatCSV:
		return describeCSV(w, state)
	}
	page := page{Writer: bufio.NewWriter(w), now: state.Snapshot.Time, rates: ratesOf(state)}
	_ = writeSharedCauses(page, state)
	for i := range state.Groups {
		if i > 0 {
			page.line("")
		}
		page.group(state.Groups[i].Current())
	}
	return page.Flush()
}

func describeCSV(w io.Writer, state *monitor.State) error {
	out := NewCSV(w, "group", "topic", "partition", "member_id", "client_id", "host", "committed", "start", "stable", "end",
		"offset_lag", "lag", "age_seconds", "age_estimated", "in_per_second", "out_per_second", "eta_seconds",
		"status", "unsubscribed", "stale", "metadata")
	for _, g := range state.Current() {
		for i := range g.Rows {
			r := &g.Rows[i]
			owner := cmp.Or(g.Member(r.Owner), &model.Member{})
			out.Add(slices.Concat(
				[]Cell{Text(g.Name), Text(r.Topic), Int(model.Some(r.Partition)), Text(r.Owner), Text(owner.ClientID), Text(owner.Host),
					Int(r.Committed.Maybe()), Int(r.Start.Maybe()), Int(r.Stable.Maybe()), Int(r.End.Maybe()), Int(r.OffsetLag()), Int(r.Lag())},
				figureFields(new(g.Trend.Row(i))),
				[]Cell{Text(r.Status().String()), Bool(r.Unsubscribed), Bool(r.Stale), Text(r.Metadata)})...)
		}
	}
	return out.Flush()
}

// page is describe's text. Flush reports any error of writing it.
type page struct {
	*bufio.Writer
	now   time.Time
	rates rates
}

func (p page) line(text string) { _, _ = p.WriteString(printable.Text(text) + "\n") }

func (p page) table(t *Table) {
	p.line("")
	_ = t.WriteText(p)
}

func (p page) group(g *monitor.Group) {
	if !g.Described() {
		p.line(fmt.Sprintf("%s: %s", g.Name, g.Status))
		return
	}
	p.line(fmt.Sprintf("%s: %s, %s", g.Name, g.Label(), lagPhrase(g.Group)))
	p.line("  " + strings.Join(p.facts(g.Group), ", "))
	if sentence := g.RoleSentence(); sentence != "" {
		p.line("  " + sentence)
	}
	for _, mute := range g.Mutes {
		p.line("  " + mute.Sentence(p.now))
	}
	if explanation := g.Explanation(); explanation != "" {
		p.line("  " + explanation)
	}
	for _, finding := range g.Findings {
		indent := "  "
		if finding.Cause != "" {
			indent = "    "
		}
		p.line(strings.TrimRight(fmt.Sprintf("%s%s, %s: %s %s", indent, severityOf(&finding), finding.Kind.Label(), finding.Sentence(), finding.Step().Advice), " "))
	}
	if len(g.Rows) > 0 {
		p.table(p.partitions(g))
	}
	if len(g.Members) > 0 {
		p.table(p.members(g))
	}
}

func lagPhrase(g *model.Group) string {
	phrase := "no offsets"
	switch total := g.Total(); {
	case total.Lag.Known && total.Partial:
		phrase = "lag at least " + format.Number(total.Lag.Value) + " (partial)"
	case total.Lag.Known:
		phrase = "lag " + format.Number(total.Lag.Value)
	case total.Partial:
		phrase = "lag unknown"
	}
	if left, known := g.UnsubscribedTotal().Lag.Get(); known {
		phrase += ", and " + format.Number(left) + " on topics not subscribed"
	}
	return phrase
}

func (p page) facts(g *model.Group) []string {
	members := format.Count(len(g.Members), "member")
	if g.MembersHidden {
		members = "members hidden"
	}
	facts := []string{string(g.State), typeOf(g), members}
	if g.Assignor != "" && len(g.Members) > 0 {
		facts = append(facts, "assignor "+g.Assignor)
	}
	facts = append(facts, "coordinator "+unknownOr(g.Coordinator))
	if g.Status == model.GroupStale {
		facts = append(facts, "as of "+format.Duration(p.now.Sub(g.ReadAt))+" ago")
	}
	return facts
}

func (p page) partitions(g *monitor.Group) *Table {
	table := NewTable(slices.Concat([]string{"TOPIC", "PARTITION", "COMMITTED", "END", "LAG"}, p.rates.header(), []string{"OWNER", "STATUS"})...)
	for i := range g.Rows {
		r := &g.Rows[i]
		owner := ""
		if member := g.Member(r.Owner); member != nil {
			owner = member.Name()
		}
		status := r.Status().String()
		if remarks := r.Remarks(p.now); len(remarks) > 0 {
			status += " (" + strings.Join(remarks, "; ") + ")"
		}
		table.Add(slices.Concat(
			[]Cell{Text(r.Topic), Int(model.Some(r.Partition)), Int(r.Committed.Maybe()), Figure(unknownOr(r.End.Maybe())), Figure(unknownOr(r.Lag()))},
			p.rates.cells(new(g.Trend.Row(i)), model.Total{Lag: r.Lag(), Partial: true}),
			[]Cell{Text(owner), Text(status)})...)
	}
	return table
}

func (p page) members(g *monitor.Group) *Table {
	table := NewTable(slices.Concat([]string{"CLIENT", "HOST", "INSTANCE", "LAG"}, p.rates.header(), []string{"ASSIGNED", "MEMBER"})...)
	for i := range g.Members {
		m := &g.Members[i]
		assigned := model.FormatPartitions(m.Assigned)
		switch {
		case m.Unreadable:
			assigned = "unreadable"
		case assigned == "" && g.Consumes():
			assigned = "nothing"
		}
		total, figures := g.MemberTotal(m), g.Trend.Member(g.Group, m)
		table.Add(slices.Concat(
			[]Cell{Text(m.ClientID), Text(m.Host), Text(m.InstanceID.Value), totalCell(total)},
			p.rates.cells(&figures, total),
			[]Cell{Text(assigned), Text(m.ID)})...)
	}
	return table
}
