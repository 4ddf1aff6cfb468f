package member

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"time"

	"github.com/IBM/sarama"

	"lagtop/kafka/admin"
	"lagtop/kafka/conn"
	"lagtop/model"
)

// lagtopClientID is the client id with which a member asks for its id. Kafka makes
// the id from it, so lagtops know each other whatever their client.id.
const lagtopClientID = "lagtop"

var lagtopMemberID = regexp.MustCompile(`^` + lagtopClientID + `-[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$`)

// IsLagtop reports whether a member is known to be a lagtop. One with a client.id
// of its own passes for an application if it is static, or in a KIP-848 group.
func IsLagtop(m *model.Member) bool {
	return m.ClientID == lagtopClientID || !m.InstanceID.Known && lagtopMemberID.MatchString(m.ID)
}

// join takes part in rebalances until one leaves the member with a settled assignment.
func (m *Member) join(ctx context.Context) error {
	for {
		m.listener.Rebalancing(ctx)
		if err := m.listener.Vet(ctx, m.id); err != nil {
			return err
		}
		subscribed, err := m.subscription(ctx)
		if err != nil {
			return err
		}
		m.subscribed = subscribed
		joined, err := m.joinGroup(ctx)
		if err != nil {
			return err
		}
		// Should the sync fail, what we own is still ours as of this generation.
		m.id, m.lastAnswerAt = joined.MemberId, time.Now()
		m.generation = Generation{MemberID: m.id, Number: joined.GenerationId, Assignor: Assignor(joined.GroupProtocol), Leader: joined.LeaderId == m.id}
		if err := m.listener.Vet(ctx, m.id); err != nil {
			return err
		}
		assigned, err := m.syncGroup(ctx, joined)
		if err != nil {
			return err
		}
		if m.applyAssignment(ctx, assigned) {
			return nil
		}
	}
}

// applyAssignment is false if another rebalance must hand over what it gave up.
func (m *Member) applyAssignment(ctx context.Context, assigned []model.TopicPartition) (settled bool) {
	added, taken := without(assigned, m.owned), without(m.owned, assigned)
	if len(taken) > 0 && m.generation.Assignor != CooperativeSticky {
		m.listener.Lost(taken, "the group has changed its assignor")
		taken = nil
	}
	m.lastAnswerAt = time.Now()
	m.listener.Trouble(nil)
	m.listener.Assigned(m.generation, added)
	m.revoke(ctx, taken)
	m.owned, m.previous = assigned, assigned
	return len(taken) == 0
}

func (m *Member) joinGroup(ctx context.Context) (*sarama.JoinGroupResponse, error) {
	pool, requestCtx := m.pools.joins, ctx
	if m.id == "" && m.config.InstanceID == "" {
		// The answer with the member id is awaited even if ctx ends, since leaving needs it.
		pool, requestCtx = m.pools.memberIDs, context.WithoutCancel(ctx)
	}
	for {
		request := &sarama.JoinGroupRequest{
			Version: 8, GroupId: m.config.Group, MemberId: m.id, GroupInstanceId: m.instanceID(), ProtocolType: model.ProtocolConsumer,
			SessionTimeout:   int32(m.config.SessionTimeout.Milliseconds()),
			RebalanceTimeout: int32(m.config.RebalanceTimeout.Milliseconds()),
		}
		for _, assignor := range m.config.Assignors {
			if err := m.addSubscription(request, assignor); err != nil {
				return nil, err
			}
		}
		answer, err := send(requestCtx, m, pool, (*conn.Conn).JoinGroup, request)
		m.joinUnanswered = err != nil
		if err != nil {
			return nil, err
		}
		gotID := answer.Err == sarama.ErrMemberIdRequired && m.id == "" && answer.MemberId != ""
		if !gotID {
			return answer, m.check(answer.Err)
		}
		m.id, pool, requestCtx = answer.MemberId, m.pools.joins, ctx
	}
}

func (m *Member) syncGroup(ctx context.Context, joined *sarama.JoinGroupResponse) (assigned []model.TopicPartition, err error) {
	request := &sarama.SyncGroupRequest{
		Version: 5, GroupId: m.config.Group, GenerationId: joined.GenerationId, MemberId: m.id, GroupInstanceId: m.instanceID(),
		ProtocolType: new(model.ProtocolConsumer), ProtocolName: &joined.GroupProtocol,
	}
	m.partitionCounts = nil
	switch {
	case m.generation.Leader && len(joined.Members) > 0:
		err = m.assign(ctx, joined.Members, request)
	case m.config.InstanceID != "":
		// Before JoinGroup version 9, which sarama lacks, a static member that returns is not told
		// if it is the leader. Nobody else would then notice new partitions (KIP-814).
		m.partitionCounts, err = m.countPartitions(ctx, m.subscribed)
	}
	if err != nil {
		return nil, err
	}
	answer, err := send(ctx, m, m.pools.joins, (*conn.Conn).SyncGroup, request)
	if err != nil {
		return nil, err
	}
	if err := m.check(answer.Err); err != nil {
		return nil, err
	}
	return decodeAssignment(answer.MemberAssignment)
}

// transient reports whether a failure was in reaching the coordinator, and says nothing of the membership.
func transient(err error) bool {
	return admin.Retriable(err) || err != nil && admin.Code(err) == sarama.ErrNoError
}

// explain puts Kafka's refusals in words, as [Final] where trying again cannot help.
func (m *Member) explain(err error) error {
	code, refused := errors.AsType[sarama.KError](err)
	if !refused {
		return err
	}
	switch code {
	case sarama.ErrUnknownMemberId, sarama.ErrIllegalGeneration:
		return errors.New("lagtop has fallen out of the group, and is joining again")
	case sarama.ErrGroupAuthorizationFailed:
		return Final("this user may not join the group; that needs Read on it")
	case sarama.ErrFencedInstancedId:
		return Final(fmt.Sprintf("another member has joined with group.instance.id %q", m.config.InstanceID))
	case sarama.ErrInconsistentGroupProtocol:
		return Final("the members support none of the assignors in partition.assignment.strategy")
	case sarama.ErrInvalidSessionTimeout:
		return Final(fmt.Sprintf("the broker refuses session.timeout.ms=%d; it must lie between the broker's group.min.session.timeout.ms and group.max.session.timeout.ms",
			m.config.SessionTimeout.Milliseconds()))
	case sarama.ErrGroupMaxSizeReached:
		return Final("the group has as many members as the broker allows")
	case sarama.ErrInvalidGroupId:
		return Final("Kafka does not allow this name for a group")
	}
	if transient(err) {
		return errors.New("the group has no coordinator just now")
	}
	return Final("the coordinator refuses lagtop: " + code.Error())
}
