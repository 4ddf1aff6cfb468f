package member

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"lagtop/internal/background/rescue"
	"lagtop/kafka/admin"
)

// subscription lists the topics that the member wants now, sorted.
func (m *Member) subscription(ctx context.Context) ([]string, error) {
	names, err := m.config.Subscription(ctx)
	if err != nil {
		return nil, err
	}
	names = slices.Clone(names)
	slices.Sort(names)
	return slices.Compact(names), nil
}

// countPartitions has zero for a topic that does not exist. One that we may not
// describe is final: as leader we would give its partitions to nobody.
func (m *Member) countPartitions(ctx context.Context, names []string) (map[string]int, error) {
	counts := map[string]int{}
	if len(names) == 0 {
		return counts, nil
	}
	metadata, err := m.pools.admin.Metadata(ctx, names...)
	if err != nil {
		return nil, err
	}
	for _, topic := range metadata.Topics {
		counts[topic.Name] = len(topic.Leaders)
	}
	for _, name := range names {
		switch err := metadata.Errors[name]; {
		case admin.Denied(err):
			return nil, Final(fmt.Sprintf("the group reads %s, which this user may not describe", name))
		case admin.Missing(err):
			counts[name] = 0
		case err != nil:
			return nil, errors.New("describing " + name + ": " + admin.Explain(err))
		}
	}
	return counts, nil
}

// watchTopics returns a channel that closes when the subscription has changed,
// or one of m.partitionCounts.
func (m *Member) watchTopics(ctx context.Context) <-chan struct{} {
	changed := make(chan struct{})
	subscribed, counts := m.subscribed, m.partitionCounts
	hasChanged := func() bool {
		if now, err := m.subscription(ctx); err == nil && !slices.Equal(now, subscribed) {
			return true
		}
		now, err := m.countPartitions(ctx, slices.Collect(maps.Keys(counts)))
		_, denied := errors.AsType[Final](err)
		return denied || err == nil && !maps.Equal(now, counts)
	}
	go func() {
		defer rescue.Terminal()
		ticker := time.NewTicker(m.config.TopicInterval)
		defer ticker.Stop()
		for {
			select {
			case <-ctx.Done():
				return
			case <-ticker.C:
				if hasChanged() {
					close(changed)
					return
				}
			}
		}
	}()
	return changed
}
