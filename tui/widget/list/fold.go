package list

import (
	"lagtop/model"
)

// minFolded is the fewest rows that a fold saves a line on.
const minFolded = 2

// Fold gathers the rows that matter least behind one row at the end. A filter finds them all the same.
// Its functions may run on any goroutine.
type Fold[R any] struct {
	// Takes reports whether a row belongs in the fold.
	Takes func(R) bool
	// Row makes the row that stands for those. Its key is always the same.
	Row func(folded []R) R
}

// fold puts the fold's row after the others. Its own rows follow if it is open. If it
// is closed only the selected one does, so that no row vanishes from under the cursor.
func (s *Spec[R, K]) fold(rows []R, open bool, selected model.Maybe[K]) (listed []R, hasFold bool) {
	if s.Fold == nil {
		return rows, false
	}
	count := 0
	for _, row := range rows {
		if s.Fold.Takes(row) {
			count++
		}
	}
	if count < minFolded {
		return rows, false
	}
	listed, folded := make([]R, 0, len(rows)-count+1), make([]R, 0, count)
	for _, row := range rows {
		if s.Fold.Takes(row) {
			folded = append(folded, row)
		} else {
			listed = append(listed, row)
		}
	}
	listed = append(listed, s.Fold.Row(folded))
	for _, row := range folded {
		if open || selected.Known && selected.Value == s.Key(row) {
			listed = append(listed, row)
		}
	}
	return listed, true
}

// HasFold reports whether the fold's row is listed.
func (l *List[R, K]) HasFold() bool { return l.hasFold }

// FoldIsOpen reports whether the fold's rows are listed.
func (l *List[R, K]) FoldIsOpen() bool { return l.foldOpen }

// ToggleFold opens or closes the fold, and puts the cursor on its row.
func (l *List[R, K]) ToggleFold() {
	l.foldOpen = !l.foldOpen
	if l.Select(l.spec.Key(l.spec.Fold.Row(nil))) && l.foldOpen {
		l.ScrollToCursor()
	}
	l.rebuild()
}

// chosenKey is that of the row on which the user has put the cursor.
func (l *List[R, K]) chosenKey() model.Maybe[K] {
	if row, ok := l.Selected(); ok && l.Chosen() {
		return model.Some(l.spec.Key(row))
	}
	return model.Maybe[K]{}
}
