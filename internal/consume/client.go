package consume

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"lagtop/internal/repair/journal"
	"lagtop/kafka/admin"
	"lagtop/kafka/conn"
	"lagtop/kafka/fetch"
	"lagtop/kafka/member"
	"lagtop/kafka/write"
	"lagtop/model/consumer"
)

// Client is what the sessions of one set of options share: connections, and one watcher of the group and the topics.
type Client struct {
	options Options
	cluster *conn.Cluster
	// writer and members are nil for a read-only cluster, and readOnly says so.
	writer   *write.Writer
	members  *member.Pools
	readOnly error

	// A leader may hold a fetch for fetch.max.wait.ms, so leaders has a pool with a longer timeout than admin's.
	admin, leaders *admin.Client
	reader         *fetch.Reader
	described      describedGroup
	// listed is the watcher's latest listing of the topics, and firstListed closes when it has tried once.
	listed          atomic.Pointer[listing]
	firstListed     chan struct{}
	endFirstListing func()

	loops    []*Loop
	ctx      context.Context
	cancel   context.CancelFunc
	watchers sync.WaitGroup
}

// maxAdminCalls is how many short requests go to one broker at once, however many sessions there are.
const maxAdminCalls = 4

// NewClient connects to nothing yet. The caller must close it.
func NewClient(cluster *conn.Cluster, options Options) *Client {
	if id := options.Settings.ClientID; id != "" {
		cluster = cluster.WithClientID(id)
	}
	c := &Client{
		options: options, cluster: cluster, described: describedGroup{turn: make(chan struct{}, 1)},
		admin: admin.New(cluster.NewPool(0).Limit(maxAdminCalls)), leaders: admin.New(cluster.NewPool(options.Settings.Fetch.MaxWait)),
	}
	c.reader = fetch.NewReader(c.leaders.Pool())
	c.firstListed = make(chan struct{})
	c.endFirstListing = sync.OnceFunc(func() { close(c.firstListed) })
	c.ctx, c.cancel = context.WithCancel(context.Background())
	writable, err := cluster.Writable()
	if err != nil {
		c.readOnly = err
		return c
	}
	c.writer, c.members = write.NewWriter(writable, c.admin), member.NewPools(writable, options.Settings.MaxPollInterval)
	return c
}

// NewSession adds a session, which does nothing until [Client.Start]. The loop is for the output alone.
func (c *Client) NewSession(output Output) (*Session, *Loop) {
	l := newLoop(c, output)
	c.loops = append(c.loops, l)
	return newSession(l), l
}

// Start starts the sessions. Each must be closed, and the client after them.
func (c *Client) Start() {
	for _, l := range c.loops {
		l.start()
	}
	c.watch(c.watchTopics)
	c.watch(c.watchLogs)
	c.watch(c.watchGroup)
}

// Close closes the connections.
func (c *Client) Close() {
	c.cancel()
	c.watchers.Wait()
	c.admin.Pool().Close()
	c.leaders.Pool().Close()
	if c.members != nil {
		c.members.Close()
	}
}

// Timeout is the longest that one broker may keep a request waiting.
func (c *Client) Timeout() time.Duration { return c.cluster.Timeout() }

// Throttled returns a broker's demand to slow down, if one was in force at or after since.
func (c *Client) Throttled(since time.Time) (conn.Throttle, bool) { return c.cluster.Throttled(since) }

// Reader reads records on the sessions' connections.
func (c *Client) Reader() *fetch.Reader { return c.reader }

// CheckJournal finds out whether the journal can be written, without which nothing is committed.
func (c *Client) CheckJournal(ctx context.Context) error {
	j, err := c.openJournal(ctx)
	if err == nil {
		err = j.CheckWritable()
	}
	return journalError(err)
}

func (c *Client) openJournal(ctx context.Context) (*journal.Journal, error) {
	clusterID, err := c.admin.ClusterID(ctx)
	if err != nil {
		return nil, err
	}
	return journal.New(c.options.StateDir, clusterID), nil
}

func (c *Client) newMember(plan consumer.JoinPlan, listener member.Listener) *member.Member {
	settings := &c.options.Settings
	config := member.Config{
		Group: plan.Group, InstanceID: settings.InstanceID, Subscription: c.subscription,
		SessionTimeout: settings.SessionTimeout, HeartbeatInterval: settings.HeartbeatInterval,
		RebalanceTimeout: settings.MaxPollInterval, TopicInterval: c.options.Interval,
	}
	for _, name := range plan.Assignors {
		config.Assignors = append(config.Assignors, member.Assignor(name))
	}
	return member.Join(c.members, config, listener)
}
