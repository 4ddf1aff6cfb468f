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

// describeRecords adds to the plans what only the records can tell. Whatever cannot be read in time stays unknown.
func (p *preview) describeRecords(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, optionalReadTimeout)
	defer cancel()
	if p.common.Mode != plan.Skip {
		p.findOnlyMarkers(ctx)
	}
	p.findRecordTimes(ctx)
	if first := p.drafts[0].plan; first.Mode == plan.Skip && first.Moves[0].Skipped() <= maxCounted {
		m := &first.Moves[0]
		first.Unprocessed = p.countRecords(ctx, []fetch.Range{{TopicPartition: m.TopicPartition, From: m.From().Value(), Until: first.Number}})[0]
	}
}

// sharedRanges are ranges to read, each once, with the moves that want it.
type sharedRanges struct {
	ranges []fetch.Range
	moves  map[fetch.Range][]*plan.Move
}

func (p *preview) rangesOf(wanted func(*draft, *plan.Move) (fetch.Range, bool)) sharedRanges {
	shared := sharedRanges{moves: map[fetch.Range][]*plan.Move{}}
	for _, d := range p.drafts {
		for i := range d.plan.Moves {
			m := &d.plan.Moves[i]
			r, wants := wanted(d, m)
			if !wants {
				continue
			}
			if shared.moves[r] == nil {
				shared.ranges = append(shared.ranges, r)
			}
			shared.moves[r] = append(shared.moves[r], m)
		}
	}
	return shared
}

// findOnlyMarkers is for a group that is caught up on a transactional topic, and so rests just before a marker.
func (p *preview) findOnlyMarkers(ctx context.Context) {
	shared := p.rangesOf(func(_ *draft, m *plan.Move) (fetch.Range, bool) {
		return fetch.Range{TopicPartition: m.TopicPartition, From: m.From().Value(), Until: m.To().Value()}, m.Skipped() > 0 && m.Skipped() <= maxMarkers
	})
	for i, count := range p.countRecords(ctx, shared.ranges) {
		for _, m := range shared.moves[shared.ranges[i]] {
			m.OnlyMarkers = count == model.Some[int64](0)
		}
	}
}

func (p *preview) findRecordTimes(ctx context.Context) {
	shared := p.rangesOf(func(d *draft, m *plan.Move) (fetch.Range, bool) {
		if at, found := d.recordTimes[m.TopicPartition]; found && !m.LeftAlone {
			m.RecordTime = model.Some(at)
			return fetch.Range{}, false
		}
		return fetch.Range{TopicPartition: m.TopicPartition, From: m.To().Value(), Until: m.Log.End.Value(), Expected: 1}, m.To().Known()
	})
	p.records.Ranges(ctx, shared.ranges, fetch.Limits{}, func(i int, record *model.Record) bool {
		if record.Kind.Skipped() {
			return true
		}
		for _, m := range shared.moves[shared.ranges[i]] {
			m.RecordTime = record.Time()
		}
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
