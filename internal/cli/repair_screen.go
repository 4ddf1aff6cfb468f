package cli

import (
	"context"
	"path/filepath"

	"lagtop/internal/repair/replay"
	"lagtop/tui"
	"lagtop/tui/screen/offsets"
)

// repairKeys gives the screens their way to change a cluster's offsets.
// Closing the cluster drops the changes that are held, and waits for those that were sent.
func (a *app) repairKeys(c *cluster) tui.Repair {
	keys := tui.Repair{Writes: &a.writes}
	scope, dropHeld := context.WithCancel(c.ctx)
	if _, err := c.conn.Writable(); err != nil {
		keys.Refusal = err.Error()
	} else {
		keys.Changes = offsets.New(scope, c.newRepairer(), c.newReplayer(replay.Options{}), &a.writes, filepath.Join(c.settings.StateDir, "skipped"))
	}
	c.onClose(func() {
		dropHeld()
		a.writes.Settle(c.settings.Name, func(title string) { a.warn(title + ": waiting for Kafka's answer") })
	})
	return keys
}

// tellWrites prints the outcomes that no screen has shown, and reports whether any is a failure.
func (a *app) tellWrites() (failed bool) {
	for _, report := range a.writes.Untold() {
		a.warn(report.Title + ": " + report.Summary)
		for _, detail := range report.Details {
			a.warn(detail)
		}
		failed = failed || report.Failed
	}
	return failed
}
