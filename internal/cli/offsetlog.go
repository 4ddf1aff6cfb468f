package cli

import (
	"time"

	"github.com/spf13/cobra"

	"lagtop/internal/monitor"
	"lagtop/kafka/offsetlog"
)

// The bytes to spend on the past of the offsets topic: beside lag figures that somebody waits for, in the background, and for its own sake.
const (
	glanceBudget = 4 << 20
	watchBudget  = 32 << 20
	eventsBudget = 256 << 20
)

// glanceWait is how long a command's single answer waits for its named groups' past.
const glanceWait = time.Second

const defaultSince = time.Hour

func addSinceFlag(cmd *cobra.Command) *time.Duration {
	return addDurationFlag(cmd, "since", defaultSince, "how far back to read rebalances")
}

// withOffsetLog adds what the offsets topic tells to a source's snapshots.
func (c *cluster) withOffsetLog(source monitor.Source, pace pace) monitor.Source {
	options := offsetlog.Options{Since: c.since, Budget: watchBudget}
	if pace == thorough {
		options.Budget, options.Wait = glanceBudget, glanceWait
	}
	return c.newLoggedSource(source, options)
}

func (c *cluster) newLoggedSource(source monitor.Source, options offsetlog.Options) monitor.Source {
	log := offsetlog.New(c.conn, options)
	c.onClose(log.Close)
	return annotatedSource{source, log.Annotate}
}
