package replay

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"lagtop/kafka/admin"
	"lagtop/kafka/write"
	"lagtop/model"
	"lagtop/model/plan"
)

// destination is a topic that records are sent to.
type destination struct {
	*model.Topic
	// config has an error if the settings could not be read, which needs a right that writing does not.
	config admin.TopicConfig
}

// router finds each record's partition, and asks about each topic once.
type router struct {
	*Replayer
	request      *plan.ReplayRequest
	destinations map[string]*destination
	// partitionCounts has the topics that records came from, with 0 for one that cannot be seen.
	partitionCounts map[string]int
}

func (r *Replayer) newRouter(request *plan.ReplayRequest) *router {
	return &router{r, request, map[string]*destination{}, map[string]int{}}
}

// topicFor is the name of the topic that a record goes to.
func (r *router) topicFor(c *copied) string { return cmp.Or(r.request.To, c.Topic) }

func (r *router) route(ctx context.Context, c *copied) (*destination, model.TopicPartition, error) {
	to, err := r.destination(ctx, r.topicFor(c))
	if err != nil {
		return nil, model.TopicPartition{}, err
	}
	p := model.TopicPartition{Topic: to.Name, Partition: c.Partition}
	switch exists := int(c.Partition) < len(to.Leaders); {
	case to.config.Compacted && c.Key == nil:
		err = fmt.Errorf("%s has no key, which the compacted topic %s refuses", c.place, to.Name)
	case to.Name == c.Topic && exists:
	case r.request.To == "":
		err = fmt.Errorf("%s no longer exists; --to %s sends its records to the partitions that their keys have now", p, to.Name)
	default:
		p.Partition = write.PartitionOfCopy(&c.Record, to.Topic, exists && c.hasOrigin && r.partitionCount(ctx, c.Topic) == len(to.Leaders))
	}
	return to, p, err
}

func (r *router) destination(ctx context.Context, name string) (*destination, error) {
	if known := r.destinations[name]; known != nil {
		return known, nil
	}
	topic, err := r.describe(ctx, name)
	switch {
	case err != nil:
		return nil, fmt.Errorf("%w\na replay creates no topic", err)
	case topic.Internal:
		return nil, fmt.Errorf("cannot send records to %s, which is Kafka's own topic", name)
	case name == r.request.From.Topic:
		return nil, fmt.Errorf("cannot send records to %s, which they are read from", name)
	}
	configs, err := r.admin.TopicConfigs(ctx, name)
	to := &destination{topic, configs[name]}
	to.config.Err = errors.Join(err, to.config.Err)
	r.destinations[name] = to
	return to, nil
}

func (r *router) partitionCount(ctx context.Context, name string) int {
	count, asked := r.partitionCounts[name]
	if !asked {
		if topic, err := r.describe(ctx, name); err == nil {
			count = len(topic.Leaders)
		}
		r.partitionCounts[name] = count
	}
	return count
}
