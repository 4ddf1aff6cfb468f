package records

import (
	"cmp"

	"lagtop/internal/decode/outlier"
	"lagtop/model/consumer"
	"lagtop/theme"
	"lagtop/tui/widget/table"
)

// outlierReason says how a listed record is the odd one out, or nothing.
func (p *Pane) outlierReason(e *consumer.Entry) string {
	// The detector leaves a large record alone, which the cache decodes in the background.
	d := p.cache.of(e)
	why, _ := p.outliers.Why(p.state.Entries, p.index(e.Seq))
	return cmp.Or(outlier.Fault(&d.key, &d.value), why)
}

func (p *Pane) outlierMark(e *consumer.Entry) table.Cell {
	if p.outlierReason(e) == "" {
		return table.Cell{}
	}
	return table.Cell{Text: p.theme.Warn, Role: theme.Warning, Safe: true}
}
