package decode

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"sync"
	"time"

	"lagtop/internal/background/rescue"
	"lagtop/internal/decode/avro"
	"lagtop/internal/decode/protobuf"
	"lagtop/internal/decode/registry"
)

// ErrPending is the error of a field whose schema is still on its way.
var ErrPending = errors.New("waiting for the Schema Registry")

// compiled is a schema from the registry.
type compiled struct {
	format Format
	label  string // "schema 7"
	avro   *avro.Schema
	proto  *protobuf.Schema
}

// schemas fetches each schema once, in the background. A failure stands while
// it is retried, so a registry that is down costs a stream one timeout, not one a record.
type schemas struct {
	ctx    context.Context
	client *registry.Client

	mu       sync.Mutex
	entries  map[registry.ID]*entry
	fetching int
	// down is the last fetch's error, if the registry itself was at fault.
	down error
	// changed is closed, and replaced, when a fetch ends.
	changed chan struct{}
}

type entry struct {
	schema   *compiled
	err      error
	fetching bool
	retryAt  time.Time
}

const (
	// Bytes that only look framed can name any number of schemas.
	maxEntries  = 10_000
	maxFetching = 4

	retryUnavailable = 5 * time.Second
	retryOthers      = time.Minute
)

func newSchemas(ctx context.Context, client *registry.Client) *schemas {
	return &schemas{ctx: ctx, client: client, entries: map[registry.ID]*entry{}, changed: make(chan struct{})}
}

// peek returns [ErrPending] instead of waiting, with a channel that closes when it is worth asking again.
func (s *schemas) peek(id registry.ID) (*compiled, <-chan struct{}, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	e := s.entries[id]
	if e == nil {
		if len(s.entries) >= maxEntries {
			clear(s.entries)
		}
		e = &entry{err: ErrPending}
		s.entries[id] = e
	}
	if e.err != nil && !e.fetching && s.fetching < maxFetching && time.Now().After(e.retryAt) {
		e.fetching = true
		s.fetching++
		go s.fetch(id, e)
	}
	return e.schema, s.changed, e.err
}

// await waits for the first answer about a schema, unless the registry is known to be down.
func (s *schemas) await(ctx context.Context, id registry.ID) (*compiled, error) {
	for {
		schema, changed, err := s.peek(id)
		if !errors.Is(err, ErrPending) {
			return schema, err
		}
		s.mu.Lock()
		down := s.down
		s.mu.Unlock()
		if down != nil {
			return nil, fmt.Errorf("schema %s: %w", id, down)
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return nil, ErrPending
		}
	}
}

func (s *schemas) fetch(id registry.ID, e *entry) {
	defer rescue.Terminal()
	source, err := s.client.Schema(s.ctx, id)
	var schema *compiled
	if err == nil {
		schema, err = compile(id, source)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	*e, s.down = entry{schema: schema, retryAt: time.Now().Add(retryOthers)}, nil
	if err != nil {
		e.err = fmt.Errorf("schema %s: %w", id, err)
	}
	if unavailable, ok := errors.AsType[*registry.Unavailable](err); ok {
		e.retryAt = time.Now().Add(retryUnavailable)
		if unavailable.Silent {
			s.down = unavailable
		}
	}
	s.fetching--
	close(s.changed)
	s.changed = make(chan struct{})
}

func compile(id registry.ID, source registry.Schema) (_ *compiled, err error) {
	schema := &compiled{label: "schema " + id.String()}
	switch source.Type {
	case registry.JSON:
		schema.format = JSONSchema
	case registry.Avro:
		var used []string
		for _, reference := range source.References {
			used = append(used, reference.Text)
		}
		schema.format = Avro
		if schema.avro, err = avro.Parse(source.Text, used...); err == nil {
			schema.label += ", " + schema.avro.Name()
		}
	case registry.Protobuf:
		main := "schema-" + id.String() + ".proto"
		files := map[string]string{main: source.Text}
		for _, reference := range source.References {
			files[reference.Name] = reference.Text
		}
		schema.format = Protobuf
		schema.proto, err = protobuf.Compile(main, func(name string) (string, error) {
			if text, listed := files[name]; listed {
				return text, nil
			}
			return "", fs.ErrNotExist
		})
	default:
		err = fmt.Errorf("its type, %s, is unknown", source.Type)
	}
	return schema, err
}
