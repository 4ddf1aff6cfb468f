package grid

import "slices"

// allocation is the columns' widths while a window is shared out among them.
type allocation struct {
	columns []Column
	widths  []int
	gap     int
	// spare is the cells that no column has. It is negative while the columns do not fit.
	spare int
}

// share gives every column its least width, drops and cuts until they fit, and then hands out what is spare.
func share(columns []Column, widest []int, width, gap int) []int {
	a := allocation{columns: columns, widths: make([]int, len(columns)), gap: gap, spare: width + gap}
	for c, column := range columns {
		a.widths[c] = atMost(atMost(widest[c], column.Max), column.Shrink)
		if a.widths[c] > 0 {
			a.spare -= a.widths[c] + gap
		}
	}
	a.drop()
	a.cut()
	for _, c := range keptLongestFirst(columns) {
		if column := columns[c]; !column.Abbreviated {
			a.grow(c, atMost(widest[c], column.Max))
		}
	}
	for c, column := range columns {
		if column.Abbreviated && a.spare >= widest[c]-a.widths[c] {
			a.grow(c, widest[c])
		}
	}
	for c, column := range columns {
		if column.Fill {
			a.grow(c, atMost(width, column.Max))
		}
	}
	return a.widths
}

// keptLongestFirst orders the columns' indexes by importance: one that is dropped later grows earlier.
func keptLongestFirst(columns []Column) []int {
	order := make([]int, len(columns))
	for c := range order {
		order[c] = c
	}
	slices.SortStableFunc(order, func(a, b int) int { return columns[a].Drop - columns[b].Drop })
	return order
}

// drop leaves columns out until the rest fit, or none may be left out.
func (a *allocation) drop() {
	for a.spare < 0 {
		first := a.highest(func(c int) int { return a.columns[c].Drop })
		if first < 0 {
			return
		}
		for c, column := range a.columns {
			if a.widths[c] > 0 && column.Drop == a.columns[first].Drop {
				a.spare += a.widths[c] + a.gap
				a.widths[c] = 0
			}
		}
	}
}

// cut narrows the widest of the columns that can shrink until all fit. A number is never cut.
func (a *allocation) cut() {
	for ; a.spare < 0; a.spare++ {
		widest := a.highest(func(c int) int {
			if a.columns[c].Shrink == 0 {
				return 0
			}
			return a.widths[c] - 1
		})
		if widest < 0 {
			return
		}
		a.widths[widest]--
	}
}

// grow widens a column that is shown, as far towards that width as there is room.
func (a *allocation) grow(c, to int) {
	if a.widths[c] > 0 {
		by := max(0, min(a.spare, to-a.widths[c]))
		a.widths[c] += by
		a.spare -= by
	}
}

// highest is the last shown column with the highest score above zero, or -1.
func (a *allocation) highest(score func(c int) int) int {
	best, bestScore := -1, 1
	for c, width := range a.widths {
		if width > 0 && score(c) >= bestScore {
			best, bestScore = c, score(c)
		}
	}
	return best
}

// atMost applies a limit, where zero is none.
func atMost(n, limit int) int {
	if limit > 0 {
		return min(n, limit)
	}
	return n
}
