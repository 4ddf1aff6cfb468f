package offsetlog

import "time"

// The bytes to spend on the past of the offsets topic: beside lag figures that somebody waits for, in the background, and for its own sake.
const (
	commandBudget = 4 << 20
	monitorBudget = 32 << 20
	eventsBudget  = 256 << 20
)

// lookBackBudget is the same for every command, so that they all come to the same verdict.
const lookBackBudget = 64 << 20

// selectionBudget lets a partition be read back through a whole segment, 100 MB by default, to what compaction has kept.
const selectionBudget = 1 << 30

// commandWait is how long a command's single answer waits for the past.
const commandWait = 2 * time.Second

// ForMonitor is for a source that refreshes on time.
func ForMonitor(since time.Duration) Options {
	return Options{Since: since, Budget: monitorBudget, LookBack: lookBackBudget}
}

// ForCommand is for a source whose first snapshot may be its only one.
func ForCommand(since time.Duration) Options {
	return Options{Since: since, Budget: commandBudget, LookBack: lookBackBudget, Wait: commandWait}
}

// ForSelection is for a command that chooses groups by their roles or by how long they have been idle.
func ForSelection(since, wait time.Duration) Options {
	return Options{Since: since, Budget: commandBudget, LookBack: selectionBudget, AllIdle: true, Wait: wait}
}

// ForEvents is for a source whose first snapshot is to hold the whole timeline.
func ForEvents(since, wait time.Duration) Options {
	return Options{Since: since, Budget: eventsBudget, Wait: wait}
}
