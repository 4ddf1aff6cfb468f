package conn

import (
	"context"
	"io"
	"net"
	"os"
	"time"

	"github.com/IBM/sarama"
	"github.com/rcrowley/go-metrics"
	"github.com/twmb/franz-go/pkg/kmsg"

	"lagtop/internal/background/rescue"
)

func init() {
	metrics.UseNilMetrics = true // or sarama keeps 60 KB of histograms for each connection
	sarama.PanicHandler = rescue.Panic
}

// Conn is one open, authenticated connection, lent to one caller at a time by [Pool.Do].
//
// Give a request of sarama's its top version: sarama lowers it to what the
// broker offers, in place, and never raises it.
type Conn struct {
	*sarama.Broker
	config   *sarama.Config
	socket   *socket
	progress progress
	// cancel closes the socket, which ends any call under way.
	cancel context.CancelFunc
}

// newConn returns a connection that is yet to be opened, and that lasts no longer than the pool. The caller holds p.mu.
func (p *Pool) newConn(address string) *Conn {
	if p.fetchAfter[address] == nil {
		p.fetchAfter[address] = new(sharedTime)
	}
	fetchAfter := p.fetchAfter[address]
	life, cancel := context.WithCancel(p.scope)
	conn := &Conn{Broker: sarama.NewBroker(address), cancel: cancel}
	conn.progress.begin(StepTCP)
	conn.config = p.cluster.config(life, func(address string) (net.Conn, error) {
		opened, err := p.cluster.dial(life, address, &conn.progress)
		if err != nil {
			return nil, err
		}
		opened.timeout, opened.fetchAfter = p.timeout, fetchAfter
		conn.socket = opened
		conn.progress.begin(StepSASL)
		return opened, nil
	})
	return conn
}

// open takes every step. It returns when ctx ends or the timeout passes even if sarama, waiting for a KDC, does not.
func (c *Conn) open(ctx context.Context, timeout time.Duration) error {
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, os.ErrDeadlineExceeded)
	defer cancel()
	if err := c.Open(c.config); err != nil {
		return err
	}
	opened := make(chan error, 1)
	go func() {
		connected, err := c.Connected()
		if err == nil && !connected {
			err = io.EOF
		}
		opened <- err
	}()
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case err := <-opened:
		if err == nil {
			c.progress.begin(stepCall)
		}
		return err
	}
}

// Versions is what the broker offers.
func (c *Conn) Versions() Versions { return c.socket.versions }

// MaxVersion is the newest version of a request that the broker takes, or -1 if it takes none.
func (c *Conn) MaxVersion(key kmsg.Key) int16 { return c.socket.versions.Max(key) }

// Ping sends the smallest request that needs a login. A broker that wants SASL answers ApiVersions without one.
func (c *Conn) Ping() error {
	_, err := c.GetMetadata(&sarama.MetadataRequest{Version: 4, Topics: []string{}})
	return err
}

// SendBy makes the rest of the call fail with [ErrDeadline] in place of sending anything at or after the
// deadline, by either the wall or the monotonic clock. It is checked last, after any throttle and renewed login.
func (c *Conn) SendBy(deadline time.Time) { c.socket.call.sendBy = deadline }

// Sent reports whether the last request of this call was of that kind, and may have reached the broker.
func (c *Conn) Sent(key kmsg.Key) bool { return c.socket.call.lastSent == key }

// Request sends a message that sarama lacks, and decodes the answer into response.
// It uses the newest version that both sides know, or at most the request's own
// if that is set, and returns [sarama.ErrUnsupportedVersion] if the broker has none.
//
// The frames share sarama's socket. That is safe because sarama reads only
// while a request of its own is pending, and a Conn has one user.
func (c *Conn) Request(request kmsg.Request, response kmsg.Response) error {
	if c.config.Net.SASL.Enable {
		// sarama renews a session only on the way to a request of its own. The socket answers this one.
		if _, err := c.ApiVersions(&sarama.ApiVersionsRequest{}); err != nil {
			return err
		}
	}
	version := c.socket.versions.Max(kmsg.Key(request.Key()))
	if version < 0 {
		return sarama.ErrUnsupportedVersion
	}
	if limit := request.GetVersion(); limit > 0 {
		version = min(version, limit)
	}
	request.SetVersion(min(version, request.MaxVersion()))
	return c.socket.exchange(request, response, sarama.MaxResponseSize)
}

// close ends any call under way, even one that sarama holds back for a quota, and does not wait for it.
func (c *Conn) close() {
	c.cancel()
	go func() { _ = c.Close() }() // only reports the socket that was just closed
}
