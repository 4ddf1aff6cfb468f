package conn

import (
	"context"
	"errors"
	"os"
	"slices"
	"sync"
	"time"

	"lagtop/internal/background/rescue"
	"lagtop/model"
)

// Pool holds one role's connections. Calls to one broker that overlap get a
// connection each, and those are kept for later calls. It is safe for concurrent use.
type Pool struct {
	cluster *Cluster
	timeout time.Duration
	scope   context.Context
	end     context.CancelFunc

	mu      sync.Mutex
	idle    map[string][]*Conn // by address
	brokers map[int32]string   // addresses, from the latest Metadata answer
	// favourite is the address that answered Any last, and took that long.
	favourite     string
	favouriteTook time.Duration
}

// NewPool returns a pool that the caller must close. hold is how long a broker
// may rightly sit on its requests beyond the timeout, as in a long fetch.
func (c *Cluster) NewPool(hold time.Duration) *Pool {
	scope, end := context.WithCancel(context.Background())
	return &Pool{cluster: c, timeout: c.settings.Timeout + hold, scope: scope, end: end, idle: map[string][]*Conn{}, brokers: map[int32]string{}}
}

// Close ends the calls under way and closes every connection.
func (p *Pool) Close() {
	p.end()
	p.mu.Lock()
	defer p.mu.Unlock()
	for address := range p.idle {
		p.forget(address)
	}
}

// Cluster is what the pool connects to.
func (p *Pool) Cluster() *Cluster { return p.cluster }

// SetBrokers replaces the brokers that the pool knows, and closes the idle connections to those that have left.
func (p *Pool) SetBrokers(brokers []model.Broker) {
	addresses := make(map[int32]string, len(brokers))
	for _, broker := range brokers {
		addresses[broker.ID] = broker.Address
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.brokers = addresses
}

// AddBroker tells the pool of one broker.
func (p *Pool) AddBroker(broker model.Broker) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.brokers[broker.ID] = broker.Address
}

// Call is [Pool.Do] for a call with an answer.
func Call[R any](ctx context.Context, p *Pool, broker int32, call func(*Conn) (R, error)) (answer R, _ error) {
	err := p.Do(ctx, broker, func(c *Conn) (err error) {
		answer, err = call(c)
		return err
	})
	return answer, err
}

// Do lends call a connection to a broker that the pool knows, for at most the timeout.
//
// call returns transport errors only, and leaves Kafka's error codes to its
// caller: any error closes the connection, and comes back as an [*Error]. If a
// kept connection proves to have been closed meanwhile, call runs again on a new one.
func (p *Pool) Do(ctx context.Context, broker int32, call func(*Conn) error) error {
	p.mu.Lock()
	address, known := p.brokers[broker]
	namedBy, brokers := p.favourite, len(p.brokers)
	p.mu.Unlock()
	if !known {
		return &Error{Broker: broker, Err: errNotAdvertised}
	}
	err := p.do(ctx, address, call)
	if err == nil {
		return nil
	}
	failure := &Error{Broker: broker, Address: address, Err: err}
	if slices.Contains([]Step{StepName, StepTCP}, stepOf(err)) && !p.cluster.hasAnswered(address) {
		failure.Advice = p.cluster.advertisedAdvice(address, namedBy, brokers)
	}
	return failure
}

func (p *Pool) do(ctx context.Context, address string, call func(*Conn) error) error {
	defer rescue.Terminal()
	if err := p.cluster.recentRefusal(address); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, p.timeout, silence(p.timeout))
	defer cancel()
	for {
		c, kept := p.take(address)
		stopWatching := context.AfterFunc(ctx, c.close)
		var err error
		if !kept {
			err = c.open(ctx)
		}
		if err == nil {
			err = call(c)
		}
		if stopWatching() && err == nil {
			p.keep(address, c)
			return nil
		}
		c.close()
		waited, timedOut := errors.AsType[silence](context.Cause(ctx))
		switch {
		case err == nil:
			return nil
		case timedOut:
			err = c.progress.silent(time.Duration(waited))
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case p.scope.Err() != nil:
			return p.scope.Err()
		case errors.Is(err, os.ErrDeadlineExceeded):
			err = c.progress.silent(p.timeout)
		case kept && hungUp(err):
			// The broker may have restarted, perhaps as another release.
			p.mu.Lock()
			p.forget(address)
			p.mu.Unlock()
			continue
		default:
			err = p.cluster.explain(ctx, address, c.progress.step(), err)
		}
		p.cluster.log.Debug("failed", "broker", address, "step", stepOf(err), "error", err)
		return err
	}
}

// take returns an idle connection, or else one that is yet to be opened.
func (p *Pool) take(address string) (c *Conn, kept bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	idle := p.idle[address]
	if last := len(idle) - 1; last >= 0 {
		p.idle[address] = idle[:last]
		return idle[last], true
	}
	return p.cluster.newConn(p.scope, address, p.timeout), false
}

func (p *Pool) keep(address string, c *Conn) {
	p.cluster.noteAnswer(address)
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.scope.Err() != nil {
		c.close()
		return
	}
	p.idle[address] = append(p.idle[address], c)
}

// forget closes the idle connections to an address. The caller holds p.mu.
func (p *Pool) forget(address string) {
	for _, c := range p.idle[address] {
		c.close()
	}
	delete(p.idle, address)
}
