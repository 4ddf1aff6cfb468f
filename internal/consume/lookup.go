package consume

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"lagtop/internal/background/wait"
	"lagtop/kafka/admin"
	"lagtop/model"
	"lagtop/model/suggest"
)

// errGroupDenied follows the group's name.
var errGroupDenied = errors.New("may not be described by this user")

// describedGroup is the latest answer about a group. In a rebalance all members ask at once, and one answer serves many.
type describedGroup struct {
	// turn is held while the group is being described. It guards the rest.
	turn    chan struct{}
	name    string
	askedAt time.Time
	group   *model.Group
	err     error
}

// describeGroup returns a group, which must not be changed, as its coordinator
// had it after the call began. It may be one that is not found.
func (c *Client) describeGroup(ctx context.Context, name string) (*model.Group, error) {
	d, calledAt := &c.described, time.Now()
	select {
	case d.turn <- struct{}{}:
		defer func() { <-d.turn }()
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	if d.name == name && d.askedAt.After(calledAt) {
		return d.group, d.err
	}
	askedAt := time.Now()
	var group *model.Group
	err := c.admin.Retry(ctx, func() (err error) {
		group, err = c.admin.Group(ctx, name)
		return err
	})
	switch {
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case errors.Is(err, admin.ErrNoCoordinator):
		err = fmt.Errorf("group %s: %w", name, err)
	case err == nil && group.Status == model.GroupDenied:
		group, err = nil, fmt.Errorf("group %s %w", name, errGroupDenied)
	}
	d.name, d.askedAt, d.group, d.err = name, askedAt, group, err
	return group, err
}

// groupAndCommits reads the commits after the members.
func (c *Client) groupAndCommits(ctx context.Context, name string) (*model.Group, model.Commits, error) {
	group, err := c.describeGroup(ctx, name)
	if err != nil {
		return nil, nil, err
	}
	commits, err := c.admin.CommitsOf(ctx, group)
	return group, commits, err
}

// groupHint ends a sentence about a group that does not exist with the nearest names.
func (c *Client) groupHint(ctx context.Context, name string) string {
	names, _ := c.admin.GroupNames(ctx) // without them there is just no hint
	return suggest.Hint(name, names)
}

// listing is the topics that the options name or match, and why others could not be described.
type listing struct {
	topics  []model.Topic
	refused map[string]error
}

// listTopics asks for all the cluster's topics only if there is a pattern to match.
func (c *Client) listTopics(ctx context.Context) (listing, error) {
	list := listing{refused: map[string]error{}}
	if names := c.options.namedTopics(); len(names) > 0 {
		named, err := c.admin.Metadata(ctx, names...)
		if err != nil {
			return listing{}, err
		}
		list.topics = named.Topics
		maps.Copy(list.refused, named.Errors)
	}
	if c.options.Include != nil {
		all, err := c.admin.AllMetadata(ctx)
		if err != nil {
			return listing{}, err
		}
		for _, topic := range all.Topics {
			if c.options.includes(&topic) && !c.options.isNamed(topic.Name) {
				list.topics = append(list.topics, topic)
			}
		}
		maps.Copy(list.refused, all.Errors)
	}
	return list, nil
}

// subscription is the sorted topics that a member subscribes to. A pattern's come from the watcher.
func (c *Client) subscription(ctx context.Context) ([]string, error) {
	names := c.options.namedTopics()
	if c.options.Include == nil {
		return names, nil
	}
	select {
	case <-c.firstListed:
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	list := c.listed.Load()
	if list == nil {
		return nil, errors.New("the topics could not be listed")
	}
	for _, topic := range list.topics {
		names = append(names, topic.Name)
	}
	slices.Sort(names)
	return slices.Compact(names), nil
}

// deletedTopics returns those of some topics that no longer exist, and those
// that exist under another id. A topic that cannot be looked up counts as unchanged.
func (c *Client) deletedTopics(ctx context.Context, ids map[string][16]byte) (deleted []string, recreated []model.Topic) {
	unchanged := slices.Sorted(maps.Keys(ids))
	// The broker that is asked may learn of a deletion later than the coordinator or the leader.
	for _, pause := range []time.Duration{0, retryPause} {
		if len(unchanged) == 0 || wait.For(ctx, pause) != nil {
			break
		}
		metadata, err := c.admin.Metadata(ctx, unchanged...)
		if err != nil {
			continue
		}
		unchanged = slices.DeleteFunc(unchanged, func(name string) bool {
			switch topic, hadID := metadata.Topic(name), ids[name] != [16]byte{}; {
			case admin.Missing(metadata.Errors[name]):
				deleted = append(deleted, name)
			case topic != nil && hadID && topic.ID != ids[name]:
				recreated = append(recreated, *topic)
			default:
				return false
			}
			return true
		})
	}
	return deleted, recreated
}
