// Package postmortem writes what happened to groups over a span of time, for a post-mortem.
//
// A [Report] is given the states of that span: one for a cluster that nobody watched, or
// every one of a recording. It says only what they show, and ends with what they do not.
package postmortem

import (
	"cmp"
	"io"
	"maps"
	"slices"
	"time"

	"lagtop/internal/monitor"
	"lagtop/internal/report"
	"lagtop/model"
	"lagtop/model/incident"
	"lagtop/model/rebalance"
)

// Options say what a report is about.
type Options struct {
	Cluster string
	// Recorded means that the states come from a recording.
	Recorded bool
	// From is zero for as far back as anything is known.
	From, To time.Time
	// Zone is that of the times in Markdown.
	Zone *time.Location
}

// Report collects what states show of their groups.
type Report struct {
	Options
	groups map[string]*past
}

// past is what has been collected of one group.
type past struct {
	watched incident.Curve
	// others fill its gaps, the first first.
	others  [][]incident.Sample
	rebuilt *model.Rebuilt
	// totals are what another monitor has watched. They tell less than rebuilt samples, but may be closer together.
	totals []incident.Sample
	// earlier are the events up to runBegan. Later ones are in the present run's latest timeline or, if final, in events.
	earlier  []*rebalance.Event
	runBegan time.Time
	events   map[uint64]*rebalance.Event
	timeline *rebalance.View
	// judgedSince is from when findings were looked for, and completeSince from when no rebalance is missing.
	judgedSince   time.Time
	completeSince model.Maybe[time.Time]
}

// New returns a report that has seen nothing.
func New(options Options) *Report { return &Report{Options: options, groups: map[string]*past{}} }

func (r *Report) group(name string, at time.Time) *past {
	if r.groups[name] == nil {
		r.groups[name] = &past{watched: incident.Curve{From: latest(r.From, at), To: r.To}, events: map[uint64]*rebalance.Event{}, judgedSince: at}
	}
	return r.groups[name]
}

// Add takes in one group of the next state.
func (r *Report) Add(state *monitor.State, g *monitor.Group) {
	if state.Err != nil {
		return
	}
	now := state.Snapshot.Time
	p := r.group(g.Name, now)
	if g.Status == model.GroupOK {
		p.watched.Add(sampleOf(g, now))
	}
	if rebuilt := state.Snapshot.RebuiltOf(g.Name); rebuilt.Len() > 0 {
		p.rebuilt = rebuilt
	}
	for _, e := range state.Timeline.Fresh { // a timeline is bounded, so the last may lack these
		if e.Group == g.Name {
			p.events[e.ID] = e
		}
	}
	p.timeline = state.Timeline
	p.noteCoverage(g.History)
}

func (p *past) noteCoverage(h *rebalance.History) {
	if h.Exact && (!p.completeSince.Known || h.Since.Before(p.completeSince.Value)) {
		p.completeSince = model.Some(h.Since)
	}
}

func sampleOf(g *monitor.Group, now time.Time) incident.Sample {
	readings := make([]incident.Reading, 0, len(g.Rows))
	for i := range g.Rows {
		switch row := &g.Rows[i]; {
		case row.Unsubscribed:
		case row.Stale:
			readings = append(readings, incident.Reading{TopicPartition: row.TopicPartition})
		default:
			readings = append(readings, incident.Reading{TopicPartition: row.TopicPartition, Committed: row.Committed.Maybe(), Lag: row.Lag(), Delay: g.Trend.Row(i).Age})
		}
	}
	sample := incident.NewSample(now, readings)
	sample.Partial = sample.Partial || g.MembersHidden
	return sample
}

// BeginRun says that the states after a time come from another monitor, whose timeline tells of the past anew.
func (r *Report) BeginRun(at time.Time) {
	for name, p := range r.groups {
		p.beginRun(name, at)
	}
}

func (p *past) beginRun(group string, at time.Time) {
	p.earlier = slices.DeleteFunc(p.allEvents(group), func(e *rebalance.Event) bool { return e.Time.After(at) })
	p.runBegan, p.timeline, p.others = at, nil, append(p.others, incident.Rebuilt(p.rebuilt))
	clear(p.events)
}

// AddWatch takes in, after [Report.Add], what another monitor has seen of a group since it began to watch. Its events stand for that time.
func (r *Report) AddWatch(state *monitor.State, g *monitor.Group, since time.Time) {
	p := r.group(g.Name, since)
	if p.timeline == nil {
		p.rebuilt = state.Snapshot.RebuiltOf(g.Name)
		p.noteCoverage(g.History)
	} else {
		p.beginRun(g.Name, since)
	}
	p.judgedSince, p.timeline = since, state.Timeline

	const step = 10 * time.Second
	n := int(state.Snapshot.Time.Sub(since) / step)
	for i, lag := range g.Trend.Lag.Sample(since, since.Add(time.Duration(n)*step), n) {
		total := model.Total{Lag: model.Maybe[int64]{Value: int64(lag.Value), Known: lag.Known}}
		p.totals = append(p.totals, incident.Sample{Time: since.Add(time.Duration(i+1) * step), Total: total, MayBeSlower: true})
	}
}

func byTime(a, b *rebalance.Event) int {
	return cmp.Or(a.Time.Compare(b.Time), cmp.Compare(a.ID, b.ID))
}

// of returns a group's lag, and its events in the span, oldest first.
func (r *Report) of(g *monitor.Group) (*incident.Curve, []*rebalance.Event) {
	p := r.group(g.Name, r.To)
	watched := p.watched
	watched.From = r.From
	events := slices.DeleteFunc(p.allEvents(g.Name), func(e *rebalance.Event) bool {
		// One look raises findings, but does not tell when they came about.
		return e.Time.Before(r.From) || e.Finding != nil && !p.judgedSince.Before(r.To)
	})
	curve := watched.Filled(incident.Rebuilt(p.rebuilt))
	for _, samples := range p.others {
		curve = curve.Filled(samples)
	}
	return curve.Filled(p.totals).WithSpikes(p.totals), events
}

func (p *past) allEvents(group string) []*rebalance.Event {
	for _, e := range p.timeline.Of(group) {
		p.events[e.ID] = e
	}
	events := slices.SortedFunc(maps.Values(p.events), byTime)
	return slices.Concat(p.earlier, slices.DeleteFunc(events, func(e *rebalance.Event) bool { return !e.Time.After(p.runBegan) }))
}

// knownSince is the earliest time of which the lag is known, or at which a group was watched.
func (r *Report) knownSince(groups []*monitor.Group) time.Time {
	since := r.To
	for i := range groups {
		p := r.group(groups[i].Name, r.To)
		since = earliest(since, p.judgedSince)
		if rebuilt := incident.Rebuilt(p.rebuilt); len(rebuilt) > 0 {
			since = earliest(since, rebuilt[0].Time)
		}
	}
	return since
}

// Write writes the report on the groups of the last state: Markdown, or describe's JSON with each group's history and events.
func (r *Report) Write(w io.Writer, as report.Format, last *monitor.State) error {
	if r.From.IsZero() {
		r.From = r.knownSince(last.Current())
	}
	if as != report.FormatJSON {
		return r.writeMarkdown(w, last)
	}
	return report.DescribeWithPast(w, last, func(g *monitor.Group) (*incident.Curve, []*rebalance.Event) {
		curve, events := r.of(g)
		return curve, rebalance.Unfolded(events, rebalance.Fold(events))
	})
}
