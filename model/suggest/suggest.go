// Package suggest finds what a mistyped name was probably meant to be.
package suggest

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

const maxSuggestions = 3

// Hint is the end of a sentence about an unknown name, such as
// `; did you mean "billing"?`, or nothing when no known name is near.
func Hint(typed string, known []string) string {
	nearest := Nearest(typed, known)
	if len(nearest) == 0 {
		return ""
	}
	for i, name := range nearest {
		nearest[i] = strconv.Quote(name)
	}
	return "; did you mean " + strings.Join(nearest, " or ") + "?"
}

// Nearest returns the few known names that are a few typing mistakes from
// typed, or that contain it, the closest first.
func Nearest(typed string, known []string) []string {
	want := []rune(strings.ToLower(typed))
	allowed := min(max(1, len(want)/3), 4)
	distances := map[string]int{}
	var names []string
	for _, name := range known {
		lower := strings.ToLower(name)
		d := distance(want, []rune(lower), allowed)
		contains := len(want) >= 3 && strings.Contains(lower, string(want))
		if name != typed && (d <= allowed || contains) {
			distances[name] = d
			names = append(names, name)
		}
	}
	slices.SortFunc(names, func(a, b string) int {
		return cmp.Or(cmp.Compare(distances[a], distances[b]), strings.Compare(a, b))
	})
	names = slices.Compact(names)
	return names[:min(len(names), maxSuggestions)]
}

// distance counts insertions, deletions, replacements and swaps of neighbours.
// Beyond limit it returns only some larger number.
func distance(a, b []rune, limit int) int {
	if gap := max(len(a)-len(b), len(b)-len(a)); gap > limit {
		return gap
	}
	twoAbove, above, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := 1; i <= len(a); i++ {
		twoAbove, above, row = above, row, twoAbove
		row[0] = i
		for j := 1; j <= len(b); j++ {
			replace := above[j-1]
			if a[i-1] != b[j-1] {
				replace++
			}
			row[j] = min(replace, above[j]+1, row[j-1]+1)
			if endSwapped(a[:i], b[:j]) {
				row[j] = min(row[j], twoAbove[j-2]+1)
			}
		}
	}
	return row[len(b)]
}

// endSwapped reports whether a and b end in the same two characters, in opposite orders.
func endSwapped(a, b []rune) bool {
	i, j := len(a), len(b)
	return min(i, j) >= 2 && a[i-1] == b[j-2] && a[i-2] == b[j-1]
}
