package admin

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/IBM/sarama"
	"github.com/twmb/franz-go/pkg/kmsg"
	"golang.org/x/sync/errgroup"

	"lagtop/internal/background/wait"
	"lagtop/kafka/conn"
	"lagtop/model"
)

// CommitsOf reads the commits of a group that [Client.Group] has just returned, so they are newer than its
// members. A group that was not found has none, and those of a share group are its start offsets.
func (c *Client) CommitsOf(ctx context.Context, group *model.Group) (model.Commits, error) {
	if group.Status != model.GroupNotFound && group.Type != model.TypeShare {
		return c.commits(ctx, group.Name, nil, false)
	}
	commits := model.Commits{}
	for i := range group.Rows {
		if row := &group.Rows[i]; row.Committed.Known() {
			commits[row.TopicPartition] = model.Commit{Offset: row.Committed.Value()}
		}
	}
	return commits, nil
}

// CommitsOfAll is [Client.CommitsOf] for the groups that [Client.Groups] has just returned, in one request to each coordinator.
func (c *Client) CommitsOfAll(ctx context.Context, groups []*model.Group) (map[string]model.Commits, error) {
	byCoordinator := map[int32][]string{}
	for _, group := range groups {
		if group.Status == model.GroupOK && group.Type != model.TypeShare {
			byCoordinator[group.Coordinator.Value] = append(byCoordinator[group.Coordinator.Value], group.Name)
		}
	}
	var mu sync.Mutex
	all := make(map[string]model.Commits, len(groups))
	store := func(name string, commits model.Commits) {
		mu.Lock()
		defer mu.Unlock()
		all[name] = commits
	}
	var batches errgroup.Group
	for coordinator, names := range byCoordinator {
		batches.Go(func() error { return c.fetchBatches(ctx, coordinator, names, store) })
	}
	if err := batches.Wait(); err != nil {
		return nil, fmt.Errorf("reading offsets: %w", err)
	}
	// What is left is asked for singly, with retries: the groups of a broker before Kafka 3.0, and those that met an error code.
	singles, ctx := errgroup.WithContext(ctx)
	singles.SetLimit(maxRequestsAtOnce)
	for _, group := range slices.DeleteFunc(slices.Clone(groups), func(g *model.Group) bool { return all[g.Name] != nil }) {
		singles.Go(func() error {
			commits, err := c.CommitsOf(ctx, group)
			store(group.Name, commits)
			return err
		})
	}
	return all, singles.Wait()
}

// fetchBatches stores the commits that a broker gives without an error. A single group is no batch.
func (c *Client) fetchBatches(ctx context.Context, broker int32, names []string, store func(string, model.Commits)) error {
	for chunk := range slices.Chunk(names, maxGroupsInRequest) {
		err := c.pool.Do(ctx, broker, func(broker *conn.Conn) error {
			if len(chunk) == 1 || broker.Versions().Max(kmsg.OffsetFetch) < batchedOffsetFetch {
				return nil
			}
			return offsetFetch(broker, chunk, nil, false, func(group *fetchedGroup) {
				if commits, err := commitsIn(group); err == nil {
					store(group.name, commits)
				}
			})
		})
		if err != nil && !Retriable(err) {
			return err
		}
	}
	return nil
}

// Commits reads a group's commits on the topics that we may describe, exactly as they are stored. A group
// that does not exist has none. It retries until the timeout.
func (c *Client) Commits(ctx context.Context, group string) (model.Commits, error) {
	if c.hasOffsetsTopic.Load() {
		return c.commits(ctx, group, nil, false)
	}
	var found *Description
	err := c.Retry(ctx, func() error {
		groups, failures, err := c.findGroups(ctx, []string{group})
		found = groups[group]
		return cmp.Or(err, failures[group])
	})
	switch {
	case err != nil:
		return nil, fmt.Errorf("reading the offsets of %q: %w", group, err)
	case found.Status == model.GroupNotFound:
		return model.Commits{}, nil
	}
	return c.commits(ctx, group, nil, false)
}

// stableTimeout outlasts the transaction of a killed lagtop, which may stay open for 10 s and which the broker looks for every 10 s.
const stableTimeout = 30 * time.Second

// StableCommits reads the commits of some partitions once no open transaction holds one. The
// member that takes them over must ask this way, or it would do that transaction's work again.
func (c *Client) StableCommits(ctx context.Context, group string, partitions []model.TopicPartition) (model.Commits, error) {
	deadline := time.Now().Add(stableTimeout)
	for pause := 2 * time.Millisecond; ; pause = min(2*pause, maxRetryPause/4) {
		commits, err := c.commits(ctx, group, partitions, true)
		if Code(err) != sarama.ErrUnstableOffsetCommit {
			return commits, err
		}
		if time.Now().After(deadline) {
			return nil, fmt.Errorf("an open transaction holds the offsets of %q", group)
		}
		if err := wait.For(ctx, pause); err != nil {
			return nil, err
		}
	}
}

// commits reads those of all partitions if none is named.
func (c *Client) commits(ctx context.Context, group string, partitions []model.TopicPartition, requireStable bool) (commits model.Commits, err error) {
	err = c.Retry(ctx, func() error {
		return c.AtCoordinator(ctx, group, func(coordinator int32) error {
			fetched, err := c.fetchGroup(ctx, coordinator, group, partitions, requireStable)
			if err == nil {
				commits, err = commitsIn(fetched)
			}
			return err
		})
	})
	if err != nil {
		return nil, fmt.Errorf("reading the offsets of %q: %w", group, err)
	}
	return commits, nil
}

// fetchGroup is [offsetFetch] for one group.
func (c *Client) fetchGroup(ctx context.Context, coordinator int32, group string, partitions []model.TopicPartition, requireStable bool) (*fetchedGroup, error) {
	fetched, err := conn.Call(ctx, c.pool, coordinator, func(broker *conn.Conn) (fetched *fetchedGroup, err error) {
		err = offsetFetch(broker, []string{group}, partitions, requireStable, func(g *fetchedGroup) {
			fetched = &fetchedGroup{g.name, g.code, slices.Clone(g.commits)}
		})
		return fetched, err
	})
	if err == nil && fetched == nil {
		err = ErrLeftOut
	}
	return fetched, err
}

func commitsIn(group *fetchedGroup) (model.Commits, error) {
	if group.code != sarama.ErrNoError && group.code != sarama.ErrGroupIDNotFound {
		return nil, Refused(group.code)
	}
	commits := model.Commits{}
	for _, c := range group.commits {
		if err := Refused(c.code); err != nil {
			return nil, fmt.Errorf("%s: %w", c.TopicPartition, err)
		}
		if c.offset >= 0 {
			commits[c.TopicPartition] = model.Commit{Offset: c.offset, LeaderEpoch: nonNegative(c.epoch), Metadata: c.metadata}
		}
	}
	return commits, nil
}
