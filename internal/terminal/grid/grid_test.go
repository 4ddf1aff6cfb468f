package grid_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"lagtop/internal/terminal/grid"
)

func TestLayouts(t *testing.T) {
	columns := []grid.Column{{Name: true, Shrink: 7}, {Right: true}, {Drop: 1}}
	rows := [][]string{{"GROUP", "LAG", "STATE"}, {"search-indexer", "7", "Stable"}, {"订单", "\x1b[1m1200\x1b[m", ""}}
	widest := grid.Measure(rows)
	for _, c := range []struct {
		scenario string
		layout   grid.Layout
		want     []string
	}{
		{"a stream has every cell whole", grid.Uncut(columns, widest),
			[]string{"GROUP            LAG  STATE", "search-indexer     7  Stable", "订单            \x1b[1m1200\x1b[m"}},
		{"a name is cut before a column is dropped", grid.Fit(columns, widest, 21, "~"),
			[]string{"GROUP     LAG  STATE", "sea~xer     7  Stable", "订单     \x1b[1m1200\x1b[m"}},
		{"a dropped column's room goes to the name", grid.Fit(columns, widest, 20, "~"),
			[]string{"GROUP            LAG", "search-indexer     7", "订单            \x1b[1m1200\x1b[m"}},
		{"a number is never cut", grid.Fit(columns, widest, 9, "~"),
			[]string{"G~P   LAG", "s~r     7", "~单  \x1b[1m1200\x1b[m"}},
	} {
		if diff := cmp.Diff(c.want, c.layout.Lines(rows)); diff != "" {
			t.Errorf("%s:\n%s", c.scenario, diff)
		}
	}
}

func TestSpareRoomGoesToTheColumnThatIsDroppedLast(t *testing.T) {
	layout := grid.Fit([]grid.Column{{Shrink: 5, Drop: 2}, {Shrink: 5, Drop: 1}}, []int{20, 20}, 30, "~")
	if diff := cmp.Diff([]int{8, 20}, layout.Widths); diff != "" {
		t.Error(diff)
	}
}
