package cli

import (
	"time"

	"github.com/spf13/cobra"

	"lagtop/internal/monitor"
	"lagtop/internal/repair/changelog"
	"lagtop/kafka/offsetlog"
)

// The bytes to spend on the past of the offsets topic: beside lag figures that somebody waits for, in the background, and for its own sake.
const (
	commandBudget = 4 << 20
	monitorBudget = 32 << 20
	eventsBudget  = 256 << 20
)

// commandWait is how long a command's single answer waits for its named groups' past.
const commandWait = time.Second

const defaultSince = time.Hour

func addSinceFlag(cmd *cobra.Command) *time.Duration {
	return addDurationFlag(cmd, "since", defaultSince, "how far back to read rebalances")
}

// withOffsetLog adds what the offsets topic and the journal tell to a source's snapshots.
func (c *cluster) withOffsetLog(source monitor.Source, pace pace) monitor.Source {
	options := offsetlog.Options{Since: c.since, Budget: monitorBudget}
	if pace == thorough {
		options.Budget, options.Wait = commandBudget, commandWait
	}
	return c.newLoggedSource(source, options)
}

func (c *cluster) newLoggedSource(source monitor.Source, options offsetlog.Options) monitor.Source {
	log := offsetlog.New(c.conn, options)
	c.onClose(log.Close)
	return annotatedSource{annotatedSource{source, log.Annotate}, changelog.New(c.settings.StateDir, options.Since).Annotate}
}

// newEventsSource waits for the past of every group in focus, and does not read the first unread records.
func (c *cluster) newEventsSource(pace pace, since time.Duration, onThrottle func()) monitor.Source {
	options := offsetlog.Options{Since: since, Budget: eventsBudget, Wait: c.conn.Timeout(), All: true, OnThrottle: onThrottle}
	return c.newLoggedSource(c.newPoller(c.grace(pace)), options)
}

// grace is how long a refresh waits for slow brokers, once one has answered.
func (c *cluster) grace(pace pace) time.Duration {
	if pace == thorough {
		return c.conn.Timeout()
	}
	return c.settings.Interval / 4
}
