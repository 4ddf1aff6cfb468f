package conn

import (
	"context"
	"slices"
	"time"
)

// minHeadStart is how long one address may stay silent before the next is asked as well.
const minHeadStart = 500 * time.Millisecond

// Any puts a question that every broker can answer to the one that answered
// last, then to the bootstrap addresses and the others, without waiting out one
// that hangs. While an answer is arriving no more are asked, since they would
// share a slow link. Calls may overlap, so each builds its own request.
//
// If all fail, the error is that of the address that got furthest.
func Any[R any](ctx context.Context, p *Pool, call func(*Conn) (R, error)) (answer R, _ error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	type attempt struct {
		address string
		answer  R
		took    time.Duration
		err     error
	}
	addresses, headStart := p.candidates()
	attempts := make(chan attempt, len(addresses))
	failure := &Error{Broker: unidentified, Err: errNoAddress}
	var active sharedTime
	next, giveUp := time.NewTimer(0), time.NewTimer(p.timeout)
	defer next.Stop()
	defer giveUp.Stop()
	for started, failed := 0, 0; failed < len(addresses); {
		select {
		case <-next.C:
			if started == len(addresses) {
				continue
			}
			if left := time.Until(active.get().Add(headStart)); left > 0 && failed < started {
				next.Reset(left)
				continue
			}
			go func(a attempt, began time.Time) {
				a.err = p.do(ctx, a.address, &active, func(c *Conn) (err error) {
					a.answer, err = call(c)
					return err
				})
				a.took = time.Since(began)
				attempts <- a
			}(attempt{address: addresses[started]}, time.Now())
			started++
			next.Reset(headStart)
		case <-giveUp.C:
			if left := time.Until(active.get().Add(p.timeout)); left > 0 {
				giveUp.Reset(left)
			} else {
				cancel(silence(p.timeout))
			}
		case a := <-attempts:
			if a.err == nil {
				p.prefer(a.address, a.took)
				return a.answer, nil
			}
			failed++
			if failed == 1 || stepOf(a.err) > stepOf(failure.Err) {
				failure.Address, failure.Err = a.address, a.err
			}
			next.Reset(0)
		}
	}
	if !p.cluster.hasAnswered(p.cluster.settings.Bootstrap...) {
		failure.Advice = p.cluster.settings.Advice
	}
	return answer, failure
}

func (p *Pool) candidates() (addresses []string, headStart time.Duration) {
	advertised, _ := p.cluster.advertised()
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, address := range slices.Concat([]string{p.preferred}, p.cluster.settings.Bootstrap, advertised) {
		if address != "" && !slices.Contains(addresses, address) {
			addresses = append(addresses, address)
		}
	}
	return addresses, min(max(minHeadStart, 3*p.preferredTook), p.timeout/2)
}

func (p *Pool) prefer(address string, took time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.preferred, p.preferredTook = address, took
}

func (p *Pool) preferredAddress() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.preferred
}
