package plan

import (
	"flag"
	"os"
	"testing"
)

func TestMain(m *testing.M) {
	// Seeded, unless -rapid.seed says otherwise.
	for name, value := range map[string]string{"rapid.seed": "7", "rapid.checks": "5000", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}
