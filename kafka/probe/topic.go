package probe

import (
	"strconv"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"lagtop/internal/background/rescue"
	"lagtop/kafka/conn"
	"lagtop/model"
)

// topic is what is known of a topic on which some group lags.
type topic struct {
	id   [16]byte
	used int
	// deniedUntil is the refresh until which its records are not asked for.
	deniedUntil int
	retention   model.Retention
	describedAt time.Time
}

func (p *Probe) topic(t *model.Topic) *topic {
	known := p.topics[t.Name]
	if known == nil || known.id != t.ID {
		known = &topic{id: t.ID}
		p.topics[t.Name] = known
	}
	return known
}

const (
	// retentionLife is short enough that a user who raises a retention sees the finding go.
	retentionLife = time.Minute
	mostDescribed = 200
)

// askRetention describes, in the background, the topics whose settings are due.
func (p *Probe) askRetention(s *model.Snapshot) []<-chan struct{} {
	if p.describing {
		return nil
	}
	var names []string
	for name, t := range p.topics {
		if t.used == p.refresh && s.Time.Sub(t.describedAt) > retentionLife && len(names) < mostDescribed {
			names, t.describedAt = append(names, name), s.Time
		}
	}
	if len(names) == 0 {
		return nil
	}
	p.describing = true
	done := make(chan struct{})
	p.running.Go(func() {
		defer rescue.Terminal()
		defer close(done)
		response, err := conn.Any(p.scope, p.pool, func(c *conn.Conn) (*kmsg.DescribeConfigsResponse, error) {
			response := kmsg.NewPtrDescribeConfigsResponse()
			return response, c.Request(retentionRequest(names), response)
		})
		p.mu.Lock()
		defer p.mu.Unlock()
		p.describing = false
		if err != nil {
			return
		}
		for _, resource := range response.Resources {
			if t := p.topics[resource.ResourceName]; t != nil && resource.ErrorCode == 0 {
				t.retention = retentionOf(resource.Configs)
			}
		}
	})
	if p.options.Thorough && p.refresh == 1 {
		return []<-chan struct{}{done}
	}
	return nil
}

func retentionRequest(topics []string) *kmsg.DescribeConfigsRequest {
	request := kmsg.NewPtrDescribeConfigsRequest()
	for _, name := range topics {
		request.Resources = append(request.Resources, kmsg.DescribeConfigsRequestResource{
			ResourceType: kmsg.ConfigResourceTypeTopic, ResourceName: name,
			ConfigNames: []string{"cleanup.policy", "retention.ms", "retention.bytes"},
		})
	}
	return request
}

func retentionOf(configs []kmsg.DescribeConfigsResponseResourceConfig) model.Retention {
	const forever = 100 * 365 * 24 * time.Hour
	var retention model.Retention
	for _, config := range configs {
		if config.Value == nil {
			continue
		}
		limit, _ := strconv.ParseInt(*config.Value, 10, 64) // -1 is no limit, and so is anything else
		switch {
		case config.Name == "cleanup.policy" && !strings.Contains(*config.Value, "delete"):
			return model.Retention{}
		case config.Name == "retention.ms" && limit > 0 && limit < forever.Milliseconds():
			retention.Time = time.Duration(limit) * time.Millisecond
		case config.Name == "retention.bytes" && limit > 0:
			retention.Bytes = limit
		}
	}
	return retention
}
