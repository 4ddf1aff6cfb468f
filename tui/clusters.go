package tui

import (
	"lagtop/internal/monitor"
	"lagtop/tui/action"
	"lagtop/tui/part"
)

// Clusters is what the key that switches cluster needs.
type Clusters struct{}

func (*Clusters) bindings(place) []action.Binding { return nil }

func (*Clusters) observe(part.Host, *monitor.State) {}

func (*Clusters) banner(part.Host, int) []string { return nil }
