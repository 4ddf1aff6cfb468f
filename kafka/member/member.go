// Package member holds a place in a consumer group, and does nothing else: it
// neither fetches nor commits, so no reader can hold up a rebalance.
//
// It speaks the classic protocol, which KIP-848 groups accept too. The
// assignors are sarama's, but the loop is not, because a guest in somebody
// else's group needs more than sarama's gives: to look round before every join,
// to leave in the middle of one, to leave as a static member, and to tell
// partitions that were lost from those that were revoked.
package member

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"time"

	"github.com/IBM/sarama"
	"github.com/twmb/franz-go/pkg/kmsg"

	"lagtop/kafka/conn"
	"lagtop/kafka/fetch"
	"lagtop/model"
)

// Config says which group to join, and for what.
type Config struct {
	Group, InstanceID string
	// The subscription is Topics and every topic that Include matches.
	Topics  []string
	Include *regexp.Regexp
	// Assignors are in order of preference.
	Assignors []Assignor

	SessionTimeout, HeartbeatInterval, RebalanceTimeout time.Duration
	// TopicInterval is the time between looks for new topics and partitions.
	TopicInterval time.Duration
}

// Generation is a member's place in one generation of its group.
type Generation struct {
	MemberID string
	Number   int32
	Assignor Assignor
	Leader   bool
}

// Listener hears of a membership's course, from the goroutine of [Member.Run].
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
	// A join may rightly take as long as the group's slowest member, so it has a
	// patient pool. The signed one only asks for the member id.
	quick, patient, signed *conn.Pool
	topics                 *fetch.Reader
	coordinators           map[*conn.Pool]int32

	id         string
	generation Generation
	subscribed []string
	// owned is sorted, and previous is what the sticky assignor tries to give back.
	owned, previous []model.TopicPartition
	// planned has the partition counts that this member, as leader, last shared out.
	planned map[string]int
	// asked means that a join is out, so the group may count us in although no answer came.
	asked   bool
	heardAt time.Time
}

const (
	// javaRebalanceTimeout is how long a rebalance waits for a Java member by default.
	javaRebalanceTimeout = 5 * time.Minute
	noGeneration         = -1
)

// New returns a member that joins nothing until [Member.Run], and that the caller must close.
func New(cluster *conn.Writable, config Config, listener Listener) *Member {
	m := &Member{
		config: config, listener: listener, coordinators: map[*conn.Pool]int32{},
		quick:   cluster.NewPool(0),
		patient: cluster.NewPool(max(config.RebalanceTimeout, javaRebalanceTimeout)),
		signed:  cluster.WithClientID(signature).NewPool(0),
	}
	m.topics = fetch.NewReader(m.quick)
	m.generation.Number = noGeneration
	return m
}

// Close closes the connections. It does not leave the group.
func (m *Member) Close() {
	m.quick.Close()
	m.patient.Close()
	m.signed.Close()
}

// Run joins, and stays through every rebalance, until ctx ends or with a [Final]
// error. Either way the member is still in the group: [Member.Leave] should follow.
func (m *Member) Run(ctx context.Context) error {
	for failures := 0; ; {
		err := m.join(ctx)
		if err == nil {
			failures = 0
			err = m.stay(ctx)
		}
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if err == nil {
			continue
		}
		m.recover(err)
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

// recover gives up whatever a failure shows to be gone.
func (m *Member) recover(err error) {
	switch code, _ := errors.AsType[sarama.KError](err); {
	case code == sarama.ErrUnknownMemberId:
		m.id = ""
		m.lose("the group has dropped lagtop")
	case code == sarama.ErrIllegalGeneration:
		m.lose("the group has moved on to a later generation")
	case code == sarama.ErrFencedInstancedId:
		m.id, m.asked = "", false // leaving would throw out the member that took our place
		m.lose("another member has taken the instance id")
	case time.Since(m.heardAt) > m.config.SessionTimeout:
		m.lose("the coordinator has not answered for session.timeout.ms")
	}
}

func (m *Member) lose(why string) {
	m.listener.Lost(m.owned, why)
	m.owned, m.previous, m.generation.Number = nil, nil, noGeneration
}

// stay heartbeats until it is time to join again, and then revokes what the assignor requires.
func (m *Member) stay(ctx context.Context) error {
	watching, stopWatching := context.WithCancel(ctx)
	defer stopWatching()
	changed := m.watchTopics(watching)
	beat := time.NewTicker(m.config.HeartbeatInterval)
	defer beat.Stop()
	for due := false; !due; {
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-changed:
			due = true
		case <-beat.C:
			err := m.heartbeat(ctx)
			switch due = errors.Is(err, sarama.ErrRebalanceInProgress); {
			case err == nil || due:
				m.heardAt = time.Now()
				m.listener.Trouble(nil)
			case ctx.Err() != nil || !passing(err) || time.Since(m.heardAt) > m.config.SessionTimeout:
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

func (m *Member) revoke(ctx context.Context, partitions []model.TopicPartition) {
	if len(partitions) > 0 {
		m.listener.Revoking(ctx, partitions)
		m.owned = without(m.owned, partitions)
	}
}

func (m *Member) heartbeat(ctx context.Context) error {
	ctx, cancel := context.WithTimeoutCause(ctx, m.config.SessionTimeout/2, errors.New("no answer to a heartbeat"))
	defer cancel()
	var answer kmsg.HeartbeatResponse
	request := &kmsg.HeartbeatRequest{Group: m.config.Group, Generation: m.generation.Number, MemberID: m.id, InstanceID: m.instanceID()}
	return m.ask(ctx, m.quick, request, &answer, &answer.ErrorCode)
}

// Leave makes the group rebalance at once, also for a static member.
func (m *Member) Leave(ctx context.Context) (err error) {
	if m.id == "" && (!m.asked || m.config.InstanceID == "") {
		return nil
	}
	for range 3 { // the coordinator may have moved
		var answer kmsg.LeaveGroupResponse
		request := &kmsg.LeaveGroupRequest{Group: m.config.Group, MemberID: m.id, Members: []kmsg.LeaveGroupRequestMember{
			{MemberID: m.id, InstanceID: m.instanceID(), Reason: new("lagtop is leaving")},
		}}
		if err = m.ask(ctx, m.quick, request, &answer, &answer.ErrorCode); err == nil && len(answer.Members) == 1 {
			err = refusal(answer.Members[0].ErrorCode)
		}
		switch code, _ := errors.AsType[sarama.KError](err); {
		case err == nil, code == sarama.ErrUnknownMemberId, code == sarama.ErrFencedInstancedId, code == sarama.ErrGroupIDNotFound:
			m.id, m.asked, m.owned = "", false, nil
			return nil
		}
	}
	return m.explain(err)
}

// ask puts a request to the coordinator. code points into the answer.
func (m *Member) ask(ctx context.Context, pool *conn.Pool, request kmsg.Request, answer kmsg.Response, code *int16) (err error) {
	coordinator, known := m.coordinators[pool]
	if !known {
		if coordinator, err = pool.Coordinator(ctx, m.config.Group); err != nil {
			return err
		}
		m.coordinators[pool] = coordinator
	}
	if err = pool.Do(ctx, coordinator, func(c *conn.Conn) error { return c.Request(request, answer) }); err == nil {
		err = refusal(*code)
	}
	if passing(err) && !errors.Is(err, context.Canceled) {
		clear(m.coordinators)
	}
	return err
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
