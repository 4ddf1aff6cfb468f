// Package replay sends records that were set aside, in a file or a topic, back to where they came from.
//
// [Replayer.Preview] reads the copies and gives a plan. [Replayer.Apply] reads them again and
// sends the plan's. A record is known by its origin: topic, partition, offset and time.
//
// Nothing in a record that was sent marks it as one, so the journal is what keeps it from
// being sent twice. Each round of batches is noted there before it leaves, with the producer
// id. A batch that a killed run left unconfirmed is looked for in its log by that id.
package replay

import (
	"context"
	"fmt"

	"lagtop/internal/decode"
	"lagtop/internal/decode/filter"
	"lagtop/internal/repair/journal"
	"lagtop/internal/repair/keepfile"
	"lagtop/kafka/admin"
	"lagtop/kafka/conn"
	"lagtop/kafka/fetch"
	"lagtop/model"
	"lagtop/model/plan"
	"lagtop/model/suggest"
)

// Options are the user's settings that a replay needs.
type Options struct {
	StateDir string
	// Filter, if set, chooses among the records as Formats decodes them. It sees each at its origin, with all of the copy's headers.
	Filter  *filter.Filter
	Formats *decode.Formats
}

// Replayer works on one cluster. It is safe for concurrent use.
type Replayer struct {
	cluster *conn.Cluster
	options Options
	admin   *admin.Client
	reader  *fetch.Reader
}

// New returns a replayer that the caller must close. It connects to nothing yet.
func New(cluster *conn.Cluster, options Options) *Replayer {
	pool := cluster.NewPool(0)
	return &Replayer{cluster: cluster, options: options, admin: admin.New(pool), reader: fetch.NewReader(pool)}
}

// Close ends all requests at once, so it must not come before [Replayer.Apply] has returned.
func (r *Replayer) Close() { r.admin.Pool().Close() }

func (r *Replayer) journal(ctx context.Context) (*journal.Journal, error) {
	id, err := r.admin.ClusterID(ctx)
	return journal.New(r.options.StateDir, id), err
}

// describe is an error for a topic that cannot be seen. It never creates one.
func (r *Replayer) describe(ctx context.Context, name string) (*model.Topic, error) {
	metadata, err := r.admin.Metadata(ctx, name)
	if err != nil {
		return nil, err
	}
	topic := metadata.Topic(name)
	switch err := metadata.Errors[name]; {
	case topic != nil:
		return topic, nil
	case err == nil || admin.Missing(err):
		names, _ := r.admin.TopicNames(ctx) // they are only for the hint
		return nil, fmt.Errorf("topic %q does not exist%s", name, suggest.Hint(name, names))
	default:
		return nil, fmt.Errorf("topic %q: %w", name, err)
	}
}

func partitionsOf(topic *model.Topic) []model.TopicPartition {
	partitions := make([]model.TopicPartition, len(topic.Leaders))
	for i := range partitions {
		partitions[i] = model.TopicPartition{Topic: topic.Name, Partition: int32(i)}
	}
	return partitions
}

// readCopies calls each with the records of the plan's source, until that returns an error. A record lasts only during the call.
// unusable comes with a record whose headers name an origin and cannot be read.
func (r *Replayer) readCopies(ctx context.Context, p *plan.Replay, each func(c *copied, unusable error) error) error {
	if p.From.File != "" {
		return keepfile.Read(p.From.File, func(group string, record *model.Record) error {
			if err := context.Cause(ctx); err != nil {
				return err
			}
			return each(&copied{Record: *record, hasOrigin: true, place: record.ID(), group: group}, nil)
		})
	}
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	ranges, known := make([]fetch.Range, len(p.Source)), conventions()
	for i, source := range p.Source {
		ranges[i] = fetch.Range{TopicPartition: source.TopicPartition, From: source.First, Until: source.Last + 1}
	}
	errs := r.reader.Ranges(ctx, ranges, fetch.Limits{ReadCommitted: true}, func(_ int, record *model.Record) bool {
		switch record.Kind {
		case model.KindUnreadable:
			fail(fmt.Errorf("the batch of %s that ends at %d cannot be read: %s", record.TopicPartition, record.Offset, record.Value))
		case model.KindData:
			c, unusable := fromTopic(record, known)
			if err := each(&c, unusable); err != nil {
				fail(err)
			}
		}
		return ctx.Err() == nil
	})
	for i, err := range errs {
		if err != nil {
			fail(fmt.Errorf("reading %s: %s", ranges[i].TopicPartition, admin.Explain(err)))
		}
	}
	return context.Cause(ctx)
}
