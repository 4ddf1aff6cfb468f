package role

import (
	"slices"
	"time"
)

// successor is the sibling that has taken over the group's topics, or empty.
func (g *Group) successor(rs runs, i *Inference) (string, Basis) {
	betweenRuns := i.Schedule.Known && i.Idle.Value < i.Schedule.Value.OverdueAfter()
	if g.hasMembers() || betweenRuns || len(g.Rows) == 0 {
		return "", 0
	}
	topics := g.Topics()
	for _, s := range g.Siblings {
		if !s.readsAll(topics) {
			continue
		}
		if basis := g.takenOverBy(s, rs, i); basis != 0 {
			return s.group, basis
		}
	}
	return "", 0
}

// takenOverBy is the reason to think that a sibling has taken the group's place, or zero.
func (g *Group) takenOverBy(s *Sibling, rs runs, i *Inference) Basis {
	switch {
	case s.group == g.Group.Name:
	case g.endedAsItBegan(rs, s):
		return ByRuns
	case g.isOlderVersionOf(s) && !g.isService(rs, i):
		return ByName
	}
	return 0
}

func (s *Sibling) readsAll(topics []string) bool {
	return !slices.ContainsFunc(topics, func(topic string) bool { return !slices.Contains(s.topics, topic) })
}

// endedAsItBegan reports whether a sibling began only when the group was about to end, and has outlasted it.
// Two that ran side by side for much of their time are two services.
func (g *Group) endedAsItBegan(rs runs, s *Sibling) bool {
	began, known := s.began.Get()
	if !known || len(rs) == 0 || !g.hasEnded(rs) {
		return false
	}
	ended := rs.last().To
	overlap, alone := ended.Sub(began), began.Sub(rs[0].From)
	sideBySide := overlap > alone && (g.Activity.Complete || overlap > maxHandover)
	switch outlasted := s.hasMembers || s.lastActive.After(ended); {
	case sideBySide || !outlasted:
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
func (g *Group) isOlderVersionOf(s *Sibling) bool {
	return s.hasMembers && s.name.isLaterThan(g.Name)
}
