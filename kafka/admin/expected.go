package admin

import (
	"cmp"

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

// staysDormant reports whether the group's rows still hold, given how it is listed now.
func (e *Expected) staysDormant(listed *kmsg.ListGroupsResponseGroup) bool {
	if !e.Dormant || !canKeepRows(e.Group) {
		return false
	}
	sameKind := typeOf(listed) == e.Type && listed.ProtocolType == e.ProtocolType
	return sameKind && e.State == model.StateEmpty && model.GroupState(listed.GroupState) == model.StateEmpty
}

// sortOut compares a broker's list with what was expected of it.
func (c *Client) sortOut(listed *groupList, expected []Expected) BrokerGroups {
	indexes, dormant := listed.expected, make([]bool, len(expected))
	defer clear(indexes)
	for i := range expected {
		indexes[expected[i].Name] = i
	}
	answer := BrokerGroups{Groups: batch{}, StillDormant: make([]string, 0, len(expected)), ListCode: sarama.KError(listed.ErrorCode)}
	for j := range listed.Groups {
		if i, isExpected := indexes[listed.Groups[j].Group]; isExpected && expected[i].staysDormant(&listed.Groups[j]) {
			dormant[i] = true
			continue
		}
		group := c.newListed(&listed.Groups[j])
		answer.Groups[group.Name] = group
	}
	for i, e := range expected {
		if dormant[i] {
			answer.StillDormant = append(answer.StillDormant, e.Name)
			continue
		}
		if answer.Groups[e.Name] == nil {
			answer.Groups[e.Name] = c.newDescription(e.Name, cmp.Or(e.Type, model.TypeClassic))
		}
		group := answer.Groups[e.Name]
		group.Before, group.Name = e.Group, e.Name // one copy of a name is quicker to compare than two
	}
	return answer
}
