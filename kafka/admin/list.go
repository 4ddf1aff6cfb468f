package admin

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"slices"
	"strings"
	"time"
	"unique"

	"github.com/IBM/sarama"
	"github.com/twmb/franz-go/pkg/kmsg"

	"lagtop/internal/background/rescue"
	"lagtop/kafka/conn"
	"lagtop/model"
)

// BrokerGroups is what one broker said about groups.
type BrokerGroups struct {
	Groups Descriptions
	// StillDormant are the dormant groups that the broker lists as they were, in the order expected. They are not among the others.
	StillDormant []string
	// ListCode is why the broker could not list every group, if it could not.
	ListCode sarama.KError
}

// ListGroups names the groups that a broker coordinates, with their types and states and nothing more.
// Kafka leaves out those that we may not describe.
func (c *Client) ListGroups(ctx context.Context, broker int32) (BrokerGroups, error) {
	return c.listGroups(ctx, broker, nil)
}

// groupList is an answer to ListGroups whose strings are all part of one buffer. Whoever keeps one must copy it.
type groupList struct {
	kmsg.ListGroupsResponse
	answerBuffer
	// places has, for each entry of the last answer, its index among the groups that were expected.
	places []int
}

// groupListsOf keeps brokers apart, since each lists its groups in the same order as before.
func (c *Client) groupListsOf(broker int32) *spares[groupList] {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.groupLists[broker] == nil {
		c.groupLists[broker] = new(spares[groupList])
	}
	return c.groupLists[broker]
}

// ReadFrom implements [kmsg.Response].
func (l *groupList) ReadFrom(src []byte) error { return l.UnsafeReadFrom(src) }

// listGroups begins a description of each group that is listed or expected, but for those that stay dormant.
func (c *Client) listGroups(ctx context.Context, broker int32, expected []Expected) (BrokerGroups, error) {
	lists := c.groupListsOf(broker)
	listed := lists.take()
	defer lists.giveBack(listed)
	err := c.pool.Do(ctx, broker, func(broker *conn.Conn) error { return broker.Request(&kmsg.ListGroupsRequest{Version: 5}, listed) })
	if err != nil {
		return BrokerGroups{}, err
	}
	return c.sortOut(listed, expected), nil
}

func (c *Client) newListed(name string, listed *kmsg.ListGroupsResponseGroup) *Description {
	group := c.newDescription(name, model.GroupType(intern(strings.ToLower(typeOf(listed)))))
	group.Listed, group.ProtocolType, group.State = true, intern(listed.ProtocolType), model.GroupState(intern(listed.GroupState))
	return group
}

// typeOf is in the broker's letter case. It allows for brokers before 3.8, which give no type.
func typeOf(listed *kmsg.ListGroupsResponseGroup) string {
	return cmp.Or(listed.GroupType, string(model.TypeClassic))
}

// intern returns the one copy of a word that many groups have.
func intern(word string) string { return unique.Make(word).Value() }

// namesGrace is how long GroupNames waits for the other brokers once one has answered.
const namesGrace = time.Second

// GroupNames lists the groups, sorted, for completion and suggestions. It leaves out those of a broker that fails or is slow.
func (c *Client) GroupNames(ctx context.Context) ([]string, error) {
	metadata, err := c.Metadata(ctx)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	began := time.Now()
	var names []string
	var timer *time.Timer
	for answer := range askBrokers(ctx, metadata.Brokers, c.ListGroups) {
		names = append(names, answer.value.Groups.names()...)
		if answer.err == nil && timer == nil {
			timer = time.AfterFunc(max(namesGrace, 2*time.Since(began)), cancel)
		}
		err = answer.err
	}
	if timer == nil {
		return nil, err
	}
	timer.Stop()
	slices.Sort(names)
	return slices.Compact(names), nil
}

// AllGroupNames lists the groups, sorted, and fails if any broker cannot list its own.
func (c *Client) AllGroupNames(ctx context.Context) ([]string, error) {
	metadata, err := c.Metadata(ctx)
	if err != nil {
		return nil, err
	}
	var names []string
	for answer := range askBrokers(ctx, metadata.Brokers, c.ListGroups) {
		if err := cmp.Or(answer.err, Refused(answer.value.ListCode)); err != nil {
			return nil, fmt.Errorf("listing the groups of broker %d: %w", answer.broker, err)
		}
		names = append(names, answer.value.Groups.names()...)
	}
	slices.Sort(names)
	return slices.Compact(names), nil
}

// brokerAnswer is one broker's answer, or its failure to give one.
type brokerAnswer[T any] struct {
	broker int32
	value  T
	err    error
}

// askBrokers asks the brokers at once, and yields their answers as they come. Leaving the loop cancels the rest.
func askBrokers[T any](ctx context.Context, brokers []model.Broker, ask func(context.Context, int32) (T, error)) iter.Seq[brokerAnswer[T]] {
	return func(yield func(brokerAnswer[T]) bool) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		answers := make(chan brokerAnswer[T], len(brokers))
		for _, broker := range brokers {
			go func() {
				defer rescue.Terminal()
				value, err := ask(ctx, broker.ID)
				answers <- brokerAnswer[T]{broker.ID, value, err}
			}()
		}
		for range brokers {
			if !yield(<-answers) {
				return
			}
		}
	}
}
