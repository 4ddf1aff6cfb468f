package rebalance

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"lagtop/model"
)

// Roster is a group between two rebalances. It is not changed once published.
type Roster struct {
	Type model.GroupType
	// Generation is a classic group's generation, which only the offsets topic tells, or another's epoch.
	Generation model.Maybe[int32]
	Assignor   string
	// LeaderID is the member that assigned the partitions, if the group has one and we know it.
	LeaderID string
	Members  []Member // by id

	// revoked are the partitions that an unfinished rebalance left without an owner.
	revoked []model.TopicPartition
}

// Member is a consumer as it was in one roster.
type Member struct {
	model.Member
	// The timeouts are zero unless the offsets topic told them. A Java or
	// librdkafka client's rebalance timeout is its max.poll.interval.ms.
	SessionTimeout, RebalanceTimeout time.Duration

	// subscriptionUnknown marks a member whose subscription was recorded before the records that were read.
	subscriptionUnknown bool
}

// Label is the member's name with its host: "api-7 (10.0.4.2)".
func (m *Member) Label() string {
	if m.Host == "" {
		return m.Name()
	}
	return m.Name() + " (" + m.Host + ")"
}

// stableID is what stays the same while a member keeps its place in the group.
func (m *Member) stableID() string {
	if instance, static := m.InstanceID.Get(); static {
		return "instance " + instance
	}
	return "member " + m.ID
}

// emptyClassic is the roster of most groups of a large cluster.
var emptyClassic = &Roster{Type: model.TypeClassic}

// rosterOf takes the roster before, which may be nil.
func rosterOf(g *model.Group, before *Roster) *Roster {
	if g.Type == model.TypeClassic && len(g.Members) == 0 && g.Assignor == "" {
		return emptyClassic
	}
	roster := &Roster{Type: g.Type, Generation: g.Epoch, Assignor: g.Assignor, Members: make([]Member, len(g.Members))}
	for i, member := range g.Members {
		member.Target = nil
		roster.Members[i].Member = member
	}
	roster.revoked = revocations(before, roster)
	return roster
}

// Member returns the member with that id, or nil.
func (r *Roster) Member(id string) *Member {
	i, found := slices.BinarySearchFunc(r.Members, id, func(m Member, id string) int { return strings.Compare(m.ID, id) })
	if !found {
		return nil
	}
	return &r.Members[i]
}

// Leader returns the member that assigned the partitions, or nil.
func (r *Roster) Leader() *Member { return r.Member(r.LeaderID) }

// leadsTo reports whether a generation is the roster's own or the next.
func (r *Roster) leadsTo(generation int32) bool {
	return r.Generation == model.Some(generation) || r.Generation == model.Some(generation-1)
}

func (r *Roster) state() model.GroupState {
	if len(r.Members) == 0 {
		return model.StateEmpty
	}
	return model.StateStable
}

func (r *Roster) mode() Mode {
	switch {
	case r.Type != model.TypeClassic, r.Assignor == "cooperative-sticky", r.Assignor == "stream":
		return ModeCooperative
	case r.Assignor == "range", r.Assignor == "roundrobin", r.Assignor == "sticky":
		return ModeEager
	}
	return ""
}

// MayTakeTwoRounds reports whether the group reads Stable in the middle of a rebalance, as a classic cooperative one does. r may be nil.
func (r *Roster) MayTakeTwoRounds() bool {
	return r != nil && r.Type == model.TypeClassic && r.mode() != ModeEager
}

// sessionTimeout is the longest of the members'. r may be nil.
func (r *Roster) sessionTimeout() (longest time.Duration) {
	for i := 0; r != nil && i < len(r.Members); i++ {
		longest = max(longest, r.Members[i].SessionTimeout)
	}
	return longest
}

func (r *Roster) weight() int {
	if r == nil {
		return 0
	}
	weight := 0
	for i := range r.Members {
		weight += 12 + len(r.Members[i].Topics) + len(r.Members[i].Assigned)
	}
	return weight
}

// describes reports whether a polled group still is this roster.
func (r *Roster) describes(g *model.Group) bool {
	return r.Generation == g.Epoch && slices.EqualFunc(r.Members, g.Members, func(a Member, b model.Member) bool {
		return a.ID == b.ID && slices.Equal(a.Assigned, b.Assigned) && sameSubscription(&a.Member, &b)
	})
}

// sameOwners reports whether both rosters have the same members, each with the same partitions.
func (r *Roster) sameOwners(other *Roster) bool {
	return slices.EqualFunc(r.Members, other.Members, func(a, b Member) bool {
		return a.ID == b.ID && slices.Equal(a.Assigned, b.Assigned)
	})
}

func (r *Roster) sameMembers(other *Roster) bool {
	return slices.EqualFunc(r.Members, other.Members, func(a, b Member) bool { return a.ID == b.ID })
}

func sameSubscription(a, b *model.Member) bool {
	cannotTell := a.Unreadable || b.Unreadable
	return cannotTell || a.Pattern == b.Pattern && slices.Equal(a.Topics, b.Topics)
}

func (r *Roster) byStableID() map[string]*Member {
	members := make(map[string]*Member, len(r.Members))
	for i := range r.Members {
		members[r.Members[i].stableID()] = &r.Members[i]
	}
	return members
}

// ownership is a partition with a member that owns it.
type ownership struct {
	model.TopicPartition
	owner *Member
}

// ownerships are sorted. A partition has one at most, except in a share group.
func (r *Roster) ownerships() (all []ownership) {
	for i := range r.Members {
		all = slices.Grow(all, len(r.Members[i].Assigned))
		for _, p := range r.Members[i].Assigned {
			all = append(all, ownership{p, &r.Members[i]})
		}
	}
	slices.SortFunc(all, func(a, b ownership) int {
		return cmp.Or(a.Compare(b.TopicPartition), strings.Compare(a.owner.ID, b.owner.ID))
	})
	return all
}

func (r *Roster) subscribes(topic string) bool {
	return slices.ContainsFunc(r.Members, func(m Member) bool { return slices.Contains(m.Topics, topic) })
}

// partitionCounts counts the partitions of each topic that the group shares out.
func (r *Roster) partitionCounts() map[string]int32 {
	partitionCounts := map[string]int32{}
	note := func(partitions []model.TopicPartition) {
		for _, p := range partitions {
			partitionCounts[p.Topic] = max(partitionCounts[p.Topic], p.Partition+1)
		}
	}
	note(r.revoked)
	for i := range r.Members {
		note(r.Members[i].Assigned)
	}
	return partitionCounts
}

func (r *Roster) subscriptionUnknown() bool {
	return slices.ContainsFunc(r.Members, func(m Member) bool { return m.subscriptionUnknown })
}

func (r *Roster) readable() bool {
	return !slices.ContainsFunc(r.Members, func(m Member) bool { return m.Unreadable })
}
