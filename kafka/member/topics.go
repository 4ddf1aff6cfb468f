package member

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"lagtop/internal/background/rescue"
	"lagtop/kafka/fetch"
)

// subscription lists the topics that the member wants now, sorted.
func (m *Member) subscription(ctx context.Context) ([]string, error) {
	names := slices.Clone(m.config.Topics)
	if m.config.Include != nil {
		topics, _, err := m.topics.Topics(ctx)
		if err != nil {
			return nil, err
		}
		for _, topic := range topics {
			if !topic.Internal && m.config.Include.MatchString(topic.Name) {
				names = append(names, topic.Name)
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names), nil
}

// partitionCounts has zero for a topic that does not exist. One that we may not
// describe is final: as leader we would give its partitions to nobody.
func (m *Member) partitionCounts(ctx context.Context, names []string) (map[string]int, error) {
	counts := map[string]int{}
	if len(names) == 0 {
		return counts, nil
	}
	topics, refused, err := m.topics.Topics(ctx, names...)
	if err != nil {
		return nil, err
	}
	for _, topic := range topics {
		counts[topic.Name] = len(topic.Leaders)
	}
	for _, name := range names {
		switch err := refused[name]; {
		case fetch.Denied(err):
			return nil, Final(fmt.Sprintf("the group reads %s, which this user may not describe", name))
		case fetch.Missing(err):
			counts[name] = 0
		case err != nil:
			return nil, errors.New("describing " + name + ": " + fetch.Explain(err))
		}
	}
	return counts, nil
}

// watchTopics returns a channel that closes when the subscription has changed,
// or a partition count that this member shared out as leader.
func (m *Member) watchTopics(ctx context.Context) <-chan struct{} {
	changed := make(chan struct{})
	subscribed, planned := m.subscribed, m.planned
	stale := func() bool {
		if now, err := m.subscription(ctx); err == nil && !slices.Equal(now, subscribed) {
			return true
		}
		now, err := m.partitionCounts(ctx, slices.Collect(maps.Keys(planned)))
		_, denied := errors.AsType[Final](err)
		return denied || err == nil && !maps.Equal(now, planned)
	}
	go func() {
		defer rescue.Terminal()
		look := time.NewTicker(m.config.TopicInterval)
		defer look.Stop()
		for {
			select {
			case <-ctx.Done():
				return
			case <-look.C:
				if stale() {
					close(changed)
					return
				}
			}
		}
	}()
	return changed
}
