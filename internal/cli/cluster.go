package cli

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"lagtop/internal/config"
	"lagtop/kafka/conn"
	"lagtop/kafka/poll"
)

// cluster is the scope of everything that belongs to one Kafka cluster. Closing
// it ends its context, its connections and its goroutines.
type cluster struct {
	ctx      context.Context
	settings config.Settings
	conn     *conn.Cluster
	// since is how far back its monitors read the offsets topic.
	since time.Duration

	mu      sync.Mutex
	closers []func()
}

// open returns the cluster that the command line chose. It connects to nothing yet.
func (a *app) open(cmd *cobra.Command) (*cluster, error) {
	settings, err := a.settings(cmd)
	if err != nil {
		return nil, err
	}
	return newCluster(cmd.Context(), settings), nil
}

func newCluster(ctx context.Context, settings config.Settings) *cluster {
	ctx, cancel := context.WithCancel(ctx)
	return &cluster{ctx: ctx, settings: settings, conn: conn.New(settings.Connection), since: defaultSince, closers: []func(){cancel}}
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
func (c *cluster) newPoller(patience time.Duration) *poll.Poller {
	poller := poll.New(c.conn, patience)
	c.onClose(poller.Close)
	return poller
}
