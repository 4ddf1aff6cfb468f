package member

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"time"

	"github.com/IBM/sarama"
	"github.com/twmb/franz-go/pkg/kmsg"

	"lagtop/model"
)

// signature is the client id with which a member asks for its id. Kafka makes
// the id from it, so lagtops know each other whatever their client.id.
const signature = "lagtop"

var signedID = regexp.MustCompile(`^` + signature + `-[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$`)

// IsLagtop reports whether a member is known to be a lagtop. One with a client.id
// of its own passes for an application if it is static, or in a KIP-848 group.
func IsLagtop(m *model.Member) bool {
	return m.ClientID == signature || !m.InstanceID.Known && signedID.MatchString(m.ID)
}

// join takes part in rebalances until one leaves the member with a settled assignment.
func (m *Member) join(ctx context.Context) error {
	for {
		m.listener.Rebalancing(ctx)
		if err := m.listener.Vet(ctx, m.id); err != nil {
			return err
		}
		var err error
		if m.subscribed, err = m.subscription(ctx); err != nil {
			return err
		}
		joined, err := m.joinGroup(ctx)
		if err != nil {
			return err
		}
		// Should the sync fail, what we own is still ours as of this generation.
		m.id, m.heardAt = joined.MemberID, time.Now()
		m.generation = Generation{MemberID: m.id, Number: joined.Generation, Leader: joined.LeaderID == m.id}
		if joined.Protocol != nil {
			m.generation.Assignor = Assignor(*joined.Protocol)
		}
		if err := m.listener.Vet(ctx, m.id); err != nil {
			return err
		}
		assigned, err := m.syncGroup(ctx, joined)
		if err != nil {
			return err
		}
		if m.adopt(ctx, assigned) {
			return nil
		}
	}
}

// adopt takes on an assignment, and is false if another rebalance must hand over what it gave up.
func (m *Member) adopt(ctx context.Context, assigned []model.TopicPartition) (settled bool) {
	added, taken := without(assigned, m.owned), without(m.owned, assigned)
	if len(taken) > 0 && m.generation.Assignor != CooperativeSticky {
		m.listener.Lost(taken, "the group has changed its assignor")
		taken = nil
	}
	m.heardAt = time.Now()
	m.listener.Trouble(nil)
	m.listener.Assigned(m.generation, added)
	m.revoke(ctx, taken)
	m.owned, m.previous = assigned, assigned
	return len(taken) == 0
}

func (m *Member) joinGroup(ctx context.Context) (*kmsg.JoinGroupResponse, error) {
	pool, asking := m.patient, ctx
	if m.id == "" && m.config.InstanceID == "" {
		// The answer with the member id is awaited even if ctx ends, since leaving needs it.
		pool, asking = m.signed, context.WithoutCancel(ctx)
	}
	for {
		request := &kmsg.JoinGroupRequest{
			Group: m.config.Group, MemberID: m.id, InstanceID: m.instanceID(), ProtocolType: model.ProtocolConsumer,
			SessionTimeoutMillis:   int32(m.config.SessionTimeout.Milliseconds()),
			RebalanceTimeoutMillis: int32(m.config.RebalanceTimeout.Milliseconds()),
		}
		for _, assignor := range m.config.Assignors {
			request.Protocols = append(request.Protocols, kmsg.JoinGroupRequestProtocol{Name: string(assignor), Metadata: m.metadata(assignor)})
		}
		var answer kmsg.JoinGroupResponse
		err := m.ask(asking, pool, request, &answer, &answer.ErrorCode)
		m.asked = err != nil && answer.ErrorCode == 0
		if !errors.Is(err, sarama.ErrMemberIdRequired) || m.id != "" || answer.MemberID == "" {
			return &answer, err
		}
		m.id, pool, asking = answer.MemberID, m.patient, ctx
	}
}

func (m *Member) syncGroup(ctx context.Context, joined *kmsg.JoinGroupResponse) ([]model.TopicPartition, error) {
	request := &kmsg.SyncGroupRequest{
		Group: m.config.Group, Generation: joined.Generation, MemberID: m.id, InstanceID: m.instanceID(),
		ProtocolType: new(model.ProtocolConsumer), Protocol: joined.Protocol,
	}
	m.planned = nil
	if m.generation.Leader && len(joined.Members) > 0 {
		plan, err := m.plan(ctx, joined.Members)
		if err != nil {
			return nil, err
		}
		if !joined.SkipAssignment {
			request.GroupAssignment = plan
		}
	}
	var answer kmsg.SyncGroupResponse
	if err := m.ask(ctx, m.patient, request, &answer, &answer.ErrorCode); err != nil {
		return nil, err
	}
	return decodeAssignment(answer.MemberAssignment)
}

func refusal(code int16) error {
	if code == 0 {
		return nil
	}
	return sarama.KError(code)
}

// passing reports whether a failure is of the way to the coordinator, and says nothing of the membership.
func passing(err error) bool {
	code, refused := errors.AsType[sarama.KError](err)
	return err != nil && !refused || code == sarama.ErrNotCoordinatorForConsumer || code == sarama.ErrRequestTimedOut ||
		code == sarama.ErrConsumerCoordinatorNotAvailable || code == sarama.ErrOffsetsLoadInProgress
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
	if passing(err) {
		return errors.New("the group has no coordinator just now")
	}
	return Final("the coordinator refuses lagtop: " + code.Error())
}
