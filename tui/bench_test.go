package tui

import (
	"testing"

	"lagtop/internal/monitor"
	"lagtop/internal/testkit/parttest"
	"lagtop/theme"
)

// BenchmarkKey measures from a key to its frame, in a window of 200x60 on 100,000 rows.
// What a key leaves to another goroutine is not counted, since the next key does not wait for it.
func BenchmarkKey(b *testing.B) {
	many, wide := largeState(10_000, 10), largeState(1, 100_000)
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
		{"topics/move", many, []string{"t"}, []string{"j"}},
		{"partitions/open", wide, nil, []string{"enter", "esc"}},
		{"partitions/move", wide, []string{"enter"}, []string{"j"}},
		{"partitions/sort", wide, []string{"enter"}, []string{"s"}},
		{"partitions/tabs", wide, []string{"enter"}, []string{"right"}},
	} {
		b.Run(c.name, func(b *testing.B) {
			u := watch(b, Options{}, theme.Terminal{Colour: true, Unicode: true}, 200, 60)
			u.send(c.state)
			u.press(c.first...)
			for i := 0; b.Loop(); i++ {
				u.root.Update(parttest.Key(c.keys[i%len(c.keys)]))
			}
		})
	}
}

// BenchmarkState measures the longest that a key can wait behind a refresh: the event loop's share of a new state.
func BenchmarkState(b *testing.B) {
	for _, c := range []struct {
		name               string
		groups, partitions int
		first              []string
	}{
		{"groups", 10_000, 10, nil},
		{"topics", 10_000, 10, []string{"t"}},
		{"summary", 1, 100_000, nil},
		{"partitions", 1, 100_000, []string{"enter"}},
	} {
		b.Run(c.name, func(b *testing.B) {
			states := [...]*monitor.State{largeState(c.groups, c.partitions), largeState(c.groups, c.partitions)}
			u := watch(b, Options{}, theme.Terminal{Colour: true, Unicode: true}, 200, 60)
			u.send(states[1])
			u.press(c.first...)
			for i := 0; b.Loop(); i++ {
				u.root.Update(states[i%2])
			}
		})
	}
}
