// Package cell writes the model's values the one way that every screen shows
// them. Unknown is "?", what does not apply is "-", and neither is ever 0.
package cell

import (
	"time"

	"lagtop/internal/monitor"
	"lagtop/model"
	"lagtop/model/diagnose"
	"lagtop/model/format"
	"lagtop/theme"
	"lagtop/tui/widget/table"
)

// Unknown is a value that could not be read.
func Unknown() table.Cell { return Muted("?") }

// None is a value that does not apply.
func None() table.Cell { return Muted("-") }

// Muted is raw text that matters less.
func Muted(raw string) table.Cell { return table.Cell{Text: raw, Role: theme.Muted} }

// Number has every digit.
func Number[N int | int32 | int64](n model.Maybe[N]) table.Cell {
	if !n.Known {
		return Unknown()
	}
	return table.Text(format.Number(n.Value))
}

// Total is a sum of lags in few digits, marked if the true sum may be higher.
func Total(t *theme.Theme, total model.Total) table.Cell {
	switch {
	case !total.Lag.Known:
		return Unknown()
	case total.Partial:
		return table.Cell{Text: t.AtLeast + format.Compact(total.Lag.Value), Safe: true}
	}
	return table.Text(format.Compact(total.Lag.Value))
}

// Marked is one of lagtop's own words after the mark that goes with its role.
func Marked(t *theme.Theme, role theme.Role, word string) table.Cell {
	return table.Cell{Text: Mark(t, role) + " " + word, Role: role, Safe: true}
}

// Mark says without colour what a role says with it.
func Mark(t *theme.Theme, role theme.Role) string {
	switch role {
	case theme.Critical:
		return t.Fail
	case theme.Warning:
		return t.Warn
	case theme.Muted:
		return t.Pending
	}
	return t.OK
}

// SeverityRole is the role of a finding.
func SeverityRole(severity diagnose.Severity) theme.Role {
	switch severity {
	case diagnose.Critical:
		return theme.Critical
	case diagnose.Warning:
		return theme.Warning
	}
	return theme.Info
}

// HealthRole is the role of a group.
func HealthRole(g *monitor.Group) theme.Role {
	switch {
	case g.Health == diagnose.HealthCritical:
		return theme.Critical
	case g.Health == diagnose.HealthWarning:
		return theme.Warning
	case g.Health != diagnose.HealthOK || g.Muted || g.Has(diagnose.Inactive):
		return theme.Muted
	case len(g.Findings) > 0:
		return theme.Info
	}
	return theme.Good
}

// Status is a group's verdict, or why there can be none.
func Status(t *theme.Theme, g *monitor.Group, now time.Time) table.Cell {
	switch g.Status {
	case model.GroupOK:
		return Marked(t, HealthRole(g), g.Label())
	case model.GroupStale:
		return Stale(t, g.ReadAt, now)
	}
	return Marked(t, theme.Warning, string(g.Status))
}

// Stale gives the age of values that could not be read again.
func Stale(t *theme.Theme, readAt, now time.Time) table.Cell {
	return Marked(t, theme.Warning, "stale "+format.Duration(now.Sub(readAt)))
}

// Paint draws a cell outside a table.
func Paint(t *theme.Theme, c table.Cell) string {
	if c.Safe {
		return t.Paint(c.Role, c.Text)
	}
	return t.Say(c.Role, c.Text)
}

// Clock is a time of day in now's zone, with the date if that is not today.
func Clock(at, now time.Time) string {
	at = at.In(now.Location())
	if at.Format(time.DateOnly) == now.Format(time.DateOnly) {
		return at.Format(time.TimeOnly)
	}
	return at.Format("Jan 2 15:04:05")
}
