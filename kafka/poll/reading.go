package poll

import (
	"cmp"
	"slices"
	"strings"

	"github.com/IBM/sarama"

	"lagtop/kafka/wire"
	"lagtop/model"
)

// reading is what one broker said about one group.
type reading struct {
	model.Group
	listed bool
	// The error codes of the description and of the commits, which are read side by side.
	describeCode, commitsCode sarama.KError
}

// groupType reads a listed type. Brokers before 3.8 give none.
func groupType(listed string) model.GroupType {
	return cmp.Or(model.GroupType(strings.ToLower(listed)), model.TypeClassic)
}

// unknownToCoordinator is the answer both for no such group and for one of another type.
func (g *reading) unknownToCoordinator() bool {
	return g.describeCode == sarama.ErrGroupIDNotFound || g.describeCode == sarama.ErrNoError && g.State == model.StateDead
}

// refusal is the code that kept the group from being read, if any.
func (g *reading) refusal() sarama.KError {
	for _, code := range []sarama.KError{g.describeCode, g.commitsCode} {
		if code != sarama.ErrNoError && code != sarama.ErrGroupIDNotFound && code != sarama.ErrTopicAuthorizationFailed {
			return code
		}
	}
	return sarama.ErrNoError
}

// settle turns the broker's answers into a status, sorted members, and a row for
// each partition that is committed or assigned.
func (g *reading) settle() {
	switch refusal := g.refusal(); {
	case refusal == sarama.ErrGroupAuthorizationFailed:
		g.Group = unread(g.Name, model.GroupDenied)
	case refusal != sarama.ErrNoError:
		g.Group = unread(g.Name, model.GroupUnreachable)
	case g.unknownToCoordinator() && len(g.Rows) == 0:
		g.Group = unread(g.Name, model.GroupNotFound)
	default:
		g.Status = model.GroupOK
		g.MembersHidden = g.describeCode == sarama.ErrTopicAuthorizationFailed
		g.joinMembersToRows()
	}
}

func unread(name string, status model.GroupStatus) model.Group {
	return model.Group{Name: name, Status: status}
}

func (g *reading) joinMembersToRows() {
	slices.SortFunc(g.Members, func(a, b model.Member) int { return strings.Compare(a.ID, b.ID) })
	sortRows(g.Rows)
	var uncommitted []model.Row
	for i := range g.Members {
		member := &g.Members[i]
		member.Host = wire.Host(member.Host)
		slices.Sort(member.Topics)
		slices.SortFunc(member.Assigned, model.TopicPartition.Compare)
		slices.SortFunc(member.Target, model.TopicPartition.Compare)
		member.Assigned = slices.Compact(member.Assigned)
		for _, partition := range member.Assigned {
			if row := g.Row(partition); row != nil {
				row.Owner = cmp.Or(row.Owner, member.ID)
			} else {
				uncommitted = append(uncommitted, model.Row{TopicPartition: partition, Owner: member.ID, Shared: g.Type == model.TypeShare})
			}
		}
	}
	g.Rows = withRows(g.Rows, uncommitted)
}

// outranks chooses between two brokers' word on one group, as when its coordinator has just moved.
func (g *reading) outranks(other *reading) bool {
	rank := func(g *reading) int {
		return slices.Index([]model.GroupStatus{model.GroupUnreachable, model.GroupNotFound, model.GroupDenied, model.GroupStale, model.GroupOK}, g.Status)
	}
	// A deposed coordinator takes no more commits, so it has the lower offsets.
	progress := func(g *reading) (sum int64) {
		for i := range g.Rows {
			sum += g.Rows[i].Committed.Value
		}
		return sum
	}
	if g.listed != other.listed && g.Status == other.Status {
		return g.listed
	}
	return cmp.Or(
		cmp.Compare(rank(g), rank(other)),
		cmp.Compare(progress(g), progress(other)),
		cmp.Compare(other.Coordinator.Value, g.Coordinator.Value),
	) > 0
}
