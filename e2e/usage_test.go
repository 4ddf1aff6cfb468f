//go:build kafka

package e2e

import (
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"lagtop/internal/testkit/child"
)

// What a running process has used is read from Linux's /proc. The rusage of a child will not do for memory, since it
// counts in the size of the parent that forked it.

func peakResidentMB(pid int) float64 { return statusMB(pid, "VmHWM") }

// privateMB leaves out the pages of the binary, which the kernel shares and can drop.
func privateMB(pid int) float64 { return statusMB(pid, "RssAnon") }

// statusMB is 0 once the process has ended.
func statusMB(pid int, field string) float64 {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	match := regexp.MustCompile(field + `:\s*(\d+)`).FindSubmatch(status)
	if match == nil {
		return 0
	}
	kilobytes, _ := strconv.ParseFloat(string(match[1]), 64)
	return kilobytes * 1024 / 1e6
}

func cpuTime(t testing.TB, pid int) time.Duration {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	if err != nil {
		t.Fatal(err)
	}
	const tick = 10 * time.Millisecond
	fields := strings.Fields(string(stat))
	user, _ := strconv.Atoi(fields[13])
	system, _ := strconv.Atoi(fields[14])
	return time.Duration(user+system) * tick
}

// peakMemory runs lagtop, throws its output away, and returns the most megabytes that it held up to its last write.
func (u *user) peakMemory(args ...string) float64 {
	gauge := &memoryGauge{started: make(chan struct{})}
	cmd := u.command(args...)
	cmd.Stdout = gauge
	p, err := child.Start(cmd)
	if err == nil {
		gauge.pid = p.Pid()
		close(gauge.started)
		err = p.Wait()
	}
	if err != nil {
		u.t.Fatal(err)
	}
	return gauge.peak
}

type memoryGauge struct {
	started chan struct{}
	pid     int
	peak    float64
}

func (g *memoryGauge) Write(p []byte) (int, error) {
	<-g.started
	g.peak = max(g.peak, peakResidentMB(g.pid))
	return len(p), nil
}
