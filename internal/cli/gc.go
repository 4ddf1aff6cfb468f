package cli

import (
	"os"
	"runtime/debug"
	"runtime/metrics"
)

// These are the percentages by which the heap may grow between collections.
const (
	gcDefault = 100
	// gcOneShot spares a command most collections, which would find nearly everything in use.
	gcOneShot = 800
	// A watch shares its host. Collecting a small heap often costs little, and a large one is given more room.
	gcSmallWatch, gcLargeWatch = 20, 40
)

// oneShotAnnotation marks a command that keeps the pace at which lagtop starts, gcOneShot.
const oneShotAnnotation = "one-shot"

// setGCPercent paces the garbage collector, unless the user has.
func setGCPercent(percent int) {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(percent)
	}
}

// paceGCForWatch allows a percent for each megabyte in use, within the two limits.
func paceGCForWatch() {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	setGCPercent(min(max(int(live[0].Value.Uint64()>>20), gcSmallWatch), gcLargeWatch))
}
