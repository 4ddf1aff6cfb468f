package tui

import (
	"lagtop/internal/monitor"
	"lagtop/tui/action"
	"lagtop/tui/part"
)

// Repair is what the keys that change offsets need.
type Repair struct{}

func (*Repair) bindings(place) []action.Binding { return nil }

func (*Repair) observe(part.Host, *monitor.State) {}

func (*Repair) banner(part.Host, int) []string { return nil }
