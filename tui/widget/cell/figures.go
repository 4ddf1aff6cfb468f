package cell

import (
	"time"

	"lagtop/model"
	"lagtop/model/format"
	"lagtop/model/history"
	"lagtop/tui/widget/list"
	"lagtop/tui/widget/table"
)

// Drops is how readily each column of figures gives way, as in [table.Column].
type Drops struct{ Age, Rates, ETA int }

// FigureColumns are age, rates and time to catch up. Rows for which of returns nil have none.
func FigureColumns[R any](drops Drops, of func(R) *history.Figures) []table.Column[R] {
	column := func(title string, width, drop int, text func(*history.Figures) string) table.Column[R] {
		return table.Column[R]{Title: title, Width: width, Drop: drop, Right: true, Cell: func(row R) table.Cell {
			figures := of(row)
			if figures == nil {
				return None()
			}
			value := text(figures)
			if value == "?" || value == "-" {
				return Muted(value)
			}
			return table.Text(value)
		}}
	}
	return []table.Column[R]{
		column("AGE", 4, drops.Age, func(f *history.Figures) string { return f.Age.String() }),
		column("IN/s", 5, drops.Rates, func(f *history.Figures) string { return Rate(f.In) }),
		column("OUT/s", 5, drops.Rates, func(f *history.Figures) string { return Rate(f.Out) }),
		column("ETA", 5, drops.ETA, func(f *history.Figures) string { return f.ETA.String() }),
	}
}

// FigureOrders sort by the columns of [FigureColumns].
func FigureOrders[R any](of func(R) *history.Figures) []list.Order[R] {
	figures := func(row R) history.Figures {
		if f := of(row); f != nil {
			return *f
		}
		return history.Figures{}
	}
	return []list.Order[R]{
		list.HighestFirst("AGE", func(row R) model.Maybe[time.Duration] {
			age := figures(row).Age
			return model.Maybe[time.Duration]{Value: age.Value, Known: age.Known}
		}),
		list.HighestFirst("IN/s", func(row R) model.Maybe[float64] { return figures(row).In }),
		list.HighestFirst("OUT/s", func(row R) model.Maybe[float64] { return figures(row).Out }),
	}
}

// Rate is a number a second.
func Rate(rate model.Maybe[float64]) string {
	if !rate.Known {
		return "?"
	}
	return format.Compact(rate.Value)
}
