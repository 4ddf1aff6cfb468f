package conn

import (
	"context"
	"errors"
	"os"
	"slices"
	"sync"
	"time"

	"lagtop/internal/background/rescue"
)

// Pool holds one role's connections. Calls to one broker that overlap get a
// connection each, and those are kept for later calls. It is safe for concurrent use.
type Pool struct {
	cluster *Cluster
	timeout time.Duration
	scope   context.Context
	end     context.CancelFunc
	// limit is 0 for none.
	limit int

	mu   sync.Mutex
	idle map[string][]*Conn // by address
	// turns has, by address, an element for each call under way. It is nil without a limit.
	turns map[string]chan struct{}
	// fetchAfter has, by address, the end of the last throttle on a Fetch.
	fetchAfter map[string]*sharedTime
	// preferred is the address that answered Any last, and took that long.
	preferred     string
	preferredTook time.Duration
}

// NewPool returns a pool that the caller must close. hold is how long a broker
// may rightly sit on its requests beyond the timeout, as in a long fetch.
func (c *Cluster) NewPool(hold time.Duration) *Pool {
	scope, end := context.WithCancel(context.Background())
	p := &Pool{cluster: c, timeout: c.settings.Timeout + hold, scope: scope, end: end, idle: map[string][]*Conn{}, fetchAfter: map[string]*sharedTime{}}
	c.addPool(p)
	return p
}

// Cluster is what the pool connects to.
func (p *Pool) Cluster() *Cluster { return p.cluster }

// Close ends the calls under way and closes every connection.
func (p *Pool) Close() {
	p.end()
	p.cluster.removePool(p)
	p.mu.Lock()
	defer p.mu.Unlock()
	for address := range p.idle {
		p.closeIdle(address)
	}
}

// Call is [Pool.Do] for a call with an answer.
func Call[R any](ctx context.Context, p *Pool, broker int32, call func(*Conn) (R, error)) (answer R, _ error) {
	err := p.Do(ctx, broker, func(c *Conn) (err error) {
		answer, err = call(c)
		return err
	})
	return answer, err
}

// Do lends call a connection to a broker that [Pool.SetBrokers] or [Pool.AddBroker] has named.
//
// call returns transport errors only, and leaves Kafka's error codes to its
// caller: any error closes the connection, and comes back as an [*Error]. If a
// kept connection proves to have been closed meanwhile, or its login cannot be renewed, call runs again on a new one.
func (p *Pool) Do(ctx context.Context, broker int32, call func(*Conn) error) error {
	address, known := p.cluster.addressOf(broker)
	if !known {
		return &Error{Broker: broker, Err: errNotAdvertised}
	}
	err := p.do(ctx, address, nil, call)
	if err == nil {
		return nil
	}
	failure := &Error{Broker: broker, Address: address, Err: err}
	if slices.Contains([]Step{StepName, StepTCP}, stepOf(err)) && !p.cluster.hasAnswered(address) {
		failure.Advice = p.cluster.advertisedAdvice(address)
	}
	return failure
}

// do reports the broker's signs of life to active, which may be nil.
func (p *Pool) do(ctx context.Context, address string, active *sharedTime, call func(*Conn) error) error {
	defer rescue.Terminal()
	release, err := p.awaitTurn(ctx, address, active)
	if err != nil {
		return err
	}
	defer release()
	if err := p.cluster.recentRefusal(address); err != nil {
		return err
	}
	backOff := newBackOff(p.timeout)
	for {
		c, kept := p.take(address)
		stopWatching := context.AfterFunc(ctx, c.close)
		err := context.Cause(ctx)
		if err == nil && !kept {
			err = c.open(ctx, p.timeout)
		}
		if err == nil {
			c.socket.call = callState{active: active, lastSent: noRequest}
			err = c.socket.awaitThrottle(false) // before sarama does, which would not tell active
		}
		if err == nil {
			err = call(c)
		}
		if stopWatching() && err == nil {
			p.keep(address, c)
			return nil
		}
		c.close()
		waited, gaveUp := errors.AsType[silence](context.Cause(ctx))
		switch {
		case err == nil:
			return nil
		case gaveUp:
			err = c.progress.silent(time.Duration(waited))
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case p.scope.Err() != nil:
			return p.scope.Err()
		case errors.Is(err, os.ErrDeadlineExceeded):
			err = c.progress.silent(p.timeout)
		case tooManyConnects(err) && backOff.wait(ctx):
			continue
		case kept && refusedLogin(err):
			// The broker may have restarted, perhaps as another release. Or it ended a
			// session that was renewed as another principal, which a new connection may be.
			p.mu.Lock()
			p.closeIdle(address)
			p.mu.Unlock()
			continue
		default:
			explaining, cancel := context.WithTimeout(ctx, p.timeout)
			err = p.cluster.explain(explaining, address, c.progress.step(), err)
			cancel()
		}
		p.cluster.log.Debug("failed", "broker", address, "step", stepOf(err), "error", err)
		return err
	}
}

// take returns an idle connection, or else one that is yet to be opened. It passes over those that are muted
// for a Fetch, because the quota on bytes should not delay other requests; a Fetch waits on any connection.
func (p *Pool) take(address string) (c *Conn, kept bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for i, c := range slices.Backward(p.idle[address]) {
		if !c.socket.mutedForFetch() {
			p.idle[address] = slices.Delete(p.idle[address], i, i+1)
			return c, true
		}
	}
	return p.newConn(address), false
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

// closeIdleExcept keeps only the connections to advertised addresses, and to the bootstrap address in use.
func (p *Pool) closeIdleExcept(advertised map[string]bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !advertised[p.preferred] && !slices.Contains(p.cluster.settings.Bootstrap, p.preferred) {
		p.preferred = ""
	}
	for address := range p.idle {
		if !advertised[address] && address != p.preferred {
			p.closeIdle(address)
		}
	}
}

// closeIdle closes the idle connections to an address. The caller holds p.mu.
func (p *Pool) closeIdle(address string) {
	for _, c := range p.idle[address] {
		c.close()
	}
	delete(p.idle, address)
}
