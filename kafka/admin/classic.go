package admin

import (
	"hash/maphash"
	"strings"

	"github.com/IBM/sarama"
	"github.com/twmb/franz-go/pkg/kmsg"

	"lagtop/kafka/conn"
	"lagtop/model"
)

// classicGroups is an answer to DescribeGroups whose strings are all part of one buffer. Whoever keeps one must copy it.
type classicGroups struct {
	kmsg.DescribeGroupsResponse
	answerBuffer
}

var classicGroupsSpares spares[classicGroups]

// ReadFrom implements [kmsg.Response].
func (a *classicGroups) ReadFrom(src []byte) error { return a.UnsafeReadFrom(src) }

// describeClassic decodes the members only of a group whose description has changed.
func describeClassic(broker *conn.Conn, groups Descriptions) error {
	answer := classicGroupsSpares.take()
	defer classicGroupsSpares.giveBack(answer)
	if err := broker.Request(&kmsg.DescribeGroupsRequest{Version: 5, Groups: groups.expect()}, answer); err != nil {
		return err
	}
	for i := range answer.Groups {
		described := &answer.Groups[i]
		group := groups.answered(described.Group, sarama.KError(described.ErrorCode))
		if group == nil {
			continue
		}
		group.State, group.ProtocolType, group.Assignor = model.GroupState(intern(described.State)), intern(described.ProtocolType), intern(described.Protocol)
		if group.MembersDigest = digestOfMembers(described); group.Before != nil && group.MembersDigest == group.Before.MembersDigest {
			group.Members = group.Before.Members
			continue
		}
		for j := range described.Members {
			group.Members = append(group.Members, classicMember(&described.Members[j], group.ProtocolType))
		}
	}
	return nil
}

func classicMember(m *kmsg.DescribeGroupsResponseGroupMember, protocolType string) model.Member {
	member := model.Member{ID: strings.Clone(m.MemberID), ClientID: strings.Clone(m.ClientID), Host: strings.Clone(m.ClientHost), InstanceID: NullableString(m.InstanceID)}
	member.InstanceID.Value = strings.Clone(member.InstanceID.Value)
	if protocolType == model.ProtocolConsumer {
		DecodeConsumer(&member, m.ProtocolMetadata, m.MemberAssignment)
	}
	return member
}

// digestOfMembers is the same for the same members in any order.
func digestOfMembers(g *kmsg.DescribeGroupsResponseGroup) uint64 {
	type member struct {
		id, clientID, host       string
		instanceID               model.Maybe[string]
		subscription, assignment uint64
	}
	sum := maphash.String(digestSeed, g.ProtocolType)
	for i := range g.Members {
		m := &g.Members[i]
		sum += maphash.Comparable(digestSeed, member{
			m.MemberID, m.ClientID, m.ClientHost, NullableString(m.InstanceID),
			maphash.Bytes(digestSeed, m.ProtocolMetadata), maphash.Bytes(digestSeed, m.MemberAssignment),
		})
	}
	return sum
}
