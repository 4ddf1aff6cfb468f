// Package e2e tests the built binary as its users meet it: as a command, and in a terminal.
//
// Files with no build tag use the embedded cluster and need only Go. Files tagged "kafka" use Apache Kafka and Java
// consumers; most of them share one broker of each release, and keep to names of their own.
package e2e

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"sync"
	"testing"
)

// binary is the path of the program under test.
var binary string

// teardown holds what outlives single tests, such as the shared brokers.
var teardown struct {
	sync.Mutex
	steps []func()
}

// afterAllTests has f run when the last test is over.
func afterAllTests(f func()) {
	teardown.Lock()
	defer teardown.Unlock()
	teardown.steps = append(teardown.steps, f)
}

func TestMain(m *testing.M) {
	flag.Parse()
	if testing.Short() {
		return // the quick loop leaves out the binary
	}
	if err := buildBinary(); err != nil {
		fmt.Fprintln(os.Stderr, "build lagtop:", err)
		os.Exit(1)
	}
	m.Run()
	for _, step := range teardown.steps {
		step()
	}
}

func buildBinary() error {
	dir, err := os.MkdirTemp("", "lagtop-e2e-")
	if err != nil {
		return err
	}
	afterAllTests(func() { _ = os.RemoveAll(dir) })
	binary = filepath.Join(dir, "lagtop")
	info, _ := debug.ReadBuildInfo()
	raced := slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
	build := exec.Command("go", "build", "-buildvcs=false", fmt.Sprint("-race=", raced), "-ldflags=-s -w", "-o", binary, "lagtop")
	build.Stdout, build.Stderr = os.Stderr, os.Stderr
	return build.Run()
}
