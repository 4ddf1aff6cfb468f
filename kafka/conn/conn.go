package conn

import (
	"context"
	"io"
	"net"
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
	// cut closes the socket, which ends any call under way.
	cut context.CancelFunc
}

// newConn returns a connection that is yet to be opened, and that lasts no longer than scope.
func (c *Cluster) newConn(scope context.Context, address string, readTimeout time.Duration) *Conn {
	life, cut := context.WithCancel(scope)
	conn := &Conn{Broker: sarama.NewBroker(address), cut: cut}
	conn.progress.begin(StepTCP)
	conn.config = c.config(life, func(address string) (_ net.Conn, err error) {
		if conn.socket, err = c.dial(life, address, &conn.progress); err != nil {
			return nil, err
		}
		conn.progress.begin(StepSASL)
		return conn.socket, nil
	})
	conn.config.Net.ReadTimeout = readTimeout
	return conn
}

// open takes every step. It returns when ctx ends even if sarama, waiting for a KDC, does not.
func (c *Conn) open(ctx context.Context) error {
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
		return ctx.Err()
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
	if err := c.socket.SetDeadline(time.Now().Add(c.config.Net.ReadTimeout)); err != nil {
		return err
	}
	return c.socket.exchange(request, response, sarama.MaxResponseSize)
}

// close ends any call under way, even one that sarama holds back for a quota, and does not wait for it.
func (c *Conn) close() {
	c.cut()
	go func() { _ = c.Close() }() // only reports the socket that was just cut
}
