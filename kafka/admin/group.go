package admin

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/IBM/sarama"

	"lagtop/model"
)

// Group reads one group as its coordinator has it now, at the cost of that group and its topics.
// The status is GroupOK, GroupNotFound or GroupDenied. The rows have commits and owners, and say
// if their topic is denied, missing or not subscribed to; they have no logs.
//
// It tries once. If brokers answer but none does so for the group, the error wraps [ErrNoCoordinator].
func (c *Client) Group(ctx context.Context, name string) (*model.Group, error) {
	began := time.Now()
	found, err := c.findGroup(ctx, name)
	if err != nil {
		return nil, err
	}
	group := &found.Group
	if group.Status != model.GroupOK {
		return group, nil
	}
	group.ReadAt = began
	group.MarkUnsubscribed()
	if len(group.Rows) == 0 {
		return group, nil
	}
	metadata, err := c.Metadata(ctx, group.Topics()...)
	if err != nil {
		return nil, err
	}
	for i := range group.Rows {
		row := &group.Rows[i]
		row.ReadAt = began
		if _, exists := metadata.Topic(row.Topic).Leader(row.Partition); !exists {
			row.Fault = cmp.Or(row.Fault, metadata.Absence(row.Topic))
		}
	}
	return group, nil
}

// findGroup asks the broker that answered last time, then the likely coordinator, and then all the others.
func (c *Client) findGroup(ctx context.Context, name string) (*Description, error) {
	search := groupSearch{client: c, name: name}
	if coordinator, known := c.knownCoordinator(name); known {
		if found := search.ask(ctx, model.Broker{ID: coordinator}); found != nil {
			return found, nil
		}
		c.ForgetCoordinator(name)
	}
	metadata, err := c.Metadata(ctx, model.OffsetsTopic)
	if err != nil {
		return nil, err
	}
	offsetsTopic := metadata.Topic(model.OffsetsTopic)
	if coordinator, known := LikelyCoordinator(name, offsetsTopic).Get(); known {
		if found := search.ask(ctx, model.Broker{ID: coordinator}); found != nil {
			return found, nil
		}
	}
	if found := search.ask(ctx, metadata.Brokers...); found != nil {
		return found, nil
	}
	switch {
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case search.failure != nil:
		return nil, fmt.Errorf("%w: %w", ErrNoCoordinator, search.failure)
	case offsetsTopic == nil && c.HasNoGroups(ctx, metadata.Brokers):
		return &Description{Group: model.Group{Name: name, Status: model.GroupNotFound}}, nil
	}
	return nil, ErrNoCoordinator
}

// groupSearch looks for a group's coordinator, and asks no broker twice.
type groupSearch struct {
	client *Client
	name   string
	asked  []int32
	// failure is the first error other than a broker's word that it is not the coordinator.
	failure error
}

// ask returns the first description that is not GroupUnreachable, or nil.
func (s *groupSearch) ask(ctx context.Context, brokers ...model.Broker) *Description {
	brokers = slices.DeleteFunc(slices.Clone(brokers), func(broker model.Broker) bool { return slices.Contains(s.asked, broker.ID) })
	for answer := range askBrokers(ctx, brokers, func(ctx context.Context, broker int32) (map[string]*Description, error) {
		return s.client.DescribeGroups(ctx, broker, map[string]model.GroupType{s.name: ""})
	}) {
		s.asked = append(s.asked, answer.broker)
		switch group := answer.value[s.name]; {
		case answer.err != nil:
			s.failure = cmp.Or(s.failure, answer.err)
		case group.Status == model.GroupDenied: // any broker may say so
			return group
		case group.Status != model.GroupUnreachable:
			s.client.setCoordinator(s.name, answer.broker)
			return group
		case !group.NotCoordinator():
			s.failure = cmp.Or(s.failure, Refused(group.Refusal()))
		}
	}
	return nil
}

// NotCoordinator reports whether the broker does not coordinate the group, as opposed to being unable to describe it.
func (g *Description) NotCoordinator() bool {
	return g.Refusal() == sarama.ErrNotCoordinatorForConsumer || g.Refusal() == sarama.ErrConsumerCoordinatorNotAvailable
}

// HasNoGroups reports whether every broker answers that it has no group. With no offsets topic
// in sight, that tells a cluster that has never had a group from one whose coordinator is away.
func (c *Client) HasNoGroups(ctx context.Context, brokers []model.Broker) bool {
	for answer := range askBrokers(ctx, brokers, c.ListGroups) {
		if answer.err != nil || answer.value.ListCode != sarama.ErrNoError || len(answer.value.Groups) > 0 {
			return false
		}
	}
	return true
}
