package monitor

import (
	"slices"
	"strings"

	"lagtop/model"
	"lagtop/model/diagnose"
	"lagtop/model/role"
)

// observeActivity gives the groups that are not carried over their activity. A role may depend on other groups', so this comes before any is judged.
func (f *fold) observeActivity() {
	f.forEachDue(func(i int, _ *worker) { f.beginGroup(i) })
	f.families.Update(func(yield func(*role.Sibling) bool) {
		for _, kept := range f.groups {
			if !yield(kept.sibling) {
				return
			}
		}
	})
	for i, kept := range f.groups {
		if f.families.HasChanged(kept.parsedName) {
			f.stopCarrying(i)
		}
	}
}

// beginGroup fills in one of the state's groups as far as its activity.
func (f *fold) beginGroup(i int) {
	s, kept := f.state.Snapshot, f.groups[i]
	g := &Group{Group: &s.Groups[i], History: f.state.Timeline.Group(s.Groups[i].Name), asOf: f.now}
	g.Activity = kept.activity.Observe(s, g.Group, kept.membershipOf(g.History).Changes, kept.tracker.BreaksAt(f.now))
	g.IdleSince = idleSince(s, g)
	f.state.Groups[i] = EntryOf(g)
	kept.sibling = f.families.Observe(g.Group, kept.parsedName, &g.Activity, kept.sibling)
}

func (kept *groupMemory) inferRole(s *model.Snapshot, g *Group, families *role.Families) role.Inference {
	facts := role.Group{
		Group: g.Group, Snapshot: s, Now: s.Time.Round(0), Activity: &g.Activity, Name: kept.parsedName,
		Stated: kept.limits.Value().Stated, Previous: kept.role, Siblings: families.Of(kept.parsedName),
	}
	if past := s.PastOf(g.Name); past != nil {
		facts.MirroredFrom = past.MirroredFrom
	}
	inferred := role.Infer(&facts)
	kept.role = inferred.Role
	return inferred
}

// RoleSentence gives the group's role with its evidence. It is empty if a finding says as much, or there is nothing to say.
func (g *Group) RoleSentence() string {
	reason := g.Role.Reason()
	repeats := func(f diagnose.Finding) bool { return strings.Contains(f.Sentence(), reason) }
	if !g.Described() || slices.ContainsFunc(g.Findings, repeats) {
		return ""
	}
	return g.Role.Sentence()
}
