package report

import (
	"slices"
	"time"

	"lagtop/internal/monitor"
)

// idleColumn says whether a table of groups has one, which is when any is known to be idle.
type idleColumn bool

func idleColumnOf(state *monitor.State) idleColumn {
	return idleColumn(slices.ContainsFunc(state.Current(), func(g *monitor.Group) bool { return g.IdleSince.Known() }))
}

func (c idleColumn) header() []string {
	if !c {
		return nil
	}
	return []string{"IDLE SINCE"}
}

func (c idleColumn) cells(g *monitor.Group) []Cell {
	since := g.IdleSince.Time().Local().Format("2006-01-02 15:04 MST")
	switch {
	case !bool(c):
		return nil
	case len(g.Members) > 0 || g.MembersHidden:
		return []Cell{Text("")}
	case !g.IdleSince.Known():
		return []Cell{Text("?")}
	case g.MayBeIdleForLonger():
		return []Cell{Text(since + " or before")}
	}
	return []Cell{Text(since)}
}

func idleSinceField(g *monitor.Group) Cell {
	if !g.IdleSince.Known() {
		return Text("")
	}
	return Text(g.IdleSince.Time().UTC().Format(time.RFC3339))
}
