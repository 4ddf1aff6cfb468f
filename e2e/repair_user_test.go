package e2e

import (
	"os"
	"path/filepath"
	"testing"

	"lagtop/internal/testkit/kafkatest"
)

// newRepairUser is a user of that cluster who does not watch a group for long before changing it.
func newRepairUser(t testing.TB, k *kafkatest.Cluster) *user {
	return newUser(t, "LAGTOP_BOOTSTRAP_SERVER="+k.Addr, "LAGTOP_INTERVAL=200ms", "LAGTOP_TIMEOUT=60s")
}

// keptLine is a record in a file of skipped records.
type keptLine struct {
	Offset int64
	Key    *string
	Value  string
}

func readKeptFile(t testing.TB, pattern string) []keptLine {
	t.Helper()
	paths, _ := filepath.Glob(pattern)
	if len(paths) != 1 {
		t.Fatalf("%s matches %v", pattern, paths)
	}
	text, err := os.ReadFile(paths[0])
	if err != nil {
		t.Fatal(err)
	}
	return decodeJSONLines[keptLine](t, string(text))
}
