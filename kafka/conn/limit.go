package conn

import (
	"context"
	"time"
)

// Limit allows at most n calls at a time to each broker, and so n connections that are in use. Other
// calls wait their turn, which is no timeout. It must come before the first call, and returns the pool.
func (p *Pool) Limit(n int) *Pool {
	p.limit, p.turns = n, map[string]chan struct{}{}
	return p
}

// awaitTurn returns the function that ends the turn. Waiting counts as activity: the calls ahead have their own timeouts.
func (p *Pool) awaitTurn(ctx context.Context, address string, active *sharedTime) (release func(), _ error) {
	if p.limit == 0 {
		return func() {}, nil
	}
	p.mu.Lock()
	if p.turns[address] == nil {
		p.turns[address] = make(chan struct{}, p.limit)
	}
	turns := p.turns[address]
	p.mu.Unlock()

	ticker := time.NewTicker(min(minHeadStart, p.timeout/2) / 2)
	defer ticker.Stop()
	for {
		select {
		case turns <- struct{}{}:
			return func() { <-turns }, nil
		case now := <-ticker.C:
			active.advance(now)
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
}
