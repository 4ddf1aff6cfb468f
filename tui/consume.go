package tui

import (
	"lagtop/internal/monitor"
	"lagtop/tui/action"
	"lagtop/tui/part"
)

// Consume is what the keys that open the consume pane need.
type Consume struct{}

func (*Consume) bindings(place) []action.Binding { return nil }

func (*Consume) observe(part.Host, *monitor.State) {}

func (*Consume) banner(part.Host, int) []string { return nil }
