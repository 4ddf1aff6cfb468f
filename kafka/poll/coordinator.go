package poll

import (
	"context"
	"maps"
	"slices"

	"github.com/IBM/sarama"
	"golang.org/x/sync/errgroup"

	"lagtop/kafka/conn"
	"lagtop/model"
)

const (
	// mostGroupsInRequest keeps an answer well under sarama's size limit.
	mostGroupsInRequest = 5000
	// mostRequestsAtOnce bounds the connections to one broker.
	mostRequestsAtOnce = 3
)

// coordinator asks one broker about its groups.
type coordinator struct {
	pool   *conn.Pool
	broker int32
	topics topicNames
}

// batch is groups that are asked about in one request, by name.
type batch map[string]*reading

func (b batch) names() []string { return slices.AppendSeq(make([]string, 0, len(b)), maps.Keys(b)) }

// groupsAnswer is all that one broker said about groups.
type groupsAnswer struct {
	groups batch
	// listCode is why the broker could not list every group, if it could not.
	listCode sarama.KError
}

// question fills in part of each reading of a batch. It returns transport errors only.
type question func(*conn.Conn, batch) error

// read returns a reading of each expected group, whose type is the last one
// seen, and unless only those are wanted, of each group that the broker lists.
func (c coordinator) read(ctx context.Context, expected map[string]model.GroupType, only bool) (answer groupsAnswer, err error) {
	listed, code, err := c.list(ctx)
	if err != nil {
		return answer, err
	}
	answer.listCode = code
	if only {
		maps.DeleteFunc(listed, func(name string, _ *reading) bool { return expected[name] == "" })
	}
	for name, groupType := range expected {
		if listed[name] == nil {
			listed[name] = &reading{Group: model.Group{Name: name, Type: groupType}}
		}
	}
	if err := c.describe(ctx, listed); err != nil {
		return answer, err
	}
	if err := c.describeChanged(ctx, listed); err != nil {
		return answer, err
	}
	for _, group := range listed {
		group.Coordinator = model.Some(c.broker)
		group.settle()
	}
	answer.groups = listed
	return answer, nil
}

func (c coordinator) list(ctx context.Context) (batch, sarama.KError, error) {
	var answer *sarama.ListGroupsResponse
	err := c.pool.Do(ctx, c.broker, func(broker *conn.Conn) (err error) {
		answer, err = broker.ListGroups(&sarama.ListGroupsRequest{Version: 5})
		return err
	})
	if err != nil {
		return nil, 0, err
	}
	listed := make(batch, len(answer.Groups))
	for name, protocolType := range answer.Groups {
		data := answer.GroupsData[name]
		listed[name] = &reading{listed: true, Group: model.Group{
			Name: name, Type: groupType(data.GroupType), ProtocolType: protocolType, State: model.GroupState(data.GroupState),
		}}
	}
	return listed, answer.Err, nil
}

// describe reads the groups' members and commits, all kinds of group at once.
func (c coordinator) describe(ctx context.Context, groups batch) error {
	byType := map[model.GroupType][]*reading{}
	committers := make([]*reading, 0, len(groups))
	for _, group := range groups {
		byType[group.Type] = append(byType[group.Type], group)
		if group.Type != model.TypeShare {
			committers = append(committers, group)
		}
	}
	requests, ctx := errgroup.WithContext(ctx)
	requests.SetLimit(mostRequestsAtOnce)
	ask := func(groups []*reading, perRequest int, q question) {
		for chunk := range slices.Chunk(groups, perRequest) {
			b := make(batch, len(chunk))
			for _, group := range chunk {
				b[group.Name] = group
			}
			requests.Go(func() error {
				return c.pool.Do(ctx, c.broker, func(broker *conn.Conn) error { return q(broker, b) })
			})
		}
	}
	ask(byType[model.TypeClassic], mostGroupsInRequest, describeClassic)
	ask(byType[model.TypeConsumer], mostGroupsInRequest, c.topics.describeConsumer)
	if len(committers) > 0 {
		perRequest, err := c.groupsPerOffsetFetch(ctx)
		requests.Go(func() error { return err })
		ask(committers, perRequest, fetchCommits)
	}
	ask(byType[model.TypeShare], mostGroupsInRequest, c.topics.describeShare)
	ask(byType[model.TypeShare], mostGroupsInRequest, fetchShareOffsets)
	ask(byType[model.TypeStreams], mostGroupsInRequest, describeStreams)
	return requests.Wait()
}

// describeChanged lists again for the groups that were not of the type just
// listed, which happens as members of the other protocol come and go.
func (c coordinator) describeChanged(ctx context.Context, groups batch) error {
	changed := func(group *reading) bool { return group != nil && group.listed && group.unknownToCoordinator() }
	if !slices.ContainsFunc(slices.Collect(maps.Values(groups)), changed) {
		return nil
	}
	again, _, err := c.list(ctx)
	if err != nil {
		return err
	}
	maps.DeleteFunc(again, func(name string, _ *reading) bool { return !changed(groups[name]) })
	maps.Copy(groups, again)
	return c.describe(ctx, again)
}
