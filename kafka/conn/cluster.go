// Package conn opens connections to a cluster's brokers.
//
// A [Cluster] knows how to connect and holds no connection. Each role (polling,
// fetching, writing) takes its own [Pool] from it, so that one never waits
// behind another. Every call takes a context, and cancelling it closes the
// socket. Whatever changes the cluster needs a [Writable], which a read-only
// cluster does not hand out.
//
// The timeout is for silence. An answer that keeps arriving takes as long as it
// needs, and the wait that a broker asks for with throttle_time_ms is kept and
// not counted; [Cluster.Throttled] tells of it.
//
// Opening a connection takes the steps of [Step] in order. All but SASL happen
// in our own dialer, so sarama's clients get the same tunnel and TLS as a pool.
// A step that fails becomes a [Fault], which names the likely cause and never a secret.
package conn

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"net/url"
	"time"

	"github.com/IBM/sarama"
)

// Settings say how to reach a cluster.
type Settings struct {
	Bootstrap []string
	ClientID  string
	// Timeout is the longest that one broker may stay silent during a call.
	Timeout  time.Duration
	ReadOnly bool

	TLS   *TLS  // nil for plaintext
	Login Login // nil for no SASL
	// Proxy is a SOCKS5 server, which also resolves the brokers' names; nil for none.
	Proxy      *url.URL
	AddressMap AddressMap
	// Release, if not nil, caps the request versions that brokers offer.
	Release *Release

	// Advice follows the error when no bootstrap address has ever answered.
	Advice string
	// Log takes a line for each connection and request; nil for none.
	Log *slog.Logger
}

// Cluster makes connections to one cluster.
type Cluster struct {
	settings Settings
	log      *slog.Logger
	*shared
}

// New connects to nothing yet.
func New(settings Settings) *Cluster {
	c := &Cluster{settings: settings, log: settings.Log, shared: newShared()}
	if c.log == nil {
		c.log = slog.New(slog.DiscardHandler)
	}
	return c
}

// Timeout is the longest that one broker may stay silent during a call.
func (c *Cluster) Timeout() time.Duration { return c.settings.Timeout }

// ClientID is the name that brokers know these connections by.
func (c *Cluster) ClientID() string { return c.settings.ClientID }

// WithClientID returns the same cluster, for connections under another name.
func (c *Cluster) WithClientID(id string) *Cluster {
	renamed := *c
	renamed.settings.ClientID = id
	return &renamed
}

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
	return w.settings.Bootstrap, w.config(ctx, func(address string) (net.Conn, error) {
		opened, err := w.dial(ctx, address, new(progress))
		if err != nil {
			return nil, err
		}
		return opened, nil
	})
}

// config replaces those defaults of sarama's that write, hide errors or hide newer brokers' features.
func (c *Cluster) config(ctx context.Context, dial dialFunc) *sarama.Config {
	config := sarama.NewConfig()
	config.Version = sarama.MaxVersion
	config.ClientID = c.settings.ClientID
	config.Net.Proxy.Enable = true
	config.Net.Proxy.Dialer = dial
	config.Metadata.AllowAutoTopicCreation = false
	config.Metadata.Full = false
	config.Consumer.Offsets.AutoCommit.Enable = false
	config.Consumer.Return.Errors = true
	if login := c.settings.Login; login != nil {
		config.Net.SASL.Enable = true
		config.Net.SASL.Mechanism = sarama.SASLMechanism(login.Mechanism())
		login.configure(ctx, c, config)
	}
	return config
}

type dialFunc func(address string) (net.Conn, error)

func (d dialFunc) Dial(_, address string) (net.Conn, error) { return d(address) }
