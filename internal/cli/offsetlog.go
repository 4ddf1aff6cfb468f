package cli

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"lagtop/internal/monitor"
	"lagtop/internal/monitor/groupcache"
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

// withOffsetLog adds what the offsets topic and the journal tell to a source's snapshots. prepare gives them their heads and what the cache recalls.
func (c *cluster) withOffsetLog(source monitor.Source, prepare annotator, client *admin.Client, pace pace, cache *groupcache.Cache) monitor.Source {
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
	return annotatedSource{c.newLoggedSource(source, prepare, client, options), cache.Amend}
}

func (c *cluster) newLoggedSource(source monitor.Source, prepare annotator, client *admin.Client, options offsetlog.Options) monitor.Source {
	log := offsetlog.New(client, options)
	c.onClose(log.Close)
	return annotatedSource{loggedSource{source, prepare, log}, changelog.New(c.settings.StateDir, options.Since).Annotate}
}

// loggedSource adds the offsets topic to a source's snapshots, and tells it which groups' commits it need not read again.
type loggedSource struct {
	monitor.Source
	prepare annotator
	log     *offsetlog.Reader
}

func (s loggedSource) Read(ctx context.Context, focus model.Focus) (*model.Snapshot, error) {
	focus.Dormant = s.log.Dormant(focus)
	snapshot, err := s.Source.Read(ctx, focus)
	if err == nil {
		s.log.AnnotateAfter(ctx, snapshot, focus, func() { s.prepare(ctx, snapshot, focus) })
	}
	return snapshot, err
}

// newEventsSource waits for the past of every group in focus. Only findings need the first unread records, and only following gives those.
func (c *cluster) newEventsSource(pace pace, since time.Duration, onThrottle func()) monitor.Source {
	options := offsetlog.ForEvents(since, c.conn.Timeout())
	options.OnThrottle = onThrottle
	poller := c.newPoller(c.grace(pace))
	if pace == thorough {
		return c.newLoggedSource(poller, func(context.Context, *model.Snapshot, model.Focus) {}, poller.Admin(), options)
	}
	heads := probe.New(poller.Admin().Pool(), probe.Options{Grace: c.grace(pace)})
	c.onClose(heads.Close)
	return c.newLoggedSource(poller, heads.Annotate, poller.Admin(), options)
}

// grace is how long a refresh waits for slow brokers, once one has answered.
func (c *cluster) grace(pace pace) time.Duration {
	if pace == thorough {
		return c.conn.Timeout()
	}
	return c.settings.Interval / 4
}
