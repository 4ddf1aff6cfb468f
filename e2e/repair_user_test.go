package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"lagtop/internal/kafkatest"
	"lagtop/internal/termtest"
)

// noCommit is the offset of a partition that has none.
const noCommit = -1

// newRepairUser is a user of that cluster who does not watch a group for long before changing it.
func newRepairUser(t testing.TB, k *kafkatest.Cluster) *user {
	return newUser(t, "LAGTOP_BOOTSTRAP_SERVER="+k.Addr, "LAGTOP_INTERVAL=200ms", "LAGTOP_TIMEOUT=60s")
}

// wantOffsets fails the test unless the group has these offsets on partitions 0 and up.
func wantOffsets(t testing.TB, k *kafkatest.Cluster, group, topic string, want ...int64) {
	t.Helper()
	var got []int64
	for p := range want {
		got = append(got, k.Committed(t, group, topic, int32(p)))
	}
	if !slices.Equal(got, want) {
		t.Fatalf("%s has offsets %v, want %v", group, got, want)
	}
}

// stoppedGroup is a group without members, with these offsets on a new topic of 100 records a partition.
func stoppedGroup(t testing.TB, k *kafkatest.Cluster, offsets ...int64) (group, topic string) {
	t.Helper()
	group, topic = kafkatest.Name("billing"), k.Topic(t, int32(len(offsets)))
	for p := range offsets {
		k.Fill(t, topic, int32(p), 100)
	}
	k.Commit(t, group, topic, offsets...)
	return group, topic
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

// agreeTo waits for a confirmation that shows the texts, and answers yes.
func agreeTo(screen *termtest.Terminal, texts ...string) {
	screen.WaitFor(append(texts, "[y/N]")...)
	screen.Press("y")
}
