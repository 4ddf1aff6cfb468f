package cli

import (
	"os"
	"runtime/debug"
	"time"

	"lagtop/internal/background/collector"
)

// These are the percentages by which the heap may grow between collections.
const (
	gcDefault = 100
	// gcOneShot spares a command most collections, which would find nearly everything in use.
	gcOneShot = 800
	// gcFirstRefresh holds until a watch's pacer takes over.
	gcFirstRefresh = 30
)

// oneShotAnnotation marks a command that keeps the pace at which lagtop starts, gcOneShot.
const oneShotAnnotation = "one-shot"

// setGCPercent paces the garbage collector, unless the user has.
func setGCPercent(percent int) {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(percent)
	}
}

// pacer serves every cluster that the process watches.
var pacer collector.Pacer

// paceGCAfterRefresh leaves a quarter of the interval for the state to be shown and recorded.
func paceGCAfterRefresh(interval time.Duration) {
	if os.Getenv("GOGC") == "" {
		pacer.AfterRefresh(interval / 4)
	}
}
