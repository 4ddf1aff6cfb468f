package termtest

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
)

const (
	timeout = 90 * time.Second
	// drainTimeout is how long the output of a program that has ended may take to reach the screen.
	drainTimeout = 3 * time.Second
)

// WaitUntil waits until the screen satisfies cond, and returns that screen.
func (tm *Terminal) WaitUntil(what string, cond func(screen string) bool) string {
	tm.t.Helper()
	deadline, ended := time.Now().Add(timeout), false
	for pause := time.Millisecond; ; pause = min(2*pause, 50*time.Millisecond) {
		screen := tm.Screen()
		if cond(screen) {
			return screen
		}
		if !ended && tm.Ended() {
			deadline, ended = time.Now().Add(drainTimeout), true
		}
		if time.Now().After(deadline) {
			if ended {
				what += fmt.Sprintf(" (it exited with code %d)", tm.ExitCode())
			}
			tm.t.Fatalf("gave up waiting until %s; the screen:\n%s", what, screen)
		}
		time.Sleep(pause)
	}
}

// WaitFor waits until the screen shows all the texts at once, and returns it.
func (tm *Terminal) WaitFor(texts ...string) string {
	tm.t.Helper()
	return tm.WaitUntil(fmt.Sprintf("the screen shows %q", texts), func(screen string) bool { return containsAll(screen, texts) })
}

// WaitForLine waits until one line shows all the texts, and returns that line.
func (tm *Terminal) WaitForLine(texts ...string) (line string) {
	tm.t.Helper()
	tm.WaitUntil(fmt.Sprintf("a line shows %q", texts), func(screen string) bool {
		for line = range strings.SplitSeq(screen, "\n") {
			if containsAll(line, texts) {
				return true
			}
		}
		return false
	})
	return line
}

// WaitForMatch waits until the screen matches a regular expression, and returns the match and its groups.
func (tm *Terminal) WaitForMatch(pattern string) []string {
	tm.t.Helper()
	re := regexp.MustCompile(pattern)
	return re.FindStringSubmatch(tm.WaitUntil("the screen matches "+pattern, re.MatchString))
}

// WaitGone waits until the screen does not show text.
func (tm *Terminal) WaitGone(text string) string {
	tm.t.Helper()
	return tm.WaitUntil(fmt.Sprintf("%q is gone", text), func(screen string) bool { return !strings.Contains(screen, text) })
}

func containsAll(s string, texts []string) bool {
	return !slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(s, text) })
}
