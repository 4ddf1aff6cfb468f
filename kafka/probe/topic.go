package probe

import (
	"context"
	"time"

	"lagtop/model"
)

// topic is what is known of a topic on which some group lags.
type topic struct {
	id [16]byte
	// firstRefresh and lastRefresh are those with a lag on it.
	firstRefresh, lastRefresh refresh
	// batchSize fits the last batch that was read from it.
	batchSize fetchSize
	// deniedUntil is the refresh until which its records are not asked for.
	deniedUntil refresh
	retention   model.Retention
	compacted   bool
	describedAt time.Time
}

// topic notes that a group lags on the topic.
func (p *Probe) topic(t *model.Topic) *topic {
	known := p.topics[t.Name]
	if known == nil || known.id != t.ID {
		known = &topic{id: t.ID, firstRefresh: p.refresh}
		p.topics[t.Name] = known
	}
	known.lastRefresh = p.refresh
	return known
}

const (
	// retentionLife is short enough that a user who raises a retention sees the finding go.
	retentionLife      = time.Minute
	maxDescribedTopics = 200
	// anyBroker keys the job that reads settings, which no particular broker gets.
	anyBroker = -1
)

// startConfigs reads, in the background, the settings of the topics for which they are due.
func (p *Probe) startConfigs(now time.Time) {
	if p.configs.Busy(anyBroker) {
		return
	}
	var names []string
	for name, t := range p.topics {
		due := t.lastRefresh == p.refresh && now.Sub(t.describedAt) > retentionLife
		if due && len(names) < maxDescribedTopics {
			names, t.describedAt = append(names, name), now
		}
	}
	if len(names) == 0 {
		return
	}
	p.configs.Start(p.scope, anyBroker, func(ctx context.Context) (struct{}, error) {
		configs, err := p.admin.TopicConfigs(ctx, names...)
		p.mu.Lock()
		defer p.mu.Unlock()
		for name, config := range configs {
			if t := p.topics[name]; t != nil && config.Err == nil {
				t.retention, t.compacted = config.Retention, config.Compacted
			}
		}
		return struct{}{}, err
	})
}
