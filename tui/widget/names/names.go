// Package names shortens names so that they can still be told apart.
//
// Names come in families, such as acme.production.eu.billing.consumer.main and
// its siblings, and what differs may be anywhere in them. A [Set] knows the
// names that one might be mistaken for. It cuts what they share and keeps what
// differs: "acme…eu.billing…main". Only the names that are drawn are worked on.
package names

import (
	"slices"
	"strconv"

	"lagtop/internal/terminal/grid"
	"lagtop/theme"
)

const (
	// minWidth has room for a character between two ellipses.
	minWidth = 3
	// spareNames is how many names that have gone a set remembers, beyond as many as there now are.
	spareNames = 256
	// maxLabels bounds the memory of labels, and is far more than a window shows.
	maxLabels = 10_000
)

// Set is the names of one kind, such as a cluster's groups. It is not safe for concurrent use.
type Set struct {
	theme  *theme.Theme
	sorted []string
	// labels has the label of each name that was cut, and owners the name that has each label.
	labels map[sized]string
	owners map[sized]string
}

// sized is a name or a label, with the width that it is for.
type sized struct {
	text  string
	width int
}

// NewSet returns a set of raw names.
func NewSet(t *theme.Theme, names ...string) *Set {
	s := &Set{theme: t, labels: map[sized]string{}, owners: map[sized]string{}}
	s.Update(names)
	return s
}

// Update gives the raw names that there are now, and is quickest if they are sorted. Those
// that have gone are remembered for a while, so that a name that comes and goes changes no label.
func (s *Set) Update(names []string) {
	if len(s.sorted) > 2*len(names)+spareNames {
		s.sorted = nil
	}
	var added []string
	next := 0
	for _, name := range names {
		known := next < len(s.sorted) && s.sorted[next] == name
		if !known {
			next, known = slices.BinarySearch(s.sorted, name)
		}
		if known {
			next++
		} else {
			added = append(added, name)
		}
	}
	if len(added) > 0 {
		s.sorted = append(s.sorted, added...)
		slices.Sort(s.sorted)
		s.sorted = slices.Compact(s.sorted)
		s.forgetLabels()
	}
}

func (s *Set) forgetLabels() {
	clear(s.labels)
	clear(s.owners)
}

// Fit returns a raw name as safe text of at most width cells. No other name gets
// the same text for that width while there is room to differ. The name need not be in the set.
func (s *Set) Fit(name string, width int) string {
	safe := s.theme.Text(name)
	if width < minWidth || grid.Width(safe) <= width {
		return grid.Cut(safe, width, s.theme.Ellipsis)
	}
	label, known := s.labels[sized{name, width}]
	if !known {
		if len(s.labels) >= maxLabels {
			s.forgetLabels()
		}
		label = s.freeLabel(name, width)
		s.labels[sized{name, width}], s.owners[sized{label, width}] = label, name
	}
	return label
}

// freeLabel is the best label that no other name has. Where no part of the name would do, it ends in a number: "#2".
func (s *Set) freeLabel(name string, width int) string {
	parsed := parse(s.theme, name)
	branches, neighbours := branchOffsets(s.sorted, name), neighboursOf(s.sorted, name)
	isFree := func(label string) bool { return s.owners[sized{label, width}] == "" }
	best := parsed.abbreviate(branches, neighbours, width)
	if isFree(best) {
		return best
	}
	difference := commonPrefix(name, s.owners[sized{best, width}])
	if label := parsed.abbreviate(append([]int{difference}, branches...), neighbours, width); isFree(label) {
		return label
	}
	for digits := 1; width-digits-len("#") >= minWidth; digits++ {
		stem := parsed.abbreviate(branches, neighbours, width-digits-len("#"))
		for n := 2; len(strconv.Itoa(n)) <= digits; n++ {
			if label := stem + "#" + strconv.Itoa(n); isFree(label) {
				return label
			}
		}
	}
	return best
}
