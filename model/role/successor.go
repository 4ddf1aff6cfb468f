package role

import (
	"slices"
	"time"

	"lagtop/model"
)

// Sibling is a group that may have taken over from one of like name.
type Sibling struct {
	*model.Group
	name *Name
	// began is when its first run did, if it is known not to have run before.
	began model.Maybe[time.Time]
	// lastActive is zero if it was never seen to run. Offsets that were only set from outside are no run.
	lastActive time.Time
}

// Families finds the groups of like name: those with the same stem, or with one more word at its end.
type Families struct {
	byStem map[string][]Sibling
}

// Add takes in a group. Call Sort after the last.
func (f *Families) Add(g *model.Group, name *Name, activity *model.Activity) {
	if f.byStem == nil {
		f.byStem = map[string][]Sibling{}
	}
	s := Sibling{Group: g, name: name, began: activity.Began()}
	if last := activity.Last(); !isSingleCommit(last) {
		s.lastActive = last.To
	}
	for _, key := range name.families {
		if key != "" {
			f.byStem[key] = append(f.byStem[key], s)
		}
	}
}

// Sort puts the most recently active first, and keeps only those of a large family.
func (f *Families) Sort() {
	for stem, family := range f.byStem {
		slices.SortStableFunc(family, func(a, b Sibling) int { return b.lastActive.Compare(a.lastActive) })
		f.byStem[stem] = family[:min(len(family), maxSiblings)]
	}
}

// Of returns the groups of like name, which may include the group itself.
func (f *Families) Of(name *Name) []Sibling { return f.byStem[name.families[0]] }

// successor is the sibling that has taken over the group's topics, or empty.
func (g *Group) successor(rs runs, i *Inference) (string, Basis) {
	betweenRuns := i.Schedule.Known && i.Idle.Value < i.Schedule.Value.OverdueAfter()
	if g.hasMembers() || betweenRuns || len(g.Rows) == 0 {
		return "", 0
	}
	for _, s := range g.Siblings {
		if basis := g.takenOverBy(s, rs, i); basis != 0 && s.readsAllOf(g.Group) {
			return s.Name, basis
		}
	}
	return "", 0
}

// takenOverBy is the reason to think that a sibling has taken the group's place, or zero.
func (g *Group) takenOverBy(s Sibling, rs runs, i *Inference) Basis {
	switch {
	case s.Group == g.Group:
	case g.endedAsItBegan(rs, s):
		return ByRuns
	case g.isOlderVersionOf(s) && !g.isService(rs, i):
		return ByName
	}
	return 0
}

func (s Sibling) readsAllOf(g *model.Group) bool {
	topics := s.Topics()
	return !slices.ContainsFunc(g.Topics(), func(topic string) bool { return !slices.Contains(topics, topic) })
}

// endedAsItBegan reports whether a sibling began only when the group was about to end, and has outlasted it.
// Two that ran side by side for much of their time are two services.
func (g *Group) endedAsItBegan(rs runs, s Sibling) bool {
	began, known := s.began.Get()
	if !known || len(rs) == 0 || !g.hasEnded(rs) {
		return false
	}
	ended := rs.last().To
	overlap, alone := ended.Sub(began), began.Sub(rs[0].From)
	sideBySide := overlap > alone && (g.Activity.Complete || overlap > maxHandover)
	switch {
	case sideBySide || !s.lastActive.After(ended):
		return false
	case s.name.isLaterThan(g.Name):
		return overlap <= maxMigration
	case slices.Equal(s.name.stem, g.Name.stem):
		return overlap <= maxHandover
	}
	return overlap.Abs() <= maxHandover
}

// hasEnded reports whether the last run is over. One without members may only be between two commits.
func (g *Group) hasEnded(rs runs) bool {
	last := rs.last()
	return last.Joined || g.Now.Sub(last.To) > 3*last.Length()/time.Duration(max(1, last.Moves))
}

// isOlderVersionOf goes by the names alone, where the sibling runs.
func (g *Group) isOlderVersionOf(s Sibling) bool {
	return len(s.Members) > 0 && s.name.isLaterThan(g.Name)
}
