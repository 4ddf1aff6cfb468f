// Package quietterm keeps Bubble Tea from asking the terminal for its
// background colour while packages are initialised. That question delays every
// command by a round trip, by five seconds if the terminal never answers, and
// swallows the keys typed meanwhile.
//
// Bubble Tea does not ask a dumb terminal. Go initialises a package as soon as
// its imports are ready, so this one, which imports only syscall, goes first.
package quietterm

import "syscall"

var term, wasSet = syscall.Getenv("TERM")

func init() { _ = syscall.Setenv("TERM", "dumb") }

// Restore gives TERM its value back. It must be the first thing that main does.
func Restore() {
	if wasSet {
		_ = syscall.Setenv("TERM", term)
	} else {
		_ = syscall.Unsetenv("TERM")
	}
}
