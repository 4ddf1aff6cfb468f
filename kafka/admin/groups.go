package admin

import (
	"context"
	"maps"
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
// It asks about the expected groups even if they are not listed, as the types that they had, or as classic for none.
func (c *Client) DescribeAllGroups(ctx context.Context, broker int32, expected []Expected) (BrokerGroups, error) {
	answer, err := c.listGroups(ctx, broker, expected)
	if err != nil {
		return BrokerGroups{}, err
	}
	groups := batch(answer.Groups)
	all := groups.all()
	if err := c.describe(ctx, broker, slices.DeleteFunc(slices.Clone(all), (*Description).listTellsAll), all); err != nil {
		return BrokerGroups{}, err
	}
	// A group's type changes as members of the other protocol come and go.
	changed := func(group *Description) bool { return group != nil && group.Listed && group.unknownAsType() }
	if slices.ContainsFunc(all, changed) {
		listed, err := c.ListGroups(ctx, broker)
		if err != nil {
			return BrokerGroups{}, err
		}
		again := batch(listed.Groups).where(func(group *Description) bool { return changed(groups[group.Name]) })
		if err := c.describe(ctx, broker, again.all(), again.all()); err != nil {
			return BrokerGroups{}, err
		}
		maps.Copy(groups, again)
	}
	for _, group := range groups {
		group.finish(broker)
	}
	return answer, nil
}

// listTellsAll reports whether describing the group would add nothing to ListGroups. The other types have an epoch.
func (g *Description) listTellsAll() bool {
	return g.Type == model.TypeClassic && g.State == model.StateEmpty
}

// DescribeGroups reads the members and commits of some groups, at a cost that does not grow with the cluster.
// last has each group's type when last seen, which may be empty or wrong. Only ListGroups tells a type, so each
// is tried instead: a classic or KIP-848 group takes one round trip, as does any other whose type was right.
func (c *Client) DescribeGroups(ctx context.Context, broker int32, last map[string]model.GroupType) (map[string]*Description, error) {
	groups := make(batch, len(last))
	for name, groupType := range last {
		if groupType != model.TypeShare && groupType != model.TypeStreams {
			groupType = model.TypeClassic
		}
		groups[name] = c.newDescription(name, groupType)
	}
	classic := groups.where(func(group *Description) bool { return group.Type == model.TypeClassic })
	if err := c.tryTypes(ctx, broker, groups.all(), classic, model.TypeConsumer); err != nil {
		return nil, err
	}
	unknown := classic.where((*Description).unknownAsType)
	if err := c.tryTypes(ctx, broker, nil, unknown, model.TypeShare, model.TypeStreams); err != nil {
		return nil, err
	}
	share := unknown.where(func(group *Description) bool { return group.Type == model.TypeShare })
	if err := c.describe(ctx, broker, nil, share.all()); err != nil {
		return nil, err
	}
	if err := c.nameTopics(ctx, broker, groups); err != nil {
		return nil, err
	}
	changed := map[string]model.GroupType{}
	for name, group := range groups {
		if classic[name] == nil && group.unknownAsType() {
			changed[name] = ""
		}
		group.finish(broker)
	}
	if len(changed) == 0 {
		return groups, nil
	}
	again, err := c.DescribeGroups(ctx, broker, changed)
	maps.Copy(groups, again)
	return groups, err
}

// tryTypes reads groups and, in the same round trip, asks about the candidates as each of some other
// types. A candidate takes on the type and the members of an answer that knows it.
func (c *Client) tryTypes(ctx context.Context, broker int32, groups []*Description, candidates batch, types ...model.GroupType) error {
	var tries []*Description
	for name := range candidates {
		for _, groupType := range types {
			tries = append(tries, c.newDescription(name, groupType))
		}
	}
	if err := c.describe(ctx, broker, slices.Concat(groups, tries), groups); err != nil {
		return err
	}
	for _, try := range tries {
		switch group := candidates[try.Name]; {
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
func (c *Client) nameTopics(ctx context.Context, broker int32, groups batch) error {
	unnamed := groups.where(func(group *Description) bool { return group.unnamedTopics })
	if len(unnamed) == 0 {
		return nil
	}
	if _, err := c.AllMetadata(ctx); err != nil {
		return err
	}
	return c.describe(ctx, broker, unnamed.all(), nil)
}

// describe reads the members of some groups and the commits of some, each kind in a batch and all in one round trip.
func (c *Client) describe(ctx context.Context, broker int32, members, commits []*Description) error {
	requests, ctx := errgroup.WithContext(ctx)
	requests.SetLimit(maxRequestsAtOnce)
	ask := func(groups []*Description, perRequest int, request func(*conn.Conn, batch) error) {
		for chunk := range slices.Chunk(groups, perRequest) {
			b := make(batch, len(chunk))
			for _, group := range chunk {
				b[group.Name] = group
			}
			requests.Go(func() error {
				return c.pool.Do(ctx, broker, func(broker *conn.Conn) error { return request(broker, b) })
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
	var committing, sharing []*Description
	for _, group := range commits {
		if group.Type == model.TypeShare {
			sharing = append(sharing, group)
		} else {
			committing = append(committing, group)
		}
	}
	byType := map[model.GroupType][]*Description{}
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

func (b batch) all() []*Description {
	return slices.AppendSeq(make([]*Description, 0, len(b)), maps.Values(b))
}

func (b batch) where(keep func(*Description) bool) batch {
	kept := batch{}
	for name, group := range b {
		if keep(group) {
			kept[name] = group
		}
	}
	return kept
}
