package conn

import (
	"context"
	"errors"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/IBM/sarama"
)

// Pool holds one role's connections. Calls to one broker that overlap get a
// connection each, and those are kept for later calls. It is safe for concurrent use.
type Pool struct {
	cluster *Cluster
	timeout time.Duration
	scope   context.Context
	end     context.CancelFunc

	mu      sync.Mutex
	peers   map[string]*peer // by address
	brokers map[int32]string // addresses, from the latest Metadata answer
	// favourite is the address that answered Any last, and took that long.
	favourite     string
	favouriteTook time.Duration
}

// peer is what a pool keeps about one address.
type peer struct {
	address  string
	idle     []*Conn // guarded by Pool.mu
	versions atomic.Pointer[versionTable]
}

// NewPool returns a pool that the caller must close. hold is how long a broker
// may rightly sit on its requests beyond the timeout, as in a long fetch.
func (c *Cluster) NewPool(hold time.Duration) *Pool {
	scope, end := context.WithCancel(context.Background())
	return &Pool{cluster: c, timeout: c.settings.Timeout + hold, scope: scope, end: end, peers: map[string]*peer{}, brokers: map[int32]string{}}
}

// Close ends the calls under way and closes every connection.
func (p *Pool) Close() {
	p.end()
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, peer := range p.peers {
		peer.forget()
	}
}

// Do lends call a connection to a broker that [Pool.Metadata] or
// [Pool.Coordinator] has named, for at most the timeout.
//
// call returns transport errors only, and leaves Kafka's error codes to its
// caller: any error closes the connection, and comes back as an [*Error]. If a
// kept connection proves to have been closed meanwhile, call runs again on a new one.
func (p *Pool) Do(ctx context.Context, broker int32, call func(*Conn) error) error {
	p.mu.Lock()
	address, known := p.brokers[broker]
	p.mu.Unlock()
	if !known {
		return &Error{Broker: broker, Err: errNotAdvertised}
	}
	if err := p.do(ctx, address, call); err != nil {
		return &Error{Broker: broker, Address: address, Err: err}
	}
	return nil
}

func (p *Pool) do(ctx context.Context, address string, call func(*Conn) error) error {
	ctx, cancel := context.WithTimeoutCause(ctx, p.timeout, silence(p.timeout))
	defer cancel()
	for {
		c, kept := p.take(address)
		stopWatching := context.AfterFunc(ctx, c.cut)
		var err error
		if !kept {
			err = c.open()
		}
		if err == nil {
			err = call(c)
		}
		if stopWatching() && err == nil {
			p.keep(c)
			return nil
		}
		c.close()
		switch {
		case err == nil:
			return nil
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case !kept || !hungUp(err):
			return err
		}
		// The broker may have restarted, perhaps as another release.
		p.mu.Lock()
		c.peer.forget()
		p.mu.Unlock()
	}
}

// take returns an idle connection, or else one that is yet to be opened.
func (p *Pool) take(address string) (c *Conn, kept bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	at := p.peers[address]
	if at == nil {
		at = &peer{address: address}
		p.peers[address] = at
	}
	if last := len(at.idle) - 1; last >= 0 {
		c, at.idle = at.idle[last], at.idle[:last]
		return c, true
	}
	life, cut := context.WithCancel(p.scope)
	c = &Conn{Broker: sarama.NewBroker(address), peer: at, cut: cut}
	c.config = p.cluster.config(func(address string) (socket net.Conn, err error) {
		c.socket, err = p.cluster.dial(life, address)
		return c.socket, err
	})
	c.config.Net.ReadTimeout = p.timeout
	return c, false
}

func (p *Pool) keep(c *Conn) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.scope.Err() != nil {
		c.close()
		return
	}
	c.peer.idle = append(c.peer.idle, c)
}

func (c *Conn) open() error {
	if err := c.Open(c.config); err != nil {
		return err
	}
	connected, err := c.Connected()
	if err == nil && !connected {
		return errors.New("the broker closed the connection")
	}
	return err
}

func (p *peer) forget() {
	for _, c := range p.idle {
		c.close()
	}
	p.idle = nil
	p.versions.Store(nil)
}
