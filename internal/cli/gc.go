package cli

import (
	"os"
	"runtime/debug"
)

// lifetime is how long a command runs, as the percentage by which its heap may grow between collections.
type lifetime int

const (
	// oneLook is spared most collections, which would find nearly everything in use.
	oneLook lifetime = 800
	// longWatch is mostly idle, and shares its host.
	longWatch lifetime = 50
)

// collectFor paces the garbage collector, unless the user has.
func collectFor(l lifetime) {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(int(l))
	}
}
