// Package pager scrolls a block of lines that may be taller than its place.
package pager

import (
	"slices"

	"lagtop/model/format"
	"lagtop/theme"
	"lagtop/tui/action"
)

// Pager remembers how far a block is scrolled. The zero Pager is at the top.
type Pager struct {
	top, page, lines int
}

// Bindings are the keys that scroll.
func (p *Pager) Bindings() []action.Binding {
	scroll := func(id action.ID, by int) action.Binding {
		return action.On(id, func() { p.top = max(0, min(p.top+by, p.lines-p.page)) }).Quiet()
	}
	return []action.Binding{
		scroll(action.Up, -1), scroll(action.Down, 1),
		scroll(action.PageUp, -p.page), scroll(action.PageDown, p.page),
		scroll(action.Top, -p.lines), scroll(action.Bottom, p.lines),
	}
}

// View returns the lines that show. If some do not, the last says how many.
func (p *Pager) View(t *theme.Theme, block []string, height int) []string {
	p.lines, p.page = len(block), len(block)
	if len(block) <= height {
		p.top = 0
		return block
	}
	p.page = max(height-1, 0)
	p.top = min(p.top, p.lines-p.page)
	more := t.Up + " " + format.Count(p.top, "line") + " above"
	if below := p.lines - p.top - p.page; below > 0 {
		more = t.Down + " " + format.Count(below, "more line") + "; j and k scroll"
	}
	return append(slices.Clone(block[p.top:p.top+p.page]), " "+t.Paint(theme.Muted, more))[:max(height, 0)]
}
