package admin

import (
	"cmp"
	"slices"
	"strings"

	"github.com/IBM/sarama"

	"lagtop/model"
)

// Description is what one broker said about one group. Its rows have commits and owners, and no logs.
// Its status is GroupUnreachable if that broker is not the coordinator, or is not ready.
type Description struct {
	model.Group
	// Listed means that the broker named the group in its answer to ListGroups.
	Listed bool
	// Before is the group as it was last read, or nil. If neither commits nor members have changed, the group shares its rows, logs and all.
	Before *model.Group

	client *Client
	// The members and the commits are read side by side, each with its own error code.
	describeCode, commitsCode sarama.KError
	// unnamedTopics means that an assignment has a topic id that the client does not know.
	unnamedTopics bool
}

func (c *Client) newDescription(name string, groupType model.GroupType) *Description {
	return &Description{Group: model.Group{Name: name, Type: groupType}, client: c}
}

// unknownAsType is the coordinator's answer both for no such group and for a group of another type.
func (g *Description) unknownAsType() bool {
	return g.describeCode == sarama.ErrGroupIDNotFound || g.describeCode == sarama.ErrNoError && g.State == model.StateDead
}

// knownAsType means that the group exists, and is of the type that it was asked about as.
func (g *Description) knownAsType() bool {
	return g.describeCode == sarama.ErrTopicAuthorizationFailed || g.describeCode == sarama.ErrNoError && g.State != model.StateDead
}

// Refusal is the code that kept the group from being read, if any.
func (g *Description) Refusal() sarama.KError {
	for _, code := range []sarama.KError{g.describeCode, g.commitsCode} {
		if code != sarama.ErrNoError && code != sarama.ErrGroupIDNotFound && code != sarama.ErrTopicAuthorizationFailed {
			return code
		}
	}
	return sarama.ErrNoError
}

// finish turns a broker's answers into a status, sorted members, and a row for
// each partition that is committed or assigned.
func (g *Description) finish(broker int32) {
	switch refusal := g.Refusal(); {
	case refusal == sarama.ErrGroupAuthorizationFailed:
		g.Group = model.Group{Name: g.Name, Status: model.GroupDenied}
	case refusal != sarama.ErrNoError:
		g.Group = model.Group{Name: g.Name, Status: model.GroupUnreachable}
	case g.unknownAsType() && len(g.Rows) == 0:
		g.Group = model.Group{Name: g.Name, Status: model.GroupNotFound}
	default:
		g.client.hasOffsetsTopic.Store(true)
		g.Status, g.Coordinator = model.GroupOK, model.Some(broker)
		g.MembersHidden = g.describeCode == sarama.ErrTopicAuthorizationFailed
		g.joinMembersToRows()
	}
}

func (g *Description) sortMembers() {
	slices.SortFunc(g.Members, func(a, b model.Member) int { return strings.Compare(a.ID, b.ID) })
	for i := range g.Members {
		member := &g.Members[i]
		member.Host = Host(member.Host)
		slices.Sort(member.Topics)
		slices.SortFunc(member.Assigned, model.TopicPartition.Compare)
		slices.SortFunc(member.Target, model.TopicPartition.Compare)
		member.Assigned = slices.Compact(member.Assigned)
	}
}

// shareMembers puts the members in order, and shares them with the group as it was if they are the same. It reports whether they are.
func (g *Description) shareMembers() bool {
	if g.Before != nil && model.Same(g.Members, g.Before.Members) {
		return true
	}
	if g.sortMembers(); g.Before == nil || !slices.EqualFunc(g.Members, g.Before.Members, model.Member.SameAs) {
		return false
	}
	g.Members = g.Before.Members
	return true
}

// disownRows leaves shared rows as if they had just been fetched.
func (g *Description) disownRows() {
	g.Rows = slices.DeleteFunc(g.EditRows(), func(r model.Row) bool { return !r.Committed.Known() })
	for i := range g.Rows {
		g.Rows[i].Owner, g.Rows[i].Unsubscribed = "", false
	}
}

func (g *Description) joinMembersToRows() {
	if sameMembers := g.shareMembers(); g.SharesRows() {
		if sameMembers && g.State == g.Before.State {
			return
		}
		g.disownRows()
	}
	g.SortRows()
	var uncommitted []model.Row
	for i := range g.Members {
		member := &g.Members[i]
		for _, partition := range member.Assigned {
			if row := g.Row(partition); row != nil {
				row.Owner = cmp.Or(row.Owner, member.ID)
			} else {
				uncommitted = append(uncommitted, model.Row{TopicPartition: partition, Owner: member.ID, Shared: g.Type == model.TypeShare})
			}
		}
	}
	g.AddRows(uncommitted)
}
