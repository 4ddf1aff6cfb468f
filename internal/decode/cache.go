package decode

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"lagtop/internal/background/rescue"
	"lagtop/internal/decode/registry"
)

var (
	// ErrPending is the error of a field whose schema is still being fetched.
	ErrPending = errors.New("waiting for the Schema Registry")
	// ErrNotLookedUp is the error of a field whose subject has used up its [failureBudget]. It comes with the last failure.
	ErrNotLookedUp = errors.New("not looked up, after too many failures")
)

const (
	maxEntries  = 10_000
	maxFetching = 4

	// A failed look-up is repeated after one of these.
	retryUnavailable, retryOthers = 5 * time.Second, time.Minute
	// A subject may have maxFailures look-ups fail at once, and then one in each failureInterval.
	maxFailures, failureInterval = 32, retryUnavailable
)

// schemaKey identifies a schema. An id alone does not, in a registry with contexts.
type schemaKey struct {
	id      registry.ID
	subject string
}

// schemaCache fetches each schema once, in the background. A failure is cached while
// it is retried, so a registry that is down costs a stream one timeout, not one a record.
type schemaCache struct {
	ctx    context.Context
	client *registry.Client
	now    func() time.Time

	mu       sync.Mutex
	entries  map[schemaKey]*cacheEntry
	budgets  map[string]failureBudget // by subject
	fetching int
	// timeout is the last fetch's error, if the registry did not answer it.
	timeout error
	// changed is closed, and replaced, when a fetch ends.
	changed chan struct{}
}

type cacheEntry struct {
	schema   *registeredSchema
	err      error
	fetching bool
	retryAt  time.Time
}

// failureBudget bounds the failed look-ups under one subject, since bytes that only look framed can name any number of ids.
type failureBudget struct {
	// fullAt is when the whole budget is back. Each failure puts it off by failureInterval.
	fullAt time.Time
	last   error
}

func (b failureBudget) usedUp(now time.Time) bool {
	return b.fullAt.Sub(now) > (maxFailures-1)*failureInterval
}

func (b failureBudget) after(failure error, now time.Time) failureBudget {
	return failureBudget{fullAt: now.Add(max(0, b.fullAt.Sub(now)) + failureInterval), last: failure}
}

func newSchemaCache(ctx context.Context, client *registry.Client) *schemaCache {
	return &schemaCache{
		ctx: ctx, client: client, now: time.Now,
		entries: map[schemaKey]*cacheEntry{}, budgets: map[string]failureBudget{}, changed: make(chan struct{}),
	}
}

// peek returns [ErrPending] instead of waiting, with a channel that closes when it is worth asking again.
func (c *schemaCache) peek(key schemaKey) (*registeredSchema, <-chan struct{}, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	e := c.entries[key]
	if e != nil && !c.isRetryDue(e) {
		return e.schema, c.changed, e.err
	}
	budget := c.budgets[key.subject]
	usedUp := budget.usedUp(c.now())
	switch {
	case !usedUp && c.fetching < maxFetching:
		e = c.startFetch(key)
	case e != nil:
	case usedUp:
		return nil, c.changed, fmt.Errorf("schema %s: %w for %s; the last: %w", key.id, ErrNotLookedUp, key.subject, budget.last)
	default:
		return nil, c.changed, ErrPending
	}
	return nil, c.changed, e.err
}

func (c *schemaCache) isRetryDue(e *cacheEntry) bool {
	return e.err != nil && !e.fetching && c.now().After(e.retryAt)
}

// await waits for the first answer about a schema, unless the registry is known to time out.
func (c *schemaCache) await(ctx context.Context, key schemaKey) (*registeredSchema, error) {
	for {
		schema, changed, err := c.peek(key)
		if !errors.Is(err, ErrPending) {
			return schema, err
		}
		c.mu.Lock()
		timeout := c.timeout
		c.mu.Unlock()
		if timeout != nil {
			return nil, fmt.Errorf("schema %s: %w", key.id, timeout)
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return nil, ErrPending
		}
	}
}

func (c *schemaCache) startFetch(key schemaKey) *cacheEntry {
	e := c.entries[key]
	if e == nil {
		if len(c.entries) >= maxEntries {
			clear(c.entries)
			clear(c.budgets)
		}
		e = &cacheEntry{err: ErrPending}
		c.entries[key] = e
	}
	e.fetching = true
	c.fetching++
	go c.fetch(key, e)
	return e
}

func (c *schemaCache) fetch(key schemaKey, e *cacheEntry) {
	defer rescue.Terminal()
	source, err := c.client.Schema(c.ctx, key.id, key.subject)
	fetchFailed := err != nil
	var schema *registeredSchema
	if !fetchFailed {
		schema, err = compile(key.id, source)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	now := c.now()
	*e, c.timeout = cacheEntry{schema: schema, retryAt: now.Add(retryOthers)}, nil
	if err != nil {
		e.err = fmt.Errorf("schema %s: %w", key.id, err)
	}
	if fetchFailed {
		c.budgets[key.subject] = c.budgets[key.subject].after(e.err, now)
	}
	if unavailable, ok := errors.AsType[*registry.UnavailableError](err); ok {
		e.retryAt = now.Add(retryUnavailable)
		if unavailable.TimedOut {
			c.timeout = unavailable
		}
	}
	c.fetching--
	close(c.changed)
	c.changed = make(chan struct{})
}
