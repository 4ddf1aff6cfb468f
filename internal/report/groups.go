package report

import (
	"io"
	"slices"
	"strings"

	"lagtop/internal/monitor"
	"lagtop/model"
	"lagtop/model/format"
	"lagtop/model/history"
)

// Groups writes one line, row or object for each group. The table has the worst
// first, for people; JSON and CSV are by name.
func Groups(w io.Writer, format Format, state *monitor.State) error {
	switch format {
	case FormatJSON:
		return writeDocument(w, state, groupFields)
	case FormatCSV:
		return groupsCSV(w, state)
	}
	groups := state.Current()
	slices.SortFunc(groups, monitor.WorstFirst)
	rates, idle := ratesOf(state), idleColumnOf(state)
	table := NewTable(slices.Concat([]string{"GROUP", "STATUS", "STATE", "TYPE", "MEMBERS", "LAG"}, rates.header(), []string{"ROLE"}, idle.header())...)
	for _, g := range groups {
		table.Add(slices.Concat([]Cell{Text(g.Name), Text(g.Label()), Text(stateOf(g.Group)), Text(typeOf(g.Group)),
			Figure(unknownOr(memberCount(g.Group))), totalCell(g.Total())}, rates.cells(&g.Trend.Figures, g.Total()), []Cell{roleCell(g)}, idle.cells(g))...)
	}
	if err := writeSharedCauses(w, state); err != nil {
		return err
	}
	return table.WriteText(w)
}

func groupsCSV(w io.Writer, state *monitor.State) error {
	out := NewCSV(w, "group", "status", "type", "protocol_type", "state", "coordinator", "assignor", "member_count",
		"lag", "lag_partial", "age_seconds", "age_estimated", "in_per_second", "out_per_second", "eta_seconds", "health", "findings",
		"role", "role_inferred", "idle_since", "muted")
	for i := range state.Groups {
		g := state.Groups[i].Current()
		total := g.Total()
		kinds := make([]string, len(g.Findings))
		for i, finding := range g.Findings {
			kinds[i] = string(finding.Kind)
		}
		out.Add(slices.Concat(
			[]Cell{Text(g.Name), Text(g.Status), Text(g.Type), Text(g.ProtocolType), Text(g.State), Int(coordinator(g.Group)),
				Text(g.Assignor), Int(memberCount(g.Group)), Int(total.Lag), Bool(total.Partial)},
			figureFields(&g.Trend.Figures),
			[]Cell{Text(g.Health), Text(strings.Join(kinds, " ")), Text(g.Role.Role), Bool(g.Role.Inferred()), idleSinceField(g), Bool(g.Muted)})...)
	}
	return out.Flush()
}

// figureFields are the CSV cells from age_seconds to eta_seconds.
func figureFields(f *history.Figures) []Cell {
	return []Cell{Float(f.Age.Seconds()), Bool(f.Age.Estimated || f.Age.AtLeast), Float(f.In), Float(f.Out), Float(f.ETA.Seconds())}
}

// rates says whether a table has the columns that only watching for a while can fill.
type rates bool

func ratesOf(state *monitor.State) rates {
	return rates(slices.ContainsFunc(state.Groups, func(e monitor.Entry) bool { return e.Figures().In.Known }))
}

func (r rates) header() []string {
	if r {
		return []string{"AGE", "IN/s", "OUT/s", "ETA"}
	}
	return []string{"AGE"}
}

// cells are empty where there is no lag to have an age or a rate.
func (r rates) cells(f *history.Figures, total model.Total) []Cell {
	cells := []Cell{Figure(f.Age.String()), rateCell(f.In), rateCell(f.Out), Figure(f.ETA.String())}
	if total == (model.Total{}) {
		cells = slices.Repeat([]Cell{Figure("")}, len(cells))
	}
	return cells[:len(r.header())]
}

func rateCell(rate model.Maybe[float64]) Cell {
	if !rate.Known {
		return Figure("?")
	}
	return Figure(format.Compact(rate.Value))
}

// totalCell marks a partial total with a plus, and is empty for a total of no rows.
func totalCell(total model.Total) Cell {
	switch {
	case total.Lag.Known && total.Partial:
		return Figure(unknownOr(total.Lag) + "+")
	case total.Partial:
		return Figure("?")
	}
	return Int(total.Lag)
}

func unknownOr[N int | int32 | int64](n model.Maybe[N]) string {
	if !n.Known {
		return "?"
	}
	return Int(n).text
}

func memberCount(g *model.Group) model.Maybe[int] {
	return model.Maybe[int]{Value: len(g.Members), Known: g.MembersKnown()}
}

func coordinator(g *model.Group) model.Maybe[int32] {
	return model.Maybe[int32]{Value: g.Coordinator.Value, Known: g.Coordinator.Known && g.Described()}
}

// stateOf is the coordinator's word, or why there is none that is current.
func stateOf(g *model.Group) string {
	if g.Status != model.GroupOK {
		return string(g.Status)
	}
	return string(g.State)
}

// typeOf names a group that does not consume by its protocol, such as "connect".
func typeOf(g *model.Group) string {
	if !g.Consumes() {
		return g.ProtocolType
	}
	return string(g.Type)
}
