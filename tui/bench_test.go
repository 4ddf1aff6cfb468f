package tui

import (
	"testing"

	"lagtop/internal/monitor"
	"lagtop/theme"
)

// BenchmarkKey measures the event loop's work for a key, in a window of 200x60 on 100,000 rows, and on 50,000 groups.
func BenchmarkKey(b *testing.B) {
	many, wide := largeState(10_000, 10), largeState(1, 100_000)
	most := largeState(50_000, 10)
	for _, c := range []struct {
		name        string
		state       *monitor.State
		first, keys []string
	}{
		{"groups/move", many, nil, []string{"j"}},
		{"groups/page", many, nil, []string{"pgdown", "G", "g"}},
		{"groups/sort", many, nil, []string{"s"}},
		{"groups/filter", many, []string{"/"}, []string{"7", "backspace"}},
		{"groups/open", many, nil, []string{"enter", "esc"}},
		{"most-groups/page", most, nil, []string{"pgdown", "G", "g"}},
		{"most-groups/sort", most, nil, []string{"s"}},
		{"most-groups/filter", most, []string{"/"}, []string{"7", "backspace"}},
		{"topics/move", many, []string{"t"}, []string{"j"}},
		{"partitions/open", wide, nil, []string{"enter", "esc"}},
		{"partitions/move", wide, []string{"enter"}, []string{"j"}},
		{"partitions/sort", wide, []string{"enter"}, []string{"s"}},
		{"partitions/tabs", wide, []string{"enter"}, []string{"right"}},
	} {
		b.Run(c.name, func(b *testing.B) {
			measureLoop(b, "", c.state, c.first, func(v *viewer, i int) { v.press(c.keys[i%len(c.keys)]) })
		})
	}
}

// BenchmarkState measures the longest that a key can wait behind a refresh: the event loop's share of a new state.
// The cursor is on the last row, which is the slowest to find again.
func BenchmarkState(b *testing.B) {
	many := [...]*monitor.State{largeState(10_000, 10), largeState(10_000, 10)}
	wide := [...]*monitor.State{largeState(1, 100_000), largeState(1, 100_000)}
	for _, c := range []struct {
		name, group string
		states      [2]*monitor.State
		first       []string
	}{
		{"groups", "", many, []string{"G"}},
		{"most-groups", "", [...]*monitor.State{largeState(50_000, 10), largeState(50_000, 10)}, []string{"G"}},
		{"topics", "", many, []string{"t", "G"}},
		{"events", "", many, []string{"e", "G"}},
		{"misspelt-group", "gruop-00007", many, nil},
		{"summary", "", wide, nil},
		{"partitions", "", wide, []string{"enter", "G"}},
		{"members", "", wide, []string{"enter", "2", "G"}},
		{"rebalances", "", wide, []string{"enter", "3"}},
	} {
		b.Run(c.name, func(b *testing.B) {
			measureLoop(b, c.group, c.states[1], c.first, func(v *viewer, i int) { v.send(c.states[i%2]) })
		})
	}
}

// measureLoop reports the time that each step spends on the event loop: its own update and frame, and those
// that take in the results of its background work. That work is not counted, since no key waits for it.
func measureLoop(b *testing.B, group string, state *monitor.State, first []string, step func(v *viewer, i int)) {
	options := withRecordsAndRepair()
	options.Group = group
	v := watch(b, options, theme.Terminal{Colour: true, Unicode: true}, 200, 60)
	v.send(state)
	v.press(first...)
	v.onLoop = 0
	for i := 0; b.Loop(); i++ {
		step(v, i)
	}
	b.ReportMetric(float64(v.onLoop)/float64(b.N), "ns/op")
}
