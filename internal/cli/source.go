package cli

import (
	"context"
	"slices"
	"time"

	"lagtop/internal/background/parallel"
	"lagtop/internal/monitor"
	"lagtop/internal/monitor/groupcache"
	"lagtop/kafka/poll"
	"lagtop/kafka/probe"
	"lagtop/model"
	"lagtop/model/selector"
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
	return c.monitorOf(pace, focus, c.groups)
}

// monitorOf returns a monitor that publishes those groups, and knows all that a verdict can rest on.
func (c *cluster) monitorOf(pace pace, focus model.Focus, groups selector.Selector) *monitor.Monitor {
	cache := groupcache.New(c.settings.StateDir)
	cache.SaveFirstState = pace == thorough
	c.onClose(cache.Close)
	options := monitor.Options{Interval: c.settings.Interval, Policy: c.settings.Policy, Mutes: c.mutesAt(pace), Groups: groups, Observe: cache.Observe}
	if pace == live {
		setGCPercent(gcFirstRefresh)
		options.Observe = func(state *monitor.State) {
			paceGCAfterRefresh(options.Interval)
			cache.Observe(state)
		}
	}
	options.Inspector = c.newInspector(pace)
	return monitor.New(c.withRebuilt(c.newSource(pace, cache)), focus, options)
}

// newSource returns a source of whole snapshots: offsets, the first unread records, and the offsets topic.
func (c *cluster) newSource(pace pace, cache *groupcache.Cache) monitor.Source {
	grace := c.grace(pace)
	poller := c.newPoller(grace)
	heads := probe.New(poller.Admin().Pool(), probe.Options{Grace: grace, Thorough: pace == thorough})
	c.onClose(heads.Close)
	annotate := sideBySide(heads.Annotate, cache.Recall)
	if pace == thorough {
		c.onClose(c.warnIfThrottled)
		return c.withOffsetLog(poller, annotate, poller.Admin(), pace, cache)
	}
	offsets := poll.NewNamedFirst(poller, max(c.settings.Interval, minSlowRefresh))
	return annotatedSource{c.withOffsetLog(offsets, annotate, poller.Admin(), pace, cache), c.reportThrottle}
}

// minSlowRefresh keeps a short interval from making an ordinary refresh count as slow.
const minSlowRefresh = 2 * time.Second

// throttleShownFor keeps the report of a throttle from flickering.
const throttleShownFor = 10 * time.Second

// reportThrottle adds a problem while a quota holds back any of the cluster's connections, a pane's too.
// It goes first, where the header shows it, because it explains whatever else is slow.
func (c *cluster) reportThrottle(_ context.Context, snapshot *model.Snapshot, _ model.Focus) {
	if throttle, throttled := c.conn.Throttled(snapshot.Time.Add(-throttleShownFor)); throttled {
		snapshot.Problems = slices.Concat([]model.Problem{{Message: throttle.String()}}, snapshot.Problems)
	}
}

// annotatedSource adds to each snapshot what another reader can learn in time. No failure of that reader fails a refresh.
type annotatedSource struct {
	monitor.Source
	annotate annotator
}

type annotator func(context.Context, *model.Snapshot, model.Focus)

// sideBySide runs two annotators at once. Neither may use what the other writes.
func sideBySide(a, b annotator) annotator {
	return func(ctx context.Context, snapshot *model.Snapshot, focus model.Focus) {
		parallel.Run(func() { a(ctx, snapshot, focus) }, func() { b(ctx, snapshot, focus) })
	}
}

func (s annotatedSource) Read(ctx context.Context, focus model.Focus) (*model.Snapshot, error) {
	snapshot, err := s.Source.Read(ctx, focus)
	if err == nil {
		s.annotate(ctx, snapshot, focus)
	}
	return snapshot, err
}
