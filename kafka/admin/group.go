package admin

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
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
	groups, failures, err := c.Groups(ctx, []string{name})
	return groups[name], cmp.Or(err, failures[name])
}

// Groups is [Client.Group] for many, in as few requests as for one on each broker. Each name is in one of the maps.
func (c *Client) Groups(ctx context.Context, names []string) (groups map[string]*model.Group, failures map[string]error, err error) {
	began := time.Now()
	found, failures, err := c.findGroups(ctx, names)
	if err != nil {
		return nil, nil, err
	}
	groups, topics := make(map[string]*model.Group, len(found)), map[string]bool{}
	for name, description := range found {
		group := &description.Group
		groups[name] = group
		if group.Status == model.GroupOK {
			group.ReadAt = began
			group.MarkUnsubscribed()
		}
		for _, topic := range group.Topics() {
			topics[topic] = true
		}
	}
	if len(topics) == 0 {
		return groups, failures, nil
	}
	metadata, err := c.Metadata(ctx, slices.Sorted(maps.Keys(topics))...)
	if err != nil {
		return nil, nil, err
	}
	for _, group := range groups {
		for i := range group.Rows {
			row := &group.Rows[i]
			if _, exists := metadata.Topic(row.Topic).Leader(row.Partition); !exists {
				row.Fault = cmp.Or(row.Fault, metadata.Absence(row.Topic))
			}
		}
	}
	return groups, failures, nil
}

// findGroups asks for each group the broker that answered last time, then the likely coordinator, and then all the others.
func (c *Client) findGroups(ctx context.Context, names []string) (found map[string]*Description, failures map[string]error, err error) {
	search := &groupSearch{client: c, missing: map[string]*missingGroup{}, found: map[string]*Description{}}
	for _, name := range names {
		search.missing[name] = &missingGroup{}
	}
	only := func(broker int32, known bool) []int32 {
		if !known {
			return nil
		}
		return []int32{broker}
	}
	if search.ask(ctx, func(name string) []int32 { return only(c.knownCoordinator(name)) }); len(search.missing) == 0 {
		return search.found, nil, nil
	}
	for name := range search.missing {
		c.ForgetCoordinator(name)
	}
	metadata, err := c.Metadata(ctx, model.OffsetsTopic)
	if err != nil {
		return nil, nil, err
	}
	offsetsTopic := metadata.Topic(model.OffsetsTopic)
	search.ask(ctx, func(name string) []int32 { return only(LikelyCoordinator(name, offsetsTopic).Get()) })
	var brokers []int32
	for _, broker := range metadata.Brokers {
		brokers = append(brokers, broker.ID)
	}
	search.ask(ctx, func(string) []int32 { return brokers })
	if len(search.missing) > 0 && ctx.Err() != nil {
		return nil, nil, context.Cause(ctx)
	}
	neverHadGroups := sync.OnceValue(func() bool { return offsetsTopic == nil && c.HasNoGroups(ctx, metadata.Brokers) })
	failures = map[string]error{}
	for name, group := range search.missing {
		switch {
		case group.failure != nil:
			failures[name] = fmt.Errorf("%w: %w", ErrNoCoordinator, group.failure)
		case neverHadGroups():
			search.found[name] = &Description{Group: model.Group{Name: name, Status: model.GroupNotFound}}
		default:
			failures[name] = ErrNoCoordinator
		}
	}
	return search.found, failures, nil
}

// groupSearch looks for groups' coordinators, and asks no broker twice about one group.
type groupSearch struct {
	client  *Client
	found   map[string]*Description
	missing map[string]*missingGroup
}

type missingGroup struct {
	asked []int32
	// failure is the first error other than a broker's word that it is not the coordinator.
	failure error
}

// ask takes for each missing group the first description that is not GroupUnreachable.
func (s *groupSearch) ask(ctx context.Context, brokersFor func(name string) []int32) {
	var brokers []model.Broker
	questions := map[int32]map[string]model.GroupType{}
	for name, group := range s.missing {
		for _, broker := range brokersFor(name) {
			if slices.Contains(group.asked, broker) {
				continue
			}
			if questions[broker] == nil {
				questions[broker], brokers = map[string]model.GroupType{}, append(brokers, model.Broker{ID: broker})
			}
			questions[broker][name], group.asked = "", append(group.asked, broker)
		}
	}
	for answer := range askBrokers(ctx, brokers, func(ctx context.Context, broker int32) (Descriptions, error) {
		return s.client.DescribeGroups(ctx, broker, questions[broker])
	}) {
		for name := range questions[answer.broker] {
			s.take(name, answer.broker, answer.value.Named(name), answer.err)
		}
		if len(s.missing) == 0 {
			return
		}
	}
}

func (s *groupSearch) take(name string, broker int32, group *Description, err error) {
	switch missing := s.missing[name]; {
	case missing == nil:
	case err != nil:
		missing.failure = cmp.Or(missing.failure, err)
	case group.Status != model.GroupUnreachable:
		if group.Status != model.GroupDenied { // which any broker may say
			s.client.setCoordinator(name, broker)
		}
		s.found[name] = group
		delete(s.missing, name)
	case !group.NotCoordinator():
		missing.failure = cmp.Or(missing.failure, Refused(group.Refusal()))
	}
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
