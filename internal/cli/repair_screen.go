package cli

import (
	"path/filepath"

	"lagtop/tui"
	"lagtop/tui/screen/offsets"
)

// repairKeys gives the screens their way to change a cluster's offsets.
func (a *app) repairKeys(c *cluster) tui.Repair {
	if _, err := c.conn.Writable(); err != nil {
		return tui.Repair{Refusal: err.Error()}
	}
	return tui.Repair{Desk: offsets.New(c.ctx, c.newRepairer(), filepath.Join(c.settings.StateDir, "skipped"))}
}
