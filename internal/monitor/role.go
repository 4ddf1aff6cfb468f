package monitor

import (
	"slices"
	"strings"

	"lagtop/model"
	"lagtop/model/diagnose"
	"lagtop/model/role"
)

// observeActivity gives each of the state's groups its activity. A role may depend on other groups', so this comes before any is judged.
func (m *Memory) observeActivity(state *State) *role.Families {
	var families role.Families
	for i, kept := range m.groups {
		g := &state.Groups[i]
		g.Group, g.History = &state.Snapshot.Groups[i], state.Timeline.Group(kept.name)
		g.Activity = kept.activity.Observe(state.Snapshot, g.Group, kept.membershipOf(g.History).Changes)
		g.IdleSince = idleSince(state.Snapshot, g)
		families.Add(g.Group, kept.parsedName, &g.Activity)
	}
	families.Sort()
	return &families
}

func (kept *groupMemory) inferRole(s *model.Snapshot, g *Group, families *role.Families) role.Inference {
	facts := role.Group{
		Group: g.Group, Snapshot: s, Now: s.Time.Round(0), Activity: &g.Activity, Name: kept.parsedName,
		Stated: kept.limits.Stated, Previous: kept.role, Siblings: families.Of(kept.parsedName),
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
