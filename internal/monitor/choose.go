package monitor

import (
	"maps"
	"slices"
	"time"

	"lagtop/model"
	"lagtop/model/diagnose"
	"lagtop/model/selector"
)

// Choose returns the state of only those groups that fit now.
func (s *State) Choose(groups selector.Selector) *State { return s.choose(&groups, map[string]bool{}) }

// choose also keeps a group that the user has opened by name.
func (m *Monitor) choose(state *State, focus model.Focus) *State {
	for _, name := range focus.Named {
		if !slices.Contains(m.groups.Names, name) {
			m.chosen[name] = true
		}
	}
	maps.DeleteFunc(m.chosen, func(name string, _ bool) bool {
		return state.Snapshot.Group(name) == nil && len(state.Timeline.Group(name).Events) == 0
	})
	return state.choose(&m.groups, m.chosen)
}

// choose adds the groups that fit to chosen, and keeps all that are in it.
func (s *State) choose(groups *selector.Selector, chosen map[string]bool) *State {
	if groups.All() || s.Snapshot == nil {
		return s
	}
	narrowed := *s
	narrowed.Choice, narrowed.LeftOut = groups.String(), selector.LeftOut{}
	for i := range s.Groups {
		g := &s.Groups[i]
		if chosen[g.Name] {
			continue
		}
		if fits, doubt := groups.Chooses(s.facts(g)); fits {
			chosen[g.Name] = true
		} else if doubt != "" {
			narrowed.LeftOut[doubt] = append(narrowed.LeftOut[doubt], g.Name)
		}
	}
	keep := func(name string) bool {
		// A group that has been deleted still has a past, and of all its facts only a name.
		fitsByName := groups.ByName() && groups.AllowsName(name)
		return chosen[name] || fitsByName && s.Snapshot.Group(name) == nil
	}
	narrowed.Groups = slices.DeleteFunc(slices.Clone(s.Groups), func(g Entry) bool { return !chosen[g.Name] })
	narrowed.Snapshot, narrowed.Timeline = s.Snapshot.OfGroups(keep), s.Timeline.OfGroups(keep)
	narrowed.Shared = slices.DeleteFunc(slices.Clone(s.Shared), func(c diagnose.SharedCause) bool { return !slices.ContainsFunc(c.Groups, keep) })
	return &narrowed
}

func (s *State) facts(e *Entry) *selector.Group {
	facts := &selector.Group{Group: e.Group, Role: e.Role()}
	if since, known := e.judged.IdleSince.Get(); known {
		facts.Idle = model.Some(s.Snapshot.Time.Sub(since))
	}
	if activity := &e.judged.Activity; hasMembers(e.Group) {
		facts.LastActive = model.Some(time.Duration(0))
	} else if len(activity.Runs) > 0 {
		facts.LastActive = model.Some(s.Snapshot.Time.Sub(activity.Last().To))
	}
	return facts
}

func hasMembers(g *model.Group) bool { return len(g.Members) > 0 || g.MembersHidden }

// idleSince rests on the offsets topic and the watch, and never on the age of a backlog, because groups are deleted on the strength of it.
func idleSince(s *model.Snapshot, g *Group) model.Timestamp {
	if g.Status != model.GroupOK || hasMembers(g.Group) {
		return 0
	}
	var past model.Activity
	if known := s.PastOf(g.Name); known != nil {
		past = known.Activity
	}
	since, lastActive := past.IdleSince, g.Activity.Last().To
	if activeInWatch := lastActive.After(past.Last().To); activeInWatch && lastActive.After(since) {
		since = g.Activity.IdleSince
	}
	if since.IsZero() {
		return 0
	}
	latest := model.TimestampOf(since)
	for i := range g.Rows { // a commit that moves nothing is no run
		latest = max(latest, g.Rows[i].CommittedAt)
	}
	return latest
}

// AwaitsPast reports whether more is about to be known of a group that could be chosen.
func (s *State) AwaitsPast(groups selector.Selector) bool {
	return groups.NeedsPast() && slices.ContainsFunc(s.Snapshot.Past, func(p model.GroupPast) bool { return p.Pending && groups.AllowsName(p.Group) })
}

// focusFor adds what the selector needs to the user's focus.
func focusFor(groups *selector.Selector, focus model.Focus) model.Focus {
	if len(groups.Names) == 0 {
		return focus
	}
	needed := groups.Focus()
	focus.Named, focus.Only = slices.Compact(slices.Sorted(slices.Values(slices.Concat(focus.Named, needed.Named)))), needed.Only
	return focus
}
