package postmortem

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"lagtop/internal/monitor"
	"lagtop/internal/report/markdown"
	"lagtop/model/format"
	"lagtop/model/incident"
	"lagtop/model/rebalance"
)

// account is one group's part of the Markdown.
type account struct {
	*Report
	*past
	state *monitor.State
	g     *monitor.Group
	curve *incident.Curve
	// events are all in the span, and rows those with each deploy as one and without mere changes of state.
	events, rows []*rebalance.Event
	// episodes has the worst first. episode is that one, unless there is none or it does not stand out.
	episodes []incident.Episode
	episode  *incident.Episode
}

// writeMarkdown puts the worst group first. Of no group it writes nothing.
func (r *Report) writeMarkdown(w io.Writer, last *monitor.State) error {
	if len(last.Groups) == 0 {
		return nil
	}
	accounts := make([]*account, len(last.Groups))
	for i := range last.Groups {
		accounts[i] = r.account(last, last.Groups[i].Current())
	}
	slices.SortStableFunc(accounts, func(a, b *account) int { return int(b.worstDelay()/time.Second - a.worstDelay()/time.Second) })

	doc := markdown.New(w)
	if len(accounts) == 1 {
		doc.Heading(1, markdown.Text("Consumer lag of"), markdown.Code(accounts[0].g.Name))
		doc.Paragraph(markdown.Text(r.subtitle()))
		accounts[0].write(doc, 2)
		return doc.Flush()
	}
	doc.Heading(1, markdown.Text("Consumer lag of "+format.Count(len(accounts), "group")))
	doc.Paragraph(markdown.Text(r.subtitle()))
	writeOverview(doc, accounts)
	for _, a := range accounts {
		if a.isEventful() {
			doc.Heading(2, markdown.Code(a.g.Name))
			a.write(doc, 3)
		}
	}
	return doc.Flush()
}

func (r *Report) account(state *monitor.State, g *monitor.Group) *account {
	a := &account{Report: r, past: r.group(g.Name, r.To), state: state, g: g}
	a.curve, a.events = r.of(g)
	a.rows = slices.DeleteFunc(rebalance.Fold(a.events), func(e *rebalance.Event) bool { return e.Kind == rebalance.KindStateChanged })
	a.episodes = a.curve.Episodes()
	alarmed := g.Alarming() || a.first(r.From, r.To, rebalance.KindFindingRaised) != nil
	if len(a.episodes) > 0 && (alarmed || !incident.IsRhythm(a.episodes)) {
		a.episode = &a.episodes[0]
	}
	return a
}

func (a *account) write(doc *markdown.Writer, level int) {
	section := func(title string) { doc.Heading(level, markdown.Text(title)) }
	list := func(title string, items []markdown.Words) {
		if len(items) > 0 {
			section(title)
			doc.List(items)
		}
	}
	section("What happened")
	doc.Paragraph(markdown.Code(a.g.Name), markdown.Text(strings.Join(a.story(), " ")))
	doc.List(a.figures())
	if len(a.curve.Samples) > 1 {
		doc.Figure(a.chart())
	}
	list("Timeline", a.timeline())
	if partitions, members := a.partitions(), a.members(); len(partitions.rows)+len(members.rows) > 0 {
		section("Partitions and members")
		partitions.write(doc)
		members.write(doc)
	}
	list("What was done", a.actions())
	list("What is not known", a.unknowns())
}

// isEventful reports whether there is more to say of the group than its row in the overview.
func (a *account) isEventful() bool {
	return a.episode != nil || a.g.Alarming() || len(a.rows) > 0 || len(a.curve.Gaps()) > 0
}

func (a *account) worstDelay() time.Duration {
	if a.episode == nil || a.episode.Slowest == nil {
		return 0
	}
	return a.episode.Slowest.Slowest.Delay.Value
}

func writeOverview(doc *markdown.Writer, accounts []*account) {
	t := table{columns: []markdown.Column{{Title: "Group"}, {Title: "Fell behind"}, {Title: "Caught up"}, {Title: "Peak lag", Right: true}, {Title: "Worst delay", Right: true}, {Title: "At the end"}}}
	for _, a := range accounts {
		start, end, peak, delay := "no", "-", unknown, unknown
		switch {
		case a.episode != nil:
			start, end = a.startTime(), a.endTime()
		case len(a.episodes) > 0:
			start = format.Count(len(a.episodes), "time") + ", alike"
		case len(a.curve.Gaps()) > 0:
			start = "not seen"
		}
		if highest := incident.Highest(a.curve.Samples); highest != nil {
			peak = format.Number(highest.Lag.Value)
		}
		if slowest := incident.Slowest(a.curve.Samples); slowest != nil {
			delay = worstDelayOf(slowest)
		}
		t.rows = append(t.rows, []string{a.g.Name, start, end, peak, delay, a.g.Label()})
	}
	t.write(doc)
}

func (r *Report) subtitle() string {
	const layout = "2006-01-02 15:04"
	from, to := r.From.In(r.Zone), r.To.In(r.Zone)
	until := to.Format(layout)
	if from.YearDay() == to.YearDay() && from.Year() == to.Year() {
		until = to.Format("15:04")
	}
	text := fmt.Sprintf("Cluster %s, %s to %s (%s).", r.Cluster, from.Format(layout), until, format.Zone(r.To, r.Zone))
	if r.Recorded {
		return text + " Written by lagtop from a recording."
	}
	return text + " Written by lagtop."
}

// first is the earliest row of one of the kinds from one time to another, or nil.
func (a *account) first(from, to time.Time, kinds ...rebalance.Kind) *rebalance.Event {
	if found := a.between(from, to, kinds...); len(found) > 0 {
		return found[0]
	}
	return nil
}

func (a *account) between(from, to time.Time, kinds ...rebalance.Kind) []*rebalance.Event {
	return slices.DeleteFunc(slices.Clone(a.rows), func(e *rebalance.Event) bool {
		return e.Time.Before(from) || e.Began().After(to) || !slices.Contains(kinds, e.Kind)
	})
}
