package consume

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"lagtop/internal/background/wait"
	"lagtop/kafka/conn"
	"lagtop/kafka/fetch"
	"lagtop/kafka/poll"
	"lagtop/kafka/write"
	"lagtop/model"
	"lagtop/model/suggest"
)

// scout looks at a group and at topics, and changes nothing. Any goroutine may use it.
type scout struct {
	timeout time.Duration
	pool    *conn.Pool
	topics  *fetch.Reader
	offsets *write.Reader

	polling sync.Mutex
	poller  *poll.Poller
}

// pollPatience is short because a rebalance may be waiting, and only the coordinator's answer matters.
const pollPatience = 250 * time.Millisecond

func newScout(cluster *conn.Cluster) *scout {
	pool := cluster.NewPool(0)
	return &scout{
		timeout: cluster.Timeout(), pool: pool, topics: fetch.NewReader(pool),
		offsets: write.NewReader(cluster), poller: poll.New(cluster, pollPatience),
	}
}

func (s *scout) close() {
	s.pool.Close()
	s.offsets.Close()
	s.poller.Close()
}

// errGroupDenied follows the group's name.
var errGroupDenied = errors.New("may not be described by this user")

// group returns a group as its coordinator has it now, never as it was remembered. It may be one that is not found.
func (s *scout) group(ctx context.Context, name string) (*model.Group, error) {
	for asked := time.Now(); ; {
		s.polling.Lock()
		snapshot, err := s.poller.Read(ctx, model.Focus{Named: []string{name}, Only: true})
		s.polling.Unlock()
		if err != nil {
			return nil, err
		}
		switch group := snapshot.Group(name); {
		case group.Status == model.GroupDenied:
			return nil, fmt.Errorf("group %s %w", name, errGroupDenied)
		case group.Status == model.GroupNotFound, group.Status == model.GroupOK && !group.ReadAt.Before(asked):
			return group, nil
		case time.Since(asked) > s.timeout:
			return nil, fmt.Errorf("the coordinator of %s does not answer", name)
		}
		if err := wait.For(ctx, pollPatience); err != nil {
			return nil, err
		}
	}
}

// commits reads a group's offsets. It looks for the group first, since
// asking for a coordinator can make a new cluster create a topic.
func (s *scout) commits(ctx context.Context, name string) (model.Commits, error) {
	group, err := s.group(ctx, name)
	if err != nil {
		return nil, err
	}
	return s.commitsOf(ctx, group)
}

func (s *scout) commitsOf(ctx context.Context, group *model.Group) (model.Commits, error) {
	if group.Status != model.GroupNotFound && group.Type != model.TypeShare {
		return s.offsets.Commits(ctx, group.Name)
	}
	commits := model.Commits{}
	for _, row := range group.Rows {
		if row.Committed.Known {
			commits[row.TopicPartition] = model.Commit{Offset: row.Committed.Value}
		}
	}
	return commits, nil
}

// selected describes the topics that options name or match.
func (s *scout) selected(ctx context.Context, options *Options) (topics []model.Topic, refused map[string]error, err error) {
	if names := options.names(); len(names) > 0 {
		if topics, refused, err = s.topics.Topics(ctx, names...); err != nil {
			return nil, nil, err
		}
	}
	if options.Include != nil {
		all, _, err := s.topics.Topics(ctx)
		if err != nil {
			return nil, nil, err
		}
		for _, topic := range all {
			if options.matches(&topic) && !slices.Contains(options.names(), topic.Name) {
				topics = append(topics, topic)
			}
		}
	}
	return topics, refused, nil
}

func (o *Options) names() []string {
	names := make([]string, len(o.Topics))
	for i, selection := range o.Topics {
		names[i] = selection.Topic
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (o *Options) matches(topic *model.Topic) bool {
	return o.Include != nil && !topic.Internal && o.Include.MatchString(topic.Name)
}

// Resolve checks that what options name exists, before anything is read. If they
// name no topic it fills in the group's.
func Resolve(ctx context.Context, cluster *conn.Cluster, options *Options) error {
	s := newScout(cluster)
	defer s.close()
	if options.Group != "" {
		group, err := s.group(ctx, options.Group)
		if err != nil {
			return err
		}
		if len(options.Topics) == 0 && options.Include == nil {
			if group.Status == model.GroupNotFound {
				return fmt.Errorf("group %q does not exist%s", group.Name, s.groupHint(ctx, group.Name))
			}
			if options.Topics = group.Reads(); len(options.Topics) == 0 {
				return fmt.Errorf("group %q reads no topic yet, so name one", group.Name)
			}
		}
	}
	topics, refused, err := s.selected(ctx, options)
	if err != nil {
		return err
	}
	for _, selection := range options.Topics {
		if err := refused[selection.Topic]; err != nil {
			return s.explainTopic(ctx, selection.Topic, err)
		}
		for _, topic := range topics {
			if n := len(selection.Partitions); topic.Name == selection.Topic && n > 0 && int(selection.Partitions[n-1]) >= len(topic.Leaders) {
				return fmt.Errorf("topic %q has no partition %d; its last is %d", topic.Name, selection.Partitions[n-1], len(topic.Leaders)-1)
			}
		}
	}
	return nil
}

func (s *scout) explainTopic(ctx context.Context, name string, err error) error {
	if !fetch.Missing(err) {
		return fmt.Errorf("topic %q: %s", name, fetch.Explain(err))
	}
	all, _, _ := s.topics.Topics(ctx) // without them there is just no hint
	return fmt.Errorf("topic %q does not exist%s", name, suggest.Hint(name, (&model.Snapshot{Topics: all}).TopicNames()))
}

// groupHint ends a sentence about a group that does not exist with the nearest names.
func (s *scout) groupHint(ctx context.Context, name string) string {
	s.polling.Lock()
	defer s.polling.Unlock()
	snapshot, err := s.poller.Read(ctx, model.Focus{})
	if err != nil {
		return ""
	}
	return suggest.Hint(name, snapshot.GroupNames())
}
