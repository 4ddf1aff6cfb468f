package cli

import (
	"os"
	"runtime/debug"
)

// lifetime is how long a command runs, as the percentage by which its heap may grow between collections.
type lifetime int

const (
	// gcOneShot is spared most collections, which would find nearly everything in use.
	gcOneShot lifetime = 800
	// gcLongRunning is mostly idle, and shares its host.
	gcLongRunning lifetime = 50
)

// setGCPercent paces the garbage collector, unless the user has.
func setGCPercent(l lifetime) {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(int(l))
	}
}
