package consume

import (
	"context"
	"fmt"
	"maps"
	"slices"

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

// FindBounds finds a place in each partition that options select. None lies beyond what can be read now.
func FindBounds(ctx context.Context, cluster *conn.Cluster, options *Options, until consumer.Start) (*Bounds, error) {
	s := newScout(cluster)
	defer s.close()
	topics, _, err := s.selected(ctx, options)
	var commits model.Commits
	if err == nil && until.Kind == consumer.AtCommit {
		commits, err = s.commits(ctx, options.Group)
	}
	if err != nil {
		return nil, err
	}
	places, committed := map[model.TopicPartition]place{}, map[model.TopicPartition]model.Maybe[int64]{}
	for i := range topics {
		for _, p := range options.partitionsOf(&topics[i]) {
			places[p], committed[p] = place{Start: until}, offsetAt(commits, p)
		}
	}
	bounds := &Bounds{ends: map[model.TopicPartition]int64{}, failed: map[model.TopicPartition]error{}}
	spots := locator{s.topics, options.Settings}.find(ctx, places, committed)
	for _, p := range slices.SortedFunc(maps.Keys(spots), model.TopicPartition.Compare) {
		at := spots[p]
		limit := options.Settings.Fetch.Limit(at.log).Value
		if bounds.ends[p] = min(at.offset, limit); at.err != nil {
			bounds.ends[p], bounds.failed[p] = 0, at.err
		} else if held := at.log.End.Value - limit; held > 0 && at.offset >= limit {
			bounds.Remarks = append(bounds.Remarks, fmt.Sprintf("%s: an open transaction holds back the last %s, so reading stops before it", p, format.Count(held, "offset")))
		}
	}
	return bounds, context.Cause(ctx)
}

// Selected describes the topics that options name or match. It is an error if a named one cannot be seen.
func Selected(ctx context.Context, cluster *conn.Cluster, options *Options) ([]model.Topic, error) {
	s := newScout(cluster)
	defer s.close()
	topics, refused, err := s.selected(ctx, options)
	for _, name := range options.names() {
		if refused[name] != nil {
			return nil, s.explainTopic(ctx, name, refused[name])
		}
	}
	return topics, err
}
