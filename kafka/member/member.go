// Package member is a member of a consumer group, and does nothing else: it
// neither fetches nor commits, so no reader can hold up a rebalance.
//
// It speaks the classic protocol, which KIP-848 groups accept too. The requests
// and assignors are sarama's, but not its ConsumerGroup, because a member of
// somebody else's group needs more: to check the group before every join, to
// leave in the middle of one, to leave as a static member, and to tell
// partitions that were lost from those that were revoked.
package member

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/IBM/sarama"

	"lagtop/kafka/admin"
	"lagtop/kafka/conn"
	"lagtop/model"
)

// Config says which group to join, and for what.
type Config struct {
	Group, InstanceID string
	// Subscription names the topics that the member wants now. It is called before every join and every TopicInterval.
	Subscription func(context.Context) ([]string, error)
	// Assignors are in order of preference.
	Assignors []Assignor

	SessionTimeout, HeartbeatInterval, RebalanceTimeout time.Duration
	// TopicInterval is the time between checks for new topics and partitions.
	TopicInterval time.Duration
}

// Generation is a member's identity in one generation of its group.
type Generation struct {
	MemberID string
	Number   int32
	Assignor Assignor
	Leader   bool
}

// Listener is told of a membership's events, from the goroutine of [Member.Run].
// The group waits for it, so it must wait for nothing but a broker.
type Listener interface {
	// Vet is asked before and after every join whether the member, whose id may
	// still be empty, may go on. A [Final] error ends the run; any other is retried.
	Vet(ctx context.Context, memberID string) error
	// Revoking comes while a commit is still accepted for partitions that are about to go.
	Revoking(ctx context.Context, partitions []model.TopicPartition)
	// Rebalancing ends a generation, and is the last chance to commit in it.
	Rebalancing(ctx context.Context)
	// Assigned begins a generation, and names the partitions that it adds.
	Assigned(generation Generation, added []model.TopicPartition)
	// Lost names partitions, perhaps none, that others may own already, and ends the generation.
	Lost(partitions []model.TopicPartition, why string)
	// Trouble is a failure that is being retried, or nil once it has passed.
	Trouble(err error)
}

// Final is a reason to stop being a member, in words.
type Final string

func (f Final) Error() string { return string(f) }

// Member is one membership. Its methods must not overlap.
type Member struct {
	config   Config
	listener Listener
	pools    *Pools

	id         string
	generation Generation
	subscribed []string
	// owned is sorted, and previous is what the sticky assignor tries to give back.
	owned, previous []model.TopicPartition
	// partitionCounts are those that the assignment was made for, if a change in them is this member's to notice.
	partitionCounts map[string]int
	// joinUnanswered means that the last JoinGroup got no answer, so the group may count the member in.
	joinUnanswered bool
	lastAnswerAt   time.Time
}

const noGeneration = -1

// Join returns a member that joins nothing until [Member.Run].
func Join(pools *Pools, config Config, listener Listener) *Member {
	return &Member{config: config, listener: listener, pools: pools, generation: Generation{Number: noGeneration}}
}

// Run joins, and stays through every rebalance, until ctx ends or with a [Final]
// error. Either way the member is still in the group: [Member.Leave] should follow.
func (m *Member) Run(ctx context.Context) error {
	for failures := 0; ; {
		err := m.join(ctx)
		if err == nil {
			failures = 0
			err = m.heartbeatUntilRebalance(ctx)
		}
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if err == nil {
			continue
		}
		m.dropWhatIsLost(err)
		if !errors.Is(err, sarama.ErrRebalanceInProgress) {
			err = m.explain(err)
			if _, final := errors.AsType[Final](err); final {
				return err
			}
			m.listener.Trouble(err)
		}
		select {
		case <-ctx.Done():
		case <-time.After(100 * time.Millisecond << min(failures, 4)):
			failures++
		}
	}
}

// dropWhatIsLost gives up the id or the partitions that a failure shows to be gone.
func (m *Member) dropWhatIsLost(err error) {
	switch code := admin.Code(err); {
	case code == sarama.ErrUnknownMemberId:
		m.id = ""
		m.lose("the group has dropped lagtop")
	case code == sarama.ErrIllegalGeneration:
		m.lose("the group has moved on to a later generation")
	case code == sarama.ErrFencedInstancedId:
		m.id, m.joinUnanswered = "", false // leaving would throw out the member that took our place
		m.lose("another member has taken the instance id")
	case m.sessionExpired():
		m.lose("the coordinator has not answered for session.timeout.ms")
	}
}

