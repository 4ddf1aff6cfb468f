package conn

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/IBM/sarama"
)

// Metadata describes the named topics, or all if none is named, and teaches the
// pool the brokers' addresses. It never creates a topic.
func (p *Pool) Metadata(ctx context.Context, topics ...string) (*sarama.MetadataResponse, error) {
	answer, err := Any(ctx, p, func(c *Conn) (*sarama.MetadataResponse, error) {
		request := sarama.NewMetadataRequest(sarama.MaxVersion, topics)
		request.AllowAutoTopicCreation = false
		return c.GetMetadata(request)
	})
	if err != nil {
		return nil, err
	}
	brokers := make(map[int32]string, len(answer.Brokers))
	for _, broker := range answer.Brokers {
		brokers[broker.ID()] = broker.Addr()
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.brokers = brokers
	return answer, nil
}

// Coordinator finds a group's coordinator. Kafka's refusal is a wrapped [sarama.KError].
// On a cluster that has never had a group, asking makes Kafka create its offsets topic.
func (p *Pool) Coordinator(ctx context.Context, group string) (int32, error) {
	answer, err := Any(ctx, p, func(c *Conn) (*sarama.FindCoordinatorResponse, error) {
		return c.FindCoordinator(&sarama.FindCoordinatorRequest{Version: 2, CoordinatorKey: group})
	})
	if err != nil {
		return 0, err
	}
	if answer.Err != sarama.ErrNoError {
		return 0, fmt.Errorf("finding the coordinator of %q: %w", group, answer.Err)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.brokers[answer.Coordinator.ID()] = answer.Coordinator.Addr()
	return answer.Coordinator.ID(), nil
}

// leastHeadStart is how long one address has to answer before the next is asked as well.
const leastHeadStart = 500 * time.Millisecond

// Any puts a question that every broker can answer to the one that answered
// last, then to the others and to the bootstrap addresses, without waiting out
// one that hangs. Calls may overlap, so each builds its own request.
//
// If all fail, the error is that of the address that got furthest.
func Any[R any](ctx context.Context, p *Pool, call func(*Conn) (R, error)) (answer R, _ error) {
	ctx, cancel := context.WithTimeoutCause(ctx, p.timeout, silence(p.timeout))
	defer cancel()
	type attempt struct {
		address string
		answer  R
		took    time.Duration
		err     error
	}
	addresses, headStart := p.candidates()
	attempts := make(chan attempt, len(addresses))
	failure := &Error{Broker: unidentified, Err: errNoAddress}
	next := time.NewTimer(0)
	defer next.Stop()
	for started, failed := 0, 0; failed < len(addresses); {
		select {
		case <-next.C:
			if started == len(addresses) {
				continue
			}
			go func(a attempt, began time.Time) {
				a.err = p.do(ctx, a.address, func(c *Conn) (err error) {
					a.answer, err = call(c)
					return err
				})
				a.took = time.Since(began)
				attempts <- a
			}(attempt{address: addresses[started]}, time.Now())
			started++
			next.Reset(headStart)
		case a := <-attempts:
			if a.err == nil {
				p.mu.Lock()
				p.favourite, p.favouriteTook = a.address, a.took
				p.mu.Unlock()
				return a.answer, nil
			}
			if failed++; failed == 1 || stepOf(a.err) > stepOf(failure.Err) {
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
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, address := range slices.Concat([]string{p.favourite}, p.cluster.settings.Bootstrap, slices.Sorted(maps.Values(p.brokers))) {
		if address != "" && !slices.Contains(addresses, address) {
			addresses = append(addresses, address)
		}
	}
	return addresses, min(max(leastHeadStart, 3*p.favouriteTook), p.timeout/2)
}
