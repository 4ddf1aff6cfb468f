package cli

import (
	"lagtop/internal/monitor"
	"lagtop/model"
)

// pace says whether a monitor favours being on time or being complete.
type pace int

const (
	// live refreshes on time, and lets what is slow arrive in a later refresh.
	live pace = iota
	// thorough waits, up to the timeout, for everything that a single answer should hold.
	thorough
)

// newMonitor returns a monitor of the cluster. Its connections close with the cluster.
func (c *cluster) newMonitor(pace pace, focus model.Focus) *monitor.Monitor {
	patience := c.settings.Interval / 4
	if pace == thorough {
		patience = c.conn.Timeout()
	}
	return monitor.New(c.newPoller(patience), focus, monitor.Options{Interval: c.settings.Interval})
}
