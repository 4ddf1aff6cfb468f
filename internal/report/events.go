package report

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"lagtop/internal/terminal/grid"
	"lagtop/internal/terminal/printable"
	"lagtop/model"
	"lagtop/model/format"
	"lagtop/model/rebalance"
)

// Events writes events as they come: a line of text, of JSON or of CSV for each.
type Events struct {
	w      io.Writer
	format Format
	zone   *time.Location
	// details adds, to the table, the evidence and each move.
	details bool

	csv *CSV
	// columns is nil until the table's header is written.
	columns *grid.Layout
}

// NewEvents returns a writer whose table gives times in zone.
func NewEvents(w io.Writer, format Format, zone *time.Location, details bool) *Events {
	return &Events{w: w, format: format, zone: zone, details: details}
}

// Write writes the events at once. groups are the names that the table should leave room for.
// The table leaves out the steps of a deploy that is among the events from its first step on, unless it gives details.
func (p *Events) Write(events []*rebalance.Event, groups []string) error {
	switch p.format {
	case FormatJSON:
		for _, e := range events {
			if err := WriteJSON(p.w, eventDocument(e)); err != nil {
				return err
			}
		}
		return nil
	case FormatCSV:
		return p.writeCSV(events)
	}
	return p.writeText(events, groups)
}

func (p *Events) writeCSV(events []*rebalance.Event) error {
	if p.csv == nil {
		p.csv = NewCSV(p.w, "time", "group", "kind", "cause", "generation", "duration_seconds", "protocol", "assignor",
			"leader", "joined", "left", "moved", "lag_built", "source", "summary")
	}
	for _, e := range events {
		moves := make([]string, len(e.Moved))
		for i, move := range e.Moved {
			moves[i] = moveText(move)
		}
		var assignor, leader string
		if e.After != nil {
			assignor = e.After.Assignor
			if e.After.Leader() != nil {
				leader = e.After.Leader().Name()
			}
		}
		p.csv.Add(Text(stamp(e.Time).Format(time.RFC3339Nano)), Text(e.Group), Text(e.Kind), Text(e.Cause), Int(e.Generation()),
			Float(seconds(e.Took)), Text(e.Mode), Text(assignor), Text(leader), Text(memberLabels(e.Joined)), Text(memberLabels(e.Left)),
			Text(strings.Join(moves, "; ")), Int(e.LagBuilt), Text(eventSource(e)), Text(e.Summary()))
	}
	return p.csv.Flush()
}

// writeText fixes its columns at the first event, since later ones cannot be waited for.
func (p *Events) writeText(events []*rebalance.Event, groups []string) error {
	out := bufio.NewWriter(p.w)
	line := func(cells ...string) {
		_, _ = fmt.Fprintln(out, p.columns.Lines([][]string{cells})[0]) // Flush reports it
	}
	if p.columns == nil && len(events) > 0 {
		p.columns = eventColumns(events, groups)
		line("TIME", "GROUP", "EVENT", "GEN", "CAUSE", "WHAT HAPPENED")
	}
	folded := map[*rebalance.Event]bool{}
	for _, e := range events {
		for _, step := range e.Steps {
			folded[step] = !p.details && slices.Contains(events, e.Steps[0])
		}
	}
	for _, e := range rebalance.WithoutOwnChanges(events) {
		if folded[e] {
			continue
		}
		generation := "-"
		if number, known := e.Generation().Get(); known {
			generation = strconv.Itoa(int(number))
		}
		line(e.Time.In(p.zone).Format(time.RFC3339), printable.Text(e.Group), string(e.Kind), generation,
			cmp.Or(strings.TrimPrefix(e.Why(), "cause "), "-"), printable.Text(e.Summary()))
		if p.details {
			for _, detail := range eventDetails(e) {
				_, _ = fmt.Fprintln(out, "   ", printable.Text(detail))
			}
		}
	}
	return out.Flush()
}

// eventColumns has room for the groups, and for the longest time, kind and cause that there are.
func eventColumns(events []*rebalance.Event, groups []string) *grid.Layout {
	groupWidth := len("GROUP")
	for _, group := range slices.Concat(groups, each(events, func(e **rebalance.Event) string { return (*e).Group })) {
		groupWidth = max(groupWidth, grid.Width(printable.Text(group)))
	}
	return new(grid.Uncut([]grid.Column{{}, {Max: maxPaddedWidth}, {}, {Right: true}, {}, {}}, []int{25, groupWidth, 17, 4, 29, 1}))
}

func eventDetails(e *rebalance.Event) []string {
	details := slices.Clone(e.Evidence)
	if e.Kind == rebalance.KindDeploy {
		return details // its steps have the rest
	}
	var facts []string
	if e.Kind == rebalance.KindRebalance {
		if e.After.Assignor != "" {
			facts = append(facts, "assignor "+e.After.Assignor)
		}
		if leader := e.After.Leader(); leader != nil {
			facts = append(facts, "leader "+leader.Name())
		}
		if stopped := e.Stopped(); stopped != "" {
			facts = append(facts, stopped)
		}
		if lag, known := e.LagBuilt.Get(); known {
			facts = append(facts, "lag grew by "+format.Number(lag))
		}
	}
	if len(facts) > 0 {
		details = append(details, strings.Join(facts, "; "))
	}
	for _, move := range e.Moved {
		details = append(details, moveText(move))
	}
	for _, change := range e.Offsets {
		to := "none"
		if offset, known := change.To.Get(); known {
			to = strconv.FormatInt(offset, 10)
		}
		details = append(details, fmt.Sprintf("%s: %d -> %s", change.TopicPartition, change.From, to))
	}
	return details
}

func moveText(move rebalance.Move) string {
	name := func(m *rebalance.Member) string {
		if m == nil {
			return "nobody"
		}
		return m.Name()
	}
	return fmt.Sprintf("%s: %s -> %s", move.TopicPartition, name(move.From), name(move.To))
}

func memberLabels(members []*rebalance.Member) string {
	return strings.Join(each(members, func(m **rebalance.Member) string { return (*m).Label() }), "; ")
}

func seconds(d model.Maybe[time.Duration]) model.Maybe[float64] {
	return rounded(model.Maybe[float64]{Value: d.Value.Seconds(), Known: d.Known})
}

func eventSource(e *rebalance.Event) string {
	if e.Change != nil {
		return "journal"
	}
	if e.Logged {
		return "offsets-topic"
	}
	return "polling"
}
