// Package conn opens connections to a cluster's brokers.
//
// A [Cluster] knows how to connect and holds no connection. Each role (polling,
// fetching, writing) takes its own [Pool] from it, so that one never waits
// behind another. Every call takes a context, and cancelling it closes the
// socket. Whatever changes the cluster needs a [Writable], which a read-only
// cluster does not hand out.
package conn

import (
	"context"
	"errors"
	"net"
	"time"

	"github.com/IBM/sarama"
)

// Settings say how to reach a cluster.
type Settings struct {
	Bootstrap []string
	ClientID  string
	// Timeout is the longest that one broker may keep a call waiting.
	Timeout  time.Duration
	ReadOnly bool
}

// Cluster makes connections to one cluster.
type Cluster struct {
	settings Settings
}

// New connects to nothing yet.
func New(settings Settings) *Cluster { return &Cluster{settings: settings} }

// Timeout is the longest that one broker may keep a call waiting.
func (c *Cluster) Timeout() time.Duration { return c.settings.Timeout }

// ErrReadOnly is the refusal of a read-only cluster.
var ErrReadOnly = errors.New("this cluster is read-only, so lagtop joins no group and changes no offset")

// Writable is the permission to join groups, commit and produce.
type Writable struct {
	*Cluster
}

// Writable returns [ErrReadOnly] for a read-only cluster.
func (c *Cluster) Writable() (*Writable, error) {
	if c.settings.ReadOnly {
		return nil, ErrReadOnly
	}
	return &Writable{c}, nil
}

// Client returns the bootstrap addresses and a new configuration for one of
// sarama's own clients, a group member or a producer. Its sockets close when ctx ends.
func (w *Writable) Client(ctx context.Context) (bootstrap []string, config *sarama.Config) {
	return w.settings.Bootstrap, w.config(dialFunc(func(address string) (net.Conn, error) {
		return w.dial(ctx, address)
	}))
}

// config replaces those defaults of sarama's that write, hide errors or hide newer brokers' features.
func (c *Cluster) config(dial dialFunc) *sarama.Config {
	config := sarama.NewConfig()
	config.Version = sarama.MaxVersion
	config.ClientID = c.settings.ClientID
	config.Net.Proxy.Enable = true
	config.Net.Proxy.Dialer = dial
	config.Net.ReadTimeout = c.settings.Timeout
	config.Net.WriteTimeout = c.settings.Timeout
	config.Metadata.AllowAutoTopicCreation = false
	config.Metadata.Full = false
	config.Consumer.Offsets.AutoCommit.Enable = false
	config.Consumer.Return.Errors = true
	return config
}

// dial opens a socket that closes when ctx ends, which is the only way to cancel a call of sarama's.
func (c *Cluster) dial(ctx context.Context, address string) (net.Conn, error) {
	dialer := net.Dialer{Timeout: c.settings.Timeout}
	opened, err := dialer.DialContext(ctx, "tcp", address)
	if err != nil {
		return nil, err
	}
	return socket{opened, context.AfterFunc(ctx, func() { _ = opened.Close() })}, nil
}

type socket struct {
	net.Conn
	stopWatching func() bool
}

func (s socket) Close() error {
	s.stopWatching()
	return s.Conn.Close()
}

type dialFunc func(address string) (net.Conn, error)

func (d dialFunc) Dial(_, address string) (net.Conn, error) { return d(address) }
