// Package role infers what kind of consumer a group is, since that decides what
// it means when records wait and nobody consumes.
//
// Behaviour comes first: the group's runs, in a [model.Activity]. Names and
// client ids only settle what the runs leave open. [Infer] tries each role in
// turn, and every threshold is in thresholds.go.
package role

import (
	"slices"
	"time"

	"lagtop/model"
)

// Role is a kind of consumer. The zero Role means that nothing tells.
type Role string

// The roles.
const (
	Service    Role = "service"    // consumes all the time
	Batch      Role = "batch"      // comes, drains and leaves, again and again
	Throwaway  Role = "throwaway"  // had one short life
	Superseded Role = "superseded" // ended when a group of like name took over
	Standby    Role = "standby"    // has its commits copied in, and never a member
	Connector  Role = "connector"  // a Kafka Connect sink
)

// All lists the roles.
func All() []Role { return []Role{Service, Batch, Throwaway, Superseded, Standby, Connector} }

// ExpectedToRun reports whether it matters when the group does not consume. That is assumed where the role is unknown.
func (r Role) ExpectedToRun() bool { return r != Throwaway && r != Superseded && r != Standby }

// Stated is what the user says of a group. RunsEvery alone makes it a batch job.
type Stated struct {
	Role      Role
	RunsEvery time.Duration
}

// Group is all that a role is inferred from.
type Group struct {
	*model.Group
	Now      time.Time
	Activity *model.Activity
	Name     *Name
	Stated   Stated
	// Previous is the role as of the snapshot before. A service does not turn into a leftover while it is watched.
	Previous Role
	// MirroredFrom is that of [model.GroupPast].
	MirroredFrom model.Maybe[string]
	// Siblings are the groups of like name.
	Siblings []*Sibling
	Snapshot *model.Snapshot
}

// Inference is a group's role with the reason for it.
type Inference struct {
	Role Role
	// Runs is the number of runs that were seen, and Active their length together.
	Runs   int
	Active time.Duration
	// Idle is the time since the group last consumed: zero while it has members, unknown if it was never seen to.
	Idle model.Maybe[time.Duration]
	// Basis says which of the other fields are the reason.
	Basis Basis
	// Joined means that it was seen with members.
	Joined bool
	// Reset means that its offsets have been set from outside since it last consumed.
	Reset bool
	// Schedule is known for a batch job that was seen to come back, or whose schedule is stated.
	Schedule model.Maybe[Schedule]
	// Other is the successor of a superseded group, the source cluster of a standby, or a connector's name.
	Other string
}

// Basis is the kind of reason for a role, or for having none.
type Basis uint8

// The bases.
const (
	NeverSeenRunning Basis = iota
	TooFewRuns
	NoConsumer // its members share out something other than partitions
	ByUser
	ByRuns
	ByName
	ByClientID
	ByCheckpoints
	ByTopicNames
)

// Inferred reports whether the role is lagtop's own conclusion.
func (i *Inference) Inferred() bool { return i.Role != "" && i.Basis != ByUser }

// After is the inference for a group without members that much later, if the role still holds.
func (i Inference) After(d time.Duration) Inference {
	if i.Idle.Known {
		i.Idle.Value += d
	}
	return i
}

// Infer returns the first role that fits.
func Infer(g *Group) Inference {
	runs := g.consumerRuns()
	i := Inference{Runs: len(runs), Active: runs.active(), Joined: runs.joined(), Idle: g.idle(runs), Schedule: runs.schedule()}
	i.Reset = len(runs) < len(g.Activity.Runs)
	with := func(role Role, basis Basis, other string) Inference {
		i.Role, i.Basis, i.Other = role, basis, other
		return i
	}
	connector, connectorBasis := g.connectorName()
	source, sourceBasis := g.mirroredFrom()
	switch {
	case g.Stated.RunsEvery > 0 && (g.Stated.Role == "" || g.Stated.Role == Batch):
		i.Schedule = model.Some(Schedule{Every: g.Stated.RunsEvery, LongestGap: g.Stated.RunsEvery})
		return with(Batch, ByUser, "")
	case g.Stated.Role != "":
		return with(g.Stated.Role, ByUser, connector)
	case !g.Consumes():
		return with("", NoConsumer, "")
	case source != "":
		return with(Standby, sourceBasis, source)
	case g.wasOnlySetFromOutside():
		return with(Standby, ByRuns, "")
	case g.isThrowaway(runs, &i):
		return with(Throwaway, g.throwawayBasis(), "")
	}
	if successor, basis := g.successor(runs, &i); successor != "" {
		return with(Superseded, basis, successor)
	}
	switch {
	case connectorBasis == ByClientID:
		return with(Connector, ByClientID, connector)
	case i.Schedule.Known:
		return with(Batch, ByRuns, "")
	case connectorBasis == ByName:
		return with(Connector, ByName, connector)
	case g.isService(runs, &i):
		return with(Service, ByRuns, "")
	case len(runs) > 0:
		return with("", TooFewRuns, "")
	}
	return with("", NeverSeenRunning, "")
}

