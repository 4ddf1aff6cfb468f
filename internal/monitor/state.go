package monitor

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"lagtop/model"
	"lagtop/model/diagnose"
	"lagtop/model/history"
	"lagtop/model/jump"
	"lagtop/model/rebalance"
	"lagtop/model/selector"
)

// State is what every screen and command shows. It is never changed once
// published, so any goroutine may keep and read it.
type State struct {
	// Snapshot is the latest that could be read; nil until the cluster first answers.
	Snapshot *model.Snapshot
	// Err is why the latest refresh failed as a whole. The rest is then as of Snapshot.Time.
	Err error
	// Groups has one entry for each of the snapshot's groups, in the same order.
	Groups []Entry
	// Shared are the brokers that explain the trouble of many of the groups.
	Shared []diagnose.SharedCause
	// Timeline has the events of every group.
	Timeline *rebalance.View
	// Choice says which groups a selector has narrowed the state to, or is empty.
	Choice string
	// LeftOut has the groups that a selector could neither choose nor rule out.
	LeftOut selector.LeftOut
}

// Group is a group as last read, with what watching it has shown.
type Group struct {
	*model.Group
	// Trend has the ages, the rates and the lag over time.
	Trend history.Trend
	// Activity is when it has been in use, as far as anything tells.
	Activity model.Activity
	// IdleSince is since when it is known to have had no member and no commit.
	IdleSince model.Timestamp
	// History is the group's part of the timeline.
	History *rebalance.History
	// Jumps are its rewinds and skips, by partition and then oldest first.
	Jumps []jump.Jump
	// Verdict has the health and the findings.
	diagnose.Verdict

	// asOf is the time of its snapshot.
	asOf time.Time
}

// MayBeIdleForLonger reports whether IdleSince is only how far back anything is known.
func (g *Group) MayBeIdleForLonger() bool {
	return g.IdleSince.Known() && g.IdleSince.Time().Sub(g.Activity.Last().To) > time.Minute
}

// WorstFirst orders groups by their verdicts, and those that are as bad as each other by name.
func WorstFirst(a, b *Group) int {
	return cmp.Or(a.Compare(&b.Verdict), strings.Compare(a.Name, b.Name))
}

// Group returns the group with exactly that name, or nil.
func (s *State) Group(name string) *Group {
	i, found := s.Index(name)
	if !found {
		return nil
	}
	return s.Groups[i].Current()
}

// Index finds a group's place in Groups.
func (s *State) Index(name string) (index int, found bool) {
	return slices.BinarySearchFunc(s.Groups, name, func(g Entry, name string) int { return strings.Compare(g.Name, name) })
}

// WalkGroups finds the entries of many groups in order.
func (s *State) WalkGroups() model.Walk[Entry] {
	return model.NewWalk(s.Groups, func(e *Entry) string { return e.Name })
}

// Current has each of the groups as of this state.
func (s *State) Current() []*Group {
	groups := make([]*Group, len(s.Groups))
	for i := range s.Groups {
		groups[i] = s.Groups[i].Current()
	}
	return groups
}

// Count is the number of groups with that health.
func (s *State) Count(health diagnose.Health) int {
	count := 0
	for i := range s.Groups {
		if s.Groups[i].Health() == health {
			count++
		}
	}
	return count
}

func (s *State) sharedCauses() []diagnose.SharedCause {
	return diagnose.SharedCauses(s.Snapshot, func(yield func(*model.Group, *diagnose.Verdict) bool) {
		for i := range s.Groups {
			if !yield(s.Groups[i].Group, &s.Groups[i].judged.Verdict) {
				return
			}
		}
	})
}
