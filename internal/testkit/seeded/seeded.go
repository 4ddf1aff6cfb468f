// Package seeded makes a package's property tests repeat themselves from run to run.
package seeded

import (
	"flag"
	"strconv"
	"testing"

	_ "pgregory.net/rapid" // defines the flags
)

// Main is the body of a TestMain. It has each property checked that many times, from a fixed
// seed. The flags -rapid.checks and -rapid.seed still win, since m.Run parses them afterwards.
func Main(m *testing.M, checks int) {
	for name, value := range map[string]string{"rapid.seed": "7", "rapid.checks": strconv.Itoa(checks), "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	m.Run()
}
