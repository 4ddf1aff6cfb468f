package repair

import (
	"context"
	"time"

	"golang.org/x/sync/errgroup"

	"lagtop/internal/background/rescue"
	"lagtop/kafka/fetch"
	"lagtop/model"
	"lagtop/model/plan"
)

const (
	// illustrating is the longest that a preview waits for what it can do without.
	illustrating = 3 * time.Second
	// parallelLooks is how many partitions are read at once.
	parallelLooks = 8
	// firstBatch is a fetch size that brings little more than the one batch that a broker always sends.
	firstBatch = 4 << 10
	countBatch = 256 << 10
	// markerRun is the most skipped offsets that are read to see whether they hold any record.
	markerRun = 8
	// countedOneByOne is the most offsets before a skipped record that are read to count the records among them.
	countedOneByOne = 10_000
)

// illustrate adds what only the records can tell. Whatever cannot be read in time stays unknown.
func (r *Repairer) illustrate(ctx context.Context, p *plan.Plan, known map[model.TopicPartition]time.Time) {
	ctx, cancel := context.WithTimeout(ctx, illustrating)
	defer cancel()
	var looks errgroup.Group
	looks.SetLimit(parallelLooks)
	for i := range p.Moves {
		m := &p.Moves[i]
		if skipped := m.Skipped(); p.Mode != plan.Skip && skipped > 0 && skipped <= markerRun {
			// A group that is caught up on a transactional topic rests just before a marker.
			looks.Go(func() error {
				defer rescue.Terminal()
				m.OnlyMarkers = r.count(ctx, fetch.Want{TopicPartition: m.TopicPartition, Offset: m.From().Value}, m.To().Value) == model.Some[int64](0)
				return nil
			})
		}
		if at, found := known[m.TopicPartition]; found && !m.Held {
			m.RecordTime = model.Some(at)
		} else if to := m.To(); to.Known && ctx.Err() == nil {
			looks.Go(func() error {
				defer rescue.Terminal()
				m.RecordTime = r.timeAt(ctx, fetch.Want{TopicPartition: m.TopicPartition, Offset: to.Value}, m.Log.End.Value)
				return nil
			})
		}
	}
	_ = looks.Wait() // none fails
	if p.Mode == plan.Skip && p.Moves[0].Skipped() <= countedOneByOne {
		m := &p.Moves[0]
		p.Unprocessed = r.count(ctx, fetch.Want{TopicPartition: m.TopicPartition, Offset: m.From().Value}, p.Number)
	}
}

func (r *Repairer) timeAt(ctx context.Context, want fetch.Want, end int64) model.Maybe[time.Time] {
	for record, err := range r.records.Range(ctx, want, end, fetch.Limits{MaxBytes: firstBatch, PartitionBytes: firstBatch}) {
		if err == nil && !record.Kind.Skipped() {
			return record.Time()
		}
	}
	return model.Maybe[time.Time]{}
}

func (r *Repairer) count(ctx context.Context, want fetch.Want, until int64) model.Maybe[int64] {
	var records int64
	for record, err := range r.records.Range(ctx, want, until, fetch.Limits{MaxBytes: countBatch, PartitionBytes: countBatch}) {
		if err != nil || record.Kind == model.KindUnreadable {
			return model.Maybe[int64]{}
		}
		if record.Kind == model.KindData {
			records++
		}
	}
	return model.Some(records)
}
