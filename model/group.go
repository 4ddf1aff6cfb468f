package model

import (
	"slices"
	"strings"
	"time"
)

// GroupType is the rebalance protocol that a group's coordinator speaks with it.
type GroupType string

// The group types, by Kafka's names.
const (
	TypeClassic  GroupType = "classic"
	TypeConsumer GroupType = "consumer" // KIP-848
	TypeShare    GroupType = "share"
	TypeStreams  GroupType = "streams"
)

// IsLogged reports whether lagtop decodes such a group's records in the offsets topic. It does not for share and streams groups.
func (t GroupType) IsLogged() bool { return t == TypeClassic || t == TypeConsumer }

// ProtocolConsumer is the protocol type of groups whose members read partitions.
const ProtocolConsumer = "consumer"

// GroupState is a group's state in its coordinator's own word. It is empty when unknown.
type GroupState string

// The states that Kafka reports.
const (
	StateStable              GroupState = "Stable"
	StateEmpty               GroupState = "Empty"
	StateDead                GroupState = "Dead"
	StatePreparingRebalance  GroupState = "PreparingRebalance"
	StateCompletingRebalance GroupState = "CompletingRebalance"
	StateAssigning           GroupState = "Assigning"
	StateReconciling         GroupState = "Reconciling"
	StateNotReady            GroupState = "NotReady"
)

// Rebalancing reports whether assignments are changing, and so may be blank or out of date.
func (s GroupState) Rebalancing() bool {
	return s == StatePreparingRebalance || s == StateCompletingRebalance || s == StateAssigning || s == StateReconciling
}

// GroupStatus says how well a group could be read.
type GroupStatus string

const (
	// GroupOK is a group that its coordinator described in this refresh.
	GroupOK GroupStatus = "ok"
	// GroupStale is a group whose coordinator is slow, moving or gone. It holds
	// the last values that were read, as of ReadAt.
	GroupStale GroupStatus = "stale"
	// GroupUnreachable is a group that no coordinator has described yet.
	GroupUnreachable GroupStatus = "unreachable"
	// GroupDenied is a group that we may not describe.
	GroupDenied GroupStatus = "denied"
	// GroupNotFound is a named group that does not exist.
	GroupNotFound GroupStatus = "not-found"
)

// Group is a group of any type, with its members and partitions.
type Group struct {
	Name   string
	Status GroupStatus
	// ReadAt is when the coordinator was last asked and answered; zero if never.
	ReadAt time.Time
	Type   GroupType
	// ProtocolType is "consumer", "connect", "sr" and so on, or empty for a
	// group that commits without ever having had members.
	ProtocolType string
	State        GroupState
	Coordinator  Maybe[int32]
	Assignor     string
	// Epoch and AssignmentEpoch are unknown for classic groups.
	Epoch, AssignmentEpoch Maybe[int32]

	Members []Member // by id
	// MembersHidden means that Kafka withheld the members, because they read a
	// topic that we may not describe. Rows then has the commits that we may see.
	MembersHidden bool
	Rows          []Row // by partition
	// The digests are hashes by which a source tells that commits or members are as before. They hold only within one run of the program.
	CommitsDigest, MembersDigest uint64
	// Summary is nil unless Rows is shared with an earlier snapshot. See [Group.ShareRows].
	Summary *RowSummary
}

// Member is one consumer in a group.
type Member struct {
	ID, ClientID, Host string
	InstanceID         Maybe[string]
	// Topics (sorted) and Pattern are the subscription. Only a KIP-848 member
	// has a pattern; a classic one lists the topics that match.
	Topics  []string
	Pattern string
	// Assigned is what the member owns, and Target what the coordinator wants it
	// to own (KIP-848 and streams only). Both are sorted.
	Assigned, Target []TopicPartition
	// Epoch is unknown in a classic group.
	Epoch Maybe[int32]
	// Unreadable means that the subscription or assignment did not decode.
	Unreadable bool
}

// Name is what people call the member: its client id, or failing that its member id.
func (m *Member) Name() string {
	if m.ClientID == "" {
		return m.ID
	}
	return m.ClientID
}

// SameAs reports whether two descriptions of a member are the same in everything.
func (m Member) SameAs(other Member) bool {
	sameClient := m.ID == other.ID && m.ClientID == other.ClientID && m.Host == other.Host && m.InstanceID == other.InstanceID
	sameSubscription := slices.Equal(m.Topics, other.Topics) && m.Pattern == other.Pattern && m.Unreadable == other.Unreadable
	sameAssignment := slices.Equal(m.Assigned, other.Assigned) && slices.Equal(m.Target, other.Target) && m.Epoch == other.Epoch
	return sameClient && sameSubscription && sameAssignment
}

// Described reports whether the group's state and commits are known, if only from an earlier refresh.
func (g *Group) Described() bool { return g.Status == GroupOK || g.Status == GroupStale }

// MembersKnown reports whether Members is the truth, so that none means none.
func (g *Group) MembersKnown() bool { return g.Described() && !g.MembersHidden }

// Consumes is false for groups such as Kafka Connect's, whose members share out
// something other than partitions.
func (g *Group) Consumes() bool {
	return g.Type != TypeClassic || g.ProtocolType == "" || g.ProtocolType == ProtocolConsumer
}

// Member returns the member with that id, or nil.
func (g *Group) Member(id string) *Member {
	return find(g.Members, id, func(m *Member, id string) int { return strings.Compare(m.ID, id) })
}

// Row returns the partition's row, or nil.
func (g *Group) Row(p TopicPartition) *Row {
	if i := int(p.Partition); i >= 0 && i < len(g.Rows) && g.Rows[i].TopicPartition == p {
		return &g.Rows[i] // as for every group that reads one topic
	}
	return find(g.Rows, p, func(r *Row, p TopicPartition) int { return r.Compare(p) })
}

// SortRows puts Rows in order, for whoever builds a group.
func (g *Group) SortRows() {
	for i := 1; i < len(g.Rows); i++ { // most are in order, and this copies none
		if g.Rows[i-1].Compare(g.Rows[i].TopicPartition) > 0 {
			slices.SortStableFunc(g.Rows, func(a, b Row) int { return a.Compare(b.TopicPartition) })
			return
		}
	}
}

// AddRows merges more into Rows. Of two for one partition it keeps the earlier.
func (g *Group) AddRows(more []Row) {
	if len(more) == 0 {
		return
	}
	g.Rows = append(g.EditRows(), more...)
	g.SortRows()
	g.Rows = slices.CompactFunc(g.Rows, func(a, b Row) bool { return a.TopicPartition == b.TopicPartition })
}

// Topics lists the topics that the group has rows for, sorted. The caller must not change the list.
func (g *Group) Topics() []string {
	if g.SharesRows() {
		return g.Summary.Topics
	}
	var topics []string
	for i := range g.Rows {
		if i == 0 || g.Rows[i].Topic != g.Rows[i-1].Topic {
			topics = append(topics, g.Rows[i].Topic)
		}
	}
	return topics
}
