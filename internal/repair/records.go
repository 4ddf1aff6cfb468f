package repair

import (
	"context"
	"slices"
	"time"

	"lagtop/kafka/fetch"
	"lagtop/model"
	"lagtop/model/plan"
)

const (
	// optionalReadTimeout is the longest that a preview waits for what it can do without.
	optionalReadTimeout = 3 * time.Second
	// maxMarkers is the most skipped offsets that are read to see whether they hold any record.
	maxMarkers = 8
	// maxCounted is the most offsets before a skipped record that are read to count the records among them.
	maxCounted = 10_000
)

// describeRecords adds to a plan what only the records can tell. Whatever cannot be read in time stays unknown.
func (r *Repairer) describeRecords(ctx context.Context, p *plan.Plan, knownTimes map[model.TopicPartition]time.Time) {
	ctx, cancel := context.WithTimeout(ctx, optionalReadTimeout)
	defer cancel()
	if p.Mode != plan.Skip {
		r.findOnlyMarkers(ctx, p)
	}
	r.findRecordTimes(ctx, p, knownTimes)
	if p.Mode == plan.Skip && p.Moves[0].Skipped() <= maxCounted {
		m := &p.Moves[0]
		p.Unprocessed = r.countRecords(ctx, []fetch.Range{{TopicPartition: m.TopicPartition, From: m.From().Value, Until: p.Number}})[0]
	}
}

// findOnlyMarkers is for a group that is caught up on a transactional topic, and so rests just before a marker.
func (r *Repairer) findOnlyMarkers(ctx context.Context, p *plan.Plan) {
	var moves []*plan.Move
	var ranges []fetch.Range
	for i := range p.Moves {
		if m := &p.Moves[i]; m.Skipped() > 0 && m.Skipped() <= maxMarkers {
			moves, ranges = append(moves, m), append(ranges, fetch.Range{TopicPartition: m.TopicPartition, From: m.From().Value, Until: m.To().Value})
		}
	}
	for i, count := range r.countRecords(ctx, ranges) {
		moves[i].OnlyMarkers = count == model.Some[int64](0)
	}
}

func (r *Repairer) findRecordTimes(ctx context.Context, p *plan.Plan, known map[model.TopicPartition]time.Time) {
	var moves []*plan.Move
	var ranges []fetch.Range
	for i := range p.Moves {
		m := &p.Moves[i]
		if at, found := known[m.TopicPartition]; found && !m.LeftAlone {
			m.RecordTime = model.Some(at)
		} else if to, known := m.To().Get(); known {
			moves, ranges = append(moves, m), append(ranges, fetch.Range{TopicPartition: m.TopicPartition, From: to, Until: m.Log.End.Value, Expected: 1})
		}
	}
	r.records.Ranges(ctx, ranges, fetch.Limits{}, func(i int, record *model.Record) bool {
		if record.Kind.Skipped() {
			return true
		}
		moves[i].RecordTime = record.Time()
		return false
	})
}

// countRecords counts what a consumer would be handed in each range.
func (r *Repairer) countRecords(ctx context.Context, ranges []fetch.Range) []model.Maybe[int64] {
	counts := slices.Repeat([]model.Maybe[int64]{model.Some[int64](0)}, len(ranges))
	errs := r.records.Ranges(ctx, ranges, fetch.Limits{}, func(i int, record *model.Record) bool {
		switch record.Kind {
		case model.KindData:
			counts[i].Value++
		case model.KindUnreadable:
			counts[i] = model.Maybe[int64]{}
		}
		return counts[i].Known
	})
	for i, err := range errs {
		if err != nil {
			counts[i] = model.Maybe[int64]{}
		}
	}
	return counts
}
