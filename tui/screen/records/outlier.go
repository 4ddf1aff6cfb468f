package records

import (
	"cmp"

	"lagtop/internal/decode/outlier"
	"lagtop/model/consumer"
	"lagtop/theme"
	"lagtop/tui/widget/table"
)

// oddity says how a listed record is the odd one out, or nothing.
func (p *Pane) oddity(e *consumer.Entry) string {
	// The outliers leaves a large record alone, which fields decodes on the side.
	d := p.fields.of(e)
	why, _ := p.outliers.Why(p.state.Entries, p.index(e.Seq))
	return cmp.Or(outlier.Fault(&d.key, &d.value), why)
}

func (p *Pane) oddMark(e *consumer.Entry) table.Cell {
	if p.oddity(e) == "" {
		return table.Cell{}
	}
	return table.Cell{Text: p.theme.Warn, Role: theme.Warning, Safe: true}
}
