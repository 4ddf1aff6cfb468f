package records

import (
	"cmp"

	"lagtop/internal/decode/odd"
	"lagtop/model/reading"
	"lagtop/theme"
	"lagtop/tui/widget/table"
)

// oddity says how a listed record is the odd one out, or nothing.
func (p *Pane) oddity(e *reading.Entry) string {
	// The judge leaves a large record alone, which fields decodes on the side.
	d := p.fields.of(e)
	why, _ := p.judge.Why(p.state.Entries, p.index(e.Seq))
	return cmp.Or(odd.Fault(&d.key, &d.value), why)
}

func (p *Pane) oddMark(e *reading.Entry) table.Cell {
	if p.oddity(e) == "" {
		return table.Cell{}
	}
	return table.Cell{Text: p.theme.Warn, Role: theme.Warning, Safe: true}
}
