package feed

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"lagtop/internal/consume"
	"lagtop/kafka/conn"
	"lagtop/model"
	"lagtop/model/consumer"
	"lagtop/model/format"
)

// Bounds are the offsets before which a feed stops. A nil Bounds never stops.
type Bounds struct {
	ends map[model.TopicPartition]int64
	// failed has the partitions whose end could not be found.
	failed map[model.TopicPartition]error
	// Remarks are what the user should know about them.
	Remarks []string
}

// end is zero for a partition that was made after the bounds were found.
func (b *Bounds) end(p model.TopicPartition) model.Maybe[int64] {
	if b == nil {
		return model.Maybe[int64]{}
	}
	return model.Some(b.ends[p])
}

// End is the offset before which a partition is read.
func (b *Bounds) End(p model.TopicPartition) int64 { return b.ends[p] }

// FindBounds finds a place in each partition that options select. None lies beyond what can be read now.
func FindBounds(ctx context.Context, cluster *conn.Cluster, options *consume.Options, until consumer.Start) (*Bounds, error) {
	positions, err := consume.Locate(ctx, cluster, options, until)
	if err != nil {
		return nil, err
	}
	bounds := &Bounds{ends: map[model.TopicPartition]int64{}, failed: map[model.TopicPartition]error{}}
	for _, p := range slices.SortedFunc(maps.Keys(positions), model.TopicPartition.Compare) {
		at := positions[p]
		if at.Err != nil {
			bounds.ends[p], bounds.failed[p] = 0, at.Err
			continue
		}
		limit := options.Settings.Fetch.Limit(at.Log).Value()
		bounds.ends[p] = min(at.Offset, limit)
		if held := at.Log.End.Value() - limit; held > 0 && at.Offset >= limit {
			bounds.Remarks = append(bounds.Remarks, fmt.Sprintf("%s: an open transaction holds back the last %s, so reading stops before it", p, format.Count(held, "offset")))
		}
	}
	return bounds, nil
}
