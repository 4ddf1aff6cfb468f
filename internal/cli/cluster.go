package cli

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"lagtop/internal/config"
	"lagtop/internal/monitor/mutes"
	"lagtop/kafka/admin"
	"lagtop/kafka/conn"
	"lagtop/kafka/poll"
	"lagtop/kafka/rebuild"
	"lagtop/model/selector"
)

// cluster is the scope of everything that belongs to one Kafka cluster. Closing
// it ends its context, its connections and its goroutines.
type cluster struct {
	ctx      context.Context
	settings config.Settings
	conn     *conn.Cluster
	// since is how far back its monitors read the offsets topic.
	since time.Duration
	// wholeTimeline means that a single answer waits for all events since then.
	wholeTimeline bool
	// groups are those that its monitors publish.
	groups selector.Selector
	// rebuild says whose lag its monitors rebuild. The zero value is nobody's.
	rebuild rebuild.Options
	// refresh brings the screens' next refresh forward.
	refresh func()
	// warn, if not nil, writes a line to stderr.
	warn func(string)
	// mutes is made by muteStore.
	mutes *mutes.Store

	mu      sync.Mutex
	closers []func()
}

// open returns the cluster that the command line chose. It connects to nothing yet.
func (a *app) open(cmd *cobra.Command) (*cluster, error) {
	settings, err := a.settings(cmd)
	if err != nil {
		return nil, err
	}
	c := newCluster(cmd.Context(), settings)
	c.warn = a.warn
	return c, nil
}

func newCluster(ctx context.Context, settings config.Settings) *cluster {
	ctx, cancel := context.WithCancel(ctx)
	return &cluster{ctx: ctx, settings: settings, conn: conn.New(settings.Connection), since: defaultSince, refresh: func() {}, closers: []func(){cancel}}
}

// onClose has Close call release, before all that was registered earlier.
func (c *cluster) onClose(release func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.closers = append(c.closers, release)
}

func (c *cluster) Close() {
	c.mu.Lock()
	closers := c.closers
	c.closers = nil
	c.mu.Unlock()
	for _, release := range slices.Backward(closers) {
		release()
	}
}

// newPoller returns a poller that waits that long for a slow broker once another has answered.
func (c *cluster) newPoller(grace time.Duration) *poll.Poller {
	poller := poll.New(c.conn, grace)
	c.onClose(poller.Close)
	return poller
}

// newAdmin returns a client whose connections close with the cluster.
func (c *cluster) newAdmin() *admin.Client {
	pool := c.conn.NewPool(0)
	c.onClose(pool.Close)
	return admin.New(pool)
}

// warnIfThrottled explains why a command was slow, if a quota has held it back.
func (c *cluster) warnIfThrottled() {
	if throttle, throttled := c.conn.Throttled(time.Time{}); throttled && c.warn != nil {
		c.warn(throttle.String())
	}
}
