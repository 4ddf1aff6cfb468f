package admin

import (
	"cmp"
	"slices"
	"strings"

	"github.com/IBM/sarama"
	"github.com/twmb/franz-go/pkg/kmsg"

	"lagtop/model"
)

// Expected is a group as it was last read, or only its name.
type Expected struct {
	*model.Group
	// Dormant means that its commits are known not to have changed.
	Dormant bool
}

// ExpectName adds a group that has not been read to those that are expected, which stay sorted.
func ExpectName(expected []Expected, name string) []Expected {
	i, found := slices.BinarySearchFunc(expected, name, Expected.compare)
	if found {
		return expected
	}
	return slices.Insert(expected, i, Expected{Group: &model.Group{Name: name}})
}

// staysDormant reports whether the group's rows still hold, given how it is listed now.
func (e *Expected) staysDormant(listed *kmsg.ListGroupsResponseGroup) bool {
	if !e.Dormant || !canKeepRows(e.Group) {
		return false
	}
	sameKind := strings.EqualFold(typeOf(listed), string(e.Type)) && listed.ProtocolType == e.ProtocolType
	return sameKind && e.State == model.StateEmpty && model.GroupState(listed.GroupState) == model.StateEmpty
}

// sortOut compares a broker's list with what was expected of it.
func (c *Client) sortOut(listed *groupList, expected []Expected) BrokerGroups {
	listedAs, unexpected := listed.match(expected)
	answer := BrokerGroups{StillDormant: make([]string, 0, len(expected)), ListCode: sarama.KError(listed.ErrorCode)}
	for i, e := range expected {
		var group *Description
		switch entry := listedAs[i]; {
		case entry == nil:
			group = c.newDescription(e.Name, cmp.Or(e.Type, model.TypeClassic))
		case e.staysDormant(entry):
			answer.StillDormant = append(answer.StillDormant, e.Name)
			continue
		default:
			group = c.newListed(e.Name, entry) // one copy of a name is quicker to compare than two
		}
		group.Before, answer.Groups = e.Group, append(answer.Groups, group)
	}
	for _, entry := range unexpected {
		answer.Groups = append(answer.Groups, c.newListed(strings.Clone(entry.Group), entry))
	}
	answer.Groups.sort()
	return answer
}

// match has each expected group's entry in the list, or nil, and the other entries in order.
func (l *groupList) match(expected []Expected) (listedAs, unexpected []*kmsg.ListGroupsResponseGroup) {
	listedAs = make([]*kmsg.ListGroupsResponseGroup, len(expected))
	l.places = slices.Grow(l.places[:0], len(l.Groups))[:len(l.Groups)]
	for j := range l.Groups {
		entry, i := &l.Groups[j], l.places[j]
		found := i < len(expected) && expected[i].Name == entry.Group
		if !found {
			i, found = slices.BinarySearchFunc(expected, entry.Group, Expected.compare)
		}
		if l.places[j] = i; found {
			listedAs[i] = entry
		} else {
			unexpected = append(unexpected, entry)
		}
	}
	slices.SortFunc(unexpected, func(a, b *kmsg.ListGroupsResponseGroup) int { return strings.Compare(a.Group, b.Group) })
	return listedAs, slices.CompactFunc(unexpected, func(a, b *kmsg.ListGroupsResponseGroup) bool { return a.Group == b.Group })
}

func (e Expected) compare(name string) int { return strings.Compare(e.Name, name) }