// consumerRuns leaves out the single commits that came after a steady run: those are resets.
func (g *Group) consumerRuns() runs {
	all := runs(g.Activity.Runs)
	last := len(all)
	for last > 0 && isSingleCommit(all[last-1]) {
		last--
	}
	if last > 0 && all[last-1].Length() >= minSteadyTime && !all.schedule().Known {
		return all[:last]
	}
	return all
}

func (g *Group) idle(rs runs) model.Maybe[time.Duration] {
	switch {
	case g.hasMembers():
		return model.Some(time.Duration(0))
	case len(rs) == 0:
		return model.Maybe[time.Duration]{}
	}
	return model.Some(max(0, g.Now.Sub(rs.last().To)))
}

func (g *Group) hasMembers() bool { return len(g.Members) > 0 || g.MembersHidden }

// neverJoined reports whether the group has only ever had commits from outside.
func (g *Group) neverJoined() bool { return g.Type == model.TypeClassic && g.ProtocolType == "" }

// wasOnlySetFromOutside reports whether the group's whole life is a commit or two by a person or a tool, a while ago.
func (g *Group) wasOnlySetFromOutside() bool {
	a := g.Activity
	once := a.Complete && len(a.Runs) == 1 && isSingleCommit(a.Last())
	return g.neverJoined() && once && g.Now.Sub(a.Last().To) > maxFirstCommitGap
}

// isService reports whether the group has been seen to consume steadily.
func (g *Group) isService(rs runs, i *Inference) bool {
	switch {
	case len(rs) == 0 || rs.mayBeBatch():
		return false
	case i.Active >= g.Name.longLife() || g.Previous == Service:
		return true
	}
	// A short life shows a service only while nothing suggests that it was meant to be short.
	steady := rs.moves() >= minSteadyMoves && i.Active >= minSteadyTime
	isWholeLife := g.Activity.Complete
	meantToBeShort := isWholeLife && (g.Name.isTemporary() || i.Idle.Value > shortLifeMemory)
	return steady && !meantToBeShort
}

// isThrowaway reports whether the group has had one short life, or has a temporary name and no sign of a long one.
func (g *Group) isThrowaway(rs runs, i *Inference) bool {
	longLived := i.Active >= g.Name.longLife() || i.Schedule.Known || g.Previous == Service
	switch {
	case longLived:
		return false
	case g.Name.tool || isToolClient(g.clientID()):
		return true
	case g.hasMembers():
		return false // it may yet live long
	case g.Name.generated:
		return !g.isService(rs, i)
	}
	oneShortLife := g.Activity.Complete && len(rs) == 1 && rs.moves() < minSteadyMoves
	return oneShortLife && i.Joined && i.Idle.Value > shortLifeMemory
}

func (g *Group) throwawayBasis() Basis {
	switch {
	case g.Name.isTemporary():
		return ByName
	case isToolClient(g.clientID()):
		return ByClientID
	}
	return ByRuns
}

// clientID is that of a present member, or else of the last that was seen.
func (g *Group) clientID() string {
	if len(g.Members) > 0 {
		return g.Members[0].ClientID
	}
	return g.Activity.ClientID
}

// mirroredFrom is the alias of the cluster from which MirrorMaker copies the group's commits, or empty.
func (g *Group) mirroredFrom() (alias string, basis Basis) {
	if !g.neverJoined() {
		return "", 0
	}
	if alias, known := g.MirroredFrom.Get(); known {
		return alias, ByCheckpoints
	}
	topics := g.Topics()
	if len(topics) == 0 || slices.ContainsFunc(topics, func(topic string) bool { return sourceAlias(g.Snapshot, topic) == "" }) {
		return "", 0
	}
	return sourceAlias(g.Snapshot, topics[0]), ByTopicNames
}
