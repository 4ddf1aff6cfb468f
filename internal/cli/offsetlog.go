package cli

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"lagtop/internal/monitor"
	"lagtop/internal/repair/changelog"
	"lagtop/kafka/admin"
	"lagtop/kafka/offsetlog"
	"lagtop/kafka/probe"
	"lagtop/model"
)

const defaultSince = time.Hour

func addSinceFlag(cmd *cobra.Command) *time.Duration {
	return addDurationFlag(cmd, "since", defaultSince, "how far back to read rebalances and lag")
}

// offsetLogOptions say how much of the offsets topic a monitor of that pace reads.
func (c *cluster) offsetLogOptions(pace pace) offsetlog.Options {
	options := offsetlog.ForMonitor(c.since)
	options.OnPast = func() { c.refresh() }
	switch {
	case pace == thorough && c.groups.NeedsPast():
		options = offsetlog.ForSelection(c.since, c.conn.Timeout())
	case pace == thorough:
		options = offsetlog.ForCommand(c.since)
	}
	if c.wholeTimeline {
		events := offsetlog.ForEvents(c.since, c.conn.Timeout())
		options.Budget, options.Wait = events.Budget, events.Wait
	}
	return options
}

func (c *cluster) newOffsetLog(client *admin.Client, options offsetlog.Options) *offsetlog.Reader {
	log := offsetlog.New(client, options)
	c.onClose(log.Close)
	return log
}

// withOffsetLog adds what the offsets topic and the journal tell of the time since to a source's snapshots.
func (c *cluster) withOffsetLog(source monitor.Source, log *offsetlog.Reader, since time.Duration) monitor.Source {
	return annotatedSource{loggedSource{source, log}, changelog.New(c.settings.StateDir, since).Annotate}
}

// loggedSource adds the offsets topic to a source's snapshots, and tells it which groups' commits it need not read again.
type loggedSource struct {
	monitor.Source
	log *offsetlog.Reader
}

func (s loggedSource) Read(ctx context.Context, focus model.Focus) (*model.Snapshot, error) {
	focus.Dormant = s.log.Dormant(focus)
	snapshot, err := s.Source.Read(ctx, focus)
	if err == nil {
		s.log.Annotate(ctx, snapshot, focus)
	}
	return snapshot, err
}

// newEventsSource waits for the past of every group in focus. Only findings need the first unread records, and only following gives those.
func (c *cluster) newEventsSource(pace pace, since time.Duration, onThrottle func()) monitor.Source {
	options := offsetlog.ForEvents(since, c.conn.Timeout())
	options.OnThrottle = onThrottle
	poller := c.newPoller(c.grace(pace))
	log := c.newOffsetLog(poller.Admin(), options)
	if poller.OnCommits = log.Begin; pace == thorough {
		return c.withOffsetLog(poller, log, since)
	}
	heads := probe.New(poller.Admin().Pool(), probe.Options{Grace: c.grace(pace)})
	c.onClose(heads.Close)
	return c.withOffsetLog(annotatedSource{poller, heads.Annotate}, log, since)
}

// grace is how long a refresh waits for slow brokers, once one has answered.
func (c *cluster) grace(pace pace) time.Duration {
	if pace == thorough {
		return c.conn.Timeout()
	}
	return c.settings.Interval / 4
}