func (m *Member) lose(why string) {
	m.listener.Lost(m.owned, why)
	m.owned, m.previous, m.generation.Number = nil, nil, noGeneration
}

// heartbeatUntilRebalance returns nil when it is time to join again, having revoked what the assignor requires.
func (m *Member) heartbeatUntilRebalance(ctx context.Context) error {
	watching, stopWatching := context.WithCancel(ctx)
	defer stopWatching()
	topicsChanged := m.watchTopics(watching)
	ticker := time.NewTicker(m.config.HeartbeatInterval)
	defer ticker.Stop()
	for rejoin := false; !rejoin; {
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-topicsChanged:
			rejoin = true
		case <-ticker.C:
			err := m.heartbeat(ctx)
			rejoin = errors.Is(err, sarama.ErrRebalanceInProgress)
			switch {
			case err == nil || rejoin:
				m.lastAnswerAt = time.Now()
				m.listener.Trouble(nil)
			case ctx.Err() != nil || !transient(err) || m.sessionExpired():
				return err
			default:
				m.listener.Trouble(m.explain(err))
			}
		}
	}
	if m.generation.Assignor != CooperativeSticky {
		m.revoke(ctx, m.owned)
	}
	return nil
}

func (m *Member) sessionExpired() bool { return time.Since(m.lastAnswerAt) > m.config.SessionTimeout }

func (m *Member) revoke(ctx context.Context, partitions []model.TopicPartition) {
	if len(partitions) > 0 {
		m.listener.Revoking(ctx, partitions)
		m.owned = without(m.owned, partitions)
	}
}

func (m *Member) heartbeat(ctx context.Context) error {
	ctx, cancel := context.WithTimeoutCause(ctx, m.config.SessionTimeout/2, errors.New("no answer to a heartbeat"))
	defer cancel()
	answer, err := send(ctx, m, m.pools.admin.Pool(), (*conn.Conn).Heartbeat, &sarama.HeartbeatRequest{
		Version: 4, GroupId: m.config.Group, GenerationId: m.generation.Number, MemberId: m.id, GroupInstanceId: m.instanceID(),
	})
	if err != nil {
		return err
	}
	return m.check(answer.Err)
}

// Leave makes the group rebalance at once, also for a static member.
func (m *Member) Leave(ctx context.Context) (err error) {
	mayBeStaticMember := m.joinUnanswered && m.config.InstanceID != ""
	if m.id == "" && !mayBeStaticMember {
		return nil
	}
	for range 3 { // the coordinator may have moved
		err = m.leaveGroup(ctx)
		switch code := admin.Code(err); {
		case err == nil, code == sarama.ErrUnknownMemberId, code == sarama.ErrFencedInstancedId, code == sarama.ErrGroupIDNotFound:
			m.id, m.joinUnanswered, m.owned = "", false, nil
			return nil
		}
	}
	return m.explain(err)
}

func (m *Member) leaveGroup(ctx context.Context) error {
	answer, err := send(ctx, m, m.pools.admin.Pool(), (*conn.Conn).LeaveGroup, &sarama.LeaveGroupRequest{
		Version: 5, GroupId: m.config.Group, MemberId: m.id,
		Members: []sarama.MemberIdentity{{MemberId: m.id, GroupInstanceId: m.instanceID(), Reason: new("lagtop is leaving")}},
	})
	switch {
	case err != nil:
		return err
	case answer.Err == sarama.ErrNoError && len(answer.Members) == 1:
		return m.check(answer.Members[0].Err)
	}
	return m.check(answer.Err)
}

func (m *Member) instanceID() *string {
	if m.config.InstanceID == "" {
		return nil
	}
	return &m.config.InstanceID
}

// without returns the partitions that are not among the sorted others.
func without(partitions, others []model.TopicPartition) []model.TopicPartition {
	return slices.DeleteFunc(slices.Clone(partitions), func(p model.TopicPartition) bool {
		_, found := slices.BinarySearchFunc(others, p, model.TopicPartition.Compare)
		return found
	})
}
