package admin

import (
	"context"
	"slices"

	"github.com/IBM/sarama"
	"github.com/twmb/franz-go/pkg/kmsg"
	"golang.org/x/sync/errgroup"

	"lagtop/kafka/conn"
	"lagtop/model"
)

const (
	// maxGroupsInRequest keeps an answer well under sarama's size limit.
	maxGroupsInRequest = 5000
	// maxRequestsAtOnce bounds the connections to one broker.
	maxRequestsAtOnce = 3
)

// DescribeAllGroups reads the members and commits of every group that a broker lists, in two round trips.
// It asks about the expected groups (sorted) even if they are not listed, as the types that they had, or as classic for none.
func (c *Client) DescribeAllGroups(ctx context.Context, broker int32, expected []Expected) (BrokerGroups, error) {
	answer, err := c.listGroups(ctx, broker, expected)
	if err != nil {
		return BrokerGroups{}, err
	}
	groups := answer.Groups
	if err := c.describe(ctx, broker, groups.Where((*Description).needsDescribing), groups); err != nil {
		return BrokerGroups{}, err
	}
	// A group's type changes as members of the other protocol come and go.
	if changed := groups.Where(func(group *Description) bool { return group.Listed && group.unknownAsType() }); len(changed) > 0 {
		listed, err := c.ListGroups(ctx, broker)
		if err != nil {
			return BrokerGroups{}, err
		}
		again := listed.Groups.Where(func(group *Description) bool { return changed.Named(group.Name) != nil })
		if err := c.describe(ctx, broker, again, again); err != nil {
			return BrokerGroups{}, err
		}
		groups.replace(again)
	}
	for _, group := range groups {
		group.finish(broker)
	}
	return answer, nil
}

// needsDescribing is false if that would add nothing to ListGroups. The types other than classic have an epoch.
func (g *Description) needsDescribing() bool {
	return g.Type != model.TypeClassic || g.State != model.StateEmpty
}

// DescribeGroups reads the members and commits of some groups, at a cost that does not grow with the cluster.
// last has each group's type when last seen, which may be empty or wrong. Only ListGroups tells a type, so each
// is tried instead: a classic or KIP-848 group takes one round trip, as does any other whose type was right.
func (c *Client) DescribeGroups(ctx context.Context, broker int32, last map[string]model.GroupType) (Descriptions, error) {
	groups := make(Descriptions, 0, len(last))
	for name, groupType := range last {
		if groupType != model.TypeShare && groupType != model.TypeStreams {
			groupType = model.TypeClassic
		}
		groups = append(groups, c.newDescription(name, groupType))
	}
	groups.sort()
	classic := groups.Where(func(group *Description) bool { return group.Type == model.TypeClassic })
	if err := c.tryTypes(ctx, broker, groups, classic, model.TypeConsumer); err != nil {
		return nil, err
	}
	unknown := classic.Where((*Description).unknownAsType)
	if err := c.tryTypes(ctx, broker, nil, unknown, model.TypeShare, model.TypeStreams); err != nil {
		return nil, err
	}
	share := unknown.Where(func(group *Description) bool { return group.Type == model.TypeShare })
	if err := c.describe(ctx, broker, nil, share); err != nil {
		return nil, err
	}
	if err := c.nameTopics(ctx, broker, groups); err != nil {
		return nil, err
	}
	changed := map[string]model.GroupType{}
	for _, group := range groups {
		if classic.Named(group.Name) == nil && group.unknownAsType() {
			changed[group.Name] = ""
		}
		group.finish(broker)
	}
	if len(changed) == 0 {
		return groups, nil
	}
	again, err := c.DescribeGroups(ctx, broker, changed)
	groups.replace(again)
	return groups, err
}

// tryTypes reads groups and, in the same round trip, asks about the candidates as each of some other
// types. A candidate takes on the type and the members of an answer that knows it.
func (c *Client) tryTypes(ctx context.Context, broker int32, groups, candidates Descriptions, types ...model.GroupType) error {
	var tries Descriptions
	for _, candidate := range candidates {
		for _, groupType := range types {
			tries = append(tries, c.newDescription(candidate.Name, groupType))
		}
	}
	if err := c.describe(ctx, broker, slices.Concat(groups, tries), groups); err != nil {
		return err
	}
	for _, try := range tries {
		switch group := candidates.Named(try.Name); {
		case try.knownAsType():
			try.Rows, try.commitsCode = group.Rows, group.commitsCode
			*group = *try
		case group.unknownAsType() && Retriable(try.describeCode): // it may be of this type, and have members
			group.describeCode = try.describeCode
		}
	}
	return nil
}

// nameTopics describes groups again whose assignments had only topic ids, once it has learnt those.
func (c *Client) nameTopics(ctx context.Context, broker int32, groups Descriptions) error {
	unnamed := groups.Where(func(group *Description) bool { return group.unnamedTopics })
	if len(unnamed) == 0 {
		return nil
	}
	if _, err := c.AllMetadata(ctx); err != nil {
		return err
	}
	return c.describe(ctx, broker, unnamed, nil)
}

// describe reads the members of some groups and the commits of some, each kind in a batch and all in one round trip.
// The groups of one type must be in order.
func (c *Client) describe(ctx context.Context, broker int32, members, commits Descriptions) error {
	requests, ctx := errgroup.WithContext(ctx)
	requests.SetLimit(maxRequestsAtOnce)
	ask := func(groups Descriptions, perRequest int, request func(*conn.Conn, Descriptions) error) {
		for chunk := range slices.Chunk(groups, perRequest) {
			requests.Go(func() error {
				return c.pool.Do(ctx, broker, func(broker *conn.Conn) error { return request(broker, chunk) })
			})
		}
	}
	if len(members)+len(commits) == 0 {
		return requests.Wait()
	}
	versions, err := conn.Call(ctx, c.pool, broker, func(broker *conn.Conn) (conn.Versions, error) { return broker.Versions(), nil })
	if err != nil {
		return err
	}
	groupsPerFetch := maxGroupsInRequest
	if versions.Max(kmsg.OffsetFetch) < batchedOffsetFetch {
		groupsPerFetch = 1
	}
	var committing, sharing Descriptions
	for _, group := range commits {
		if group.Type == model.TypeShare {
			sharing = append(sharing, group)
		} else {
			committing = append(committing, group)
		}
	}
	byType := map[model.GroupType]Descriptions{}
	for _, group := range members {
		byType[group.Type] = append(byType[group.Type], group)
	}
	for groupType, groups := range byType {
		if request, known := describeRequests[groupType]; known && versions.Max(request.key) >= 0 {
			ask(groups, maxGroupsInRequest, request.send)
		} else if known {
			for _, group := range groups {
				group.describeCode = sarama.ErrUnsupportedVersion
			}
		}
	}
	ask(committing, groupsPerFetch, fetchCommits)
	ask(sharing, maxGroupsInRequest, fetchShareOffsets)
	return requests.Wait()
}
