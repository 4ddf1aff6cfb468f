package consume

import (
	"context"
	"fmt"

	"lagtop/kafka/admin"
	"lagtop/kafka/conn"
	"lagtop/model"
	"lagtop/model/consumer"
	"lagtop/model/suggest"
)

// SharingError is a join that would take partitions from an application, without the user's consent.
type SharingError struct{ Plan consumer.JoinPlan }

func (e *SharingError) Error() string {
	return fmt.Sprintf("%s has live members, %s, and lagtop would take partitions from them\nadd --share to do that, or leave out --join to read without joining",
		e.Plan.Group, consumer.ListMembers(e.Plan.Members, 3))
}

// Resolve checks that what options name exists, before anything is read. If they
// name no topic it fills in the group's. With join it fills in the plan to join,
// or returns a [*SharingError] if that needs [Options.Share].
func Resolve(ctx context.Context, cluster *conn.Cluster, options *Options, join bool) error {
	c := NewClient(cluster, *options)
	defer c.Close()
	if err := c.resolveGroup(ctx); err != nil {
		return err
	}
	options.Topics = c.options.Topics
	if _, err := c.selectedTopics(ctx); err != nil || !join {
		return err
	}
	plan, err := c.planJoin(ctx, options.Group)
	if err != nil {
		return err
	}
	if plan.Applications > 0 && !options.Share {
		return &SharingError{plan}
	}
	options.Join = &plan
	return nil
}

// resolveGroup selects the group's topics, unless the options select some.
func (c *Client) resolveGroup(ctx context.Context) error {
	options := &c.options
	if options.Group == "" {
		return nil
	}
	group, err := c.describeGroup(ctx, options.Group)
	switch {
	case err != nil, len(options.Topics) > 0, options.Include != nil:
		return err
	case group.Status == model.GroupNotFound:
		return fmt.Errorf("group %q does not exist%s", group.Name, c.groupHint(ctx, group.Name))
	}
	options.Topics = group.Reads()
	if len(options.Topics) == 0 {
		return fmt.Errorf("group %q reads no topic yet, so name one", group.Name)
	}
	return nil
}

// Selected describes the topics that options name or match. It is an error if
// a named topic or partition cannot be seen.
func Selected(ctx context.Context, cluster *conn.Cluster, options *Options) ([]model.Topic, error) {
	c := NewClient(cluster, *options)
	defer c.Close()
	return c.selectedTopics(ctx)
}

func (c *Client) selectedTopics(ctx context.Context) ([]model.Topic, error) {
	list, err := c.listTopics(ctx)
	if err != nil {
		return nil, err
	}
	counts := map[string]int{}
	for _, topic := range list.topics {
		counts[topic.Name] = len(topic.Leaders)
	}
	for _, selection := range c.options.Topics {
		name, numbers := selection.Topic, selection.Partitions
		switch err := list.refused[name]; {
		case admin.Missing(err):
			names, _ := c.admin.TopicNames(ctx) // without them there is just no hint
			return nil, fmt.Errorf("topic %q does not exist%s", name, suggest.Hint(name, names))
		case err != nil:
			return nil, fmt.Errorf("topic %q: %s", name, admin.Explain(err))
		case len(numbers) > 0 && int(numbers[len(numbers)-1]) >= counts[name]:
			return nil, fmt.Errorf("topic %q has no partition %d; its last is %d", name, numbers[len(numbers)-1], counts[name]-1)
		}
	}
	return list.topics, nil
}
