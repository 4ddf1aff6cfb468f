package consume

import (
	"context"

	"lagtop/internal/background/rescue"
	"lagtop/internal/background/wait"
	"lagtop/model"
)

// A client asks about the topics and the group once for all its sessions. Each
// session is called before the request too, so that it can tell an answer that
// has been overtaken by its own commits and rebalances.

// watch repeats round at the options' interval, until the client is closed.
func (c *Client) watch(round func(context.Context)) {
	c.watchers.Go(func() {
		defer rescue.Terminal()
		for {
			round(c.ctx)
			if wait.For(c.ctx, c.options.Interval) != nil {
				return
			}
		}
	})
}

// expect calls before on the loop of each open session, and returns the results.
func expect[T any](c *Client, before func(*Loop) T) map[*Loop]T {
	results := map[*Loop]T{}
	for _, l := range c.loops {
		_ = l.Call(func() error { // a closed session expects nothing
			results[l] = before(l)
			return nil
		})
	}
	return results
}

// watchTopics finds new and deleted topics, and new partitions.
func (c *Client) watchTopics(ctx context.Context) {
	receivers := expect(c, (*Loop).expectTopics)
	list, err := c.listTopics(ctx)
	if err == nil {
		c.listed.Store(&list)
	}
	c.endFirstListing()
	for l, receive := range receivers {
		l.Post(func() { receive(list, err) })
	}
}

// watchLogs finds the ends of the partitions that are not being fetched.
func (c *Client) watchLogs(ctx context.Context) {
	var wanted []model.TopicPartition
	receivers := expect(c, func(l *Loop) func(map[model.TopicPartition]model.Log) {
		names, receive := l.expectLogs()
		wanted = append(wanted, names...)
		return receive
	})
	logs, _ := c.admin.Logs(ctx, wanted) // a fetch will tell what is wrong
	for l, receive := range receivers {
		l.Post(func() { receive(logs) })
	}
}

// watchGroup finds who is in the group, and what it has committed.
func (c *Client) watchGroup(ctx context.Context) {
	var name string
	receivers := expect(c, func(l *Loop) func(*model.Group, model.Commits, error) {
		name = l.group
		return l.expectGroup()
	})
	if name == "" {
		return
	}
	group, commits, err := c.groupAndCommits(ctx, name)
	for l, receive := range receivers {
		l.Post(func() { receive(group, commits, err) })
	}
}

// expectGroup is called before the group is described, and returns what takes in the answer.
func (l *Loop) expectGroup() func(*model.Group, model.Commits, error) {
	mark, m, before := l.Ledger.Mark(), l.membership, l.Membership()
	return func(group *model.Group, commits model.Commits, err error) {
		l.groupErr = err
		if err != nil {
			return
		}
		l.observeCommits(mark, commits)
		switch {
		case m != l.membership:
		case m == nil:
			l.others = group.Members
		case before.Settled && m.Settled && m.Generation == before.Generation: // a rebalance checks the members itself
			l.checkMembers(m, group, m.identity.ID)
		}
	}
}
