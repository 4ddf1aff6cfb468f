// Package selector chooses groups, in the same way for every command.
//
// The fields of a [Selector] narrow each other, and the values within one are
// alternatives. A group is chosen only if it is known to fit: where a fact is
// missing the answer is a [Doubt], which callers count and report.
package selector

import (
	"slices"
	"strings"
	"time"

	"lagtop/model"
	"lagtop/model/role"
)

// Selector says which groups are meant. The zero Selector means all.
type Selector struct {
	// Names and Except are exact, and never patterns.
	Names, Except []string
	// Patterns are for [Match].
	Patterns []string
	// Topics are those of which a group must read one.
	Topics []string
	States []model.GroupState
	Roles  []role.Role
	// IdleFor is how long a group must have had no member and no commit. Zero asks for nothing.
	IdleFor time.Duration
}

// Group is all that a selector looks at.
type Group struct {
	*model.Group
	Role role.Role
	// Idle is for how long the group is known to have been idle, and LastActive how long ago it is known not to have been.
	Idle, LastActive model.Maybe[time.Duration]
}

// Doubt is the fact that is missing to tell whether a group is meant.
type Doubt string

// The doubts.
const (
	UnknownState    Doubt = "state"
	UnknownTopics   Doubt = "topics"
	UnknownIdleness Doubt = "idleness"
)

// All reports whether every group is chosen.
func (s *Selector) All() bool { return len(s.Names)+len(s.Except)+len(s.Patterns) == 0 && s.ByName() }

// ByName reports whether a group's name alone decides.
func (s *Selector) ByName() bool { return len(s.Topics)+len(s.States) == 0 && !s.NeedsPast() }

// NeedsPast reports whether the choice rests on what the offsets topic tells.
func (s *Selector) NeedsPast() bool { return s.IdleFor > 0 || len(s.Roles) > 0 }

// Focus is what a source must read for the choice.
func (s *Selector) Focus() model.Focus {
	if len(s.Names) == 0 {
		return model.Focus{}
	}
	// A role may rest on other groups, as that of one which has a successor.
	return model.Focus{Named: s.Among(s.Names), Only: len(s.Roles) == 0}
}

// AllowsName reports whether a group of that name could be chosen.
func (s *Selector) AllowsName(name string) bool {
	named := len(s.Names) == 0 || slices.Contains(s.Names, name)
	matches := len(s.Patterns) == 0 || slices.ContainsFunc(s.Patterns, func(pattern string) bool { return Match(pattern, name) })
	return named && matches && !slices.Contains(s.Except, name)
}

// Among returns the names that are allowed, sorted and each once.
func (s *Selector) Among(names []string) []string {
	allowed := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !s.AllowsName(name) })
	slices.Sort(allowed)
	return slices.Compact(allowed)
}

// Chooses reports whether a group is known to fit. There is a doubt only if nothing rules the group out.
// A named group that does not exist is chosen, so that the mistake is reported.
func (s *Selector) Chooses(g *Group) (chosen bool, doubt Doubt) {
	switch {
	case !s.AllowsName(g.Name):
		return false, ""
	case g.Status == model.GroupNotFound:
		return slices.Contains(s.Names, g.Name), ""
	case len(s.Roles) > 0 && !slices.Contains(s.Roles, g.Role):
		return false, ""
	}
	for _, test := range []struct {
		fits    model.Maybe[bool]
		missing Doubt
	}{{s.fitsIdleness(g), UnknownIdleness}, {s.fitsTopics(g), UnknownTopics}, {s.fitsState(g), UnknownState}} {
		if fits, known := test.fits.Get(); !known {
			doubt = test.missing
		} else if !fits {
			return false, ""
		}
	}
	return doubt == "", doubt
}

func (s *Selector) fitsState(g *Group) model.Maybe[bool] {
	if len(s.States) == 0 {
		return model.Some(true)
	}
	return model.Maybe[bool]{Value: slices.Contains(s.States, g.State), Known: g.Described() && g.State != ""}
}

func (s *Selector) fitsTopics(g *Group) model.Maybe[bool] {
	if len(s.Topics) == 0 {
		return model.Some(true)
	}
	wanted := func(topic string) bool { return slices.Contains(s.Topics, topic) }
	committed := slices.ContainsFunc(g.Rows, func(row model.Row) bool { return !row.Unsubscribed && wanted(row.Topic) })
	subscribed := slices.ContainsFunc(g.Members, func(m model.Member) bool { return slices.ContainsFunc(m.Topics, wanted) })
	if committed || subscribed {
		return model.Some(true)
	}
	return model.Maybe[bool]{Known: g.MembersKnown()}
}

func (s *Selector) fitsIdleness(g *Group) model.Maybe[bool] {
	switch {
	case s.IdleFor == 0:
		return model.Some(true)
	case g.LastActive.Known && g.LastActive.Value < s.IdleFor:
		return model.Some(false)
	}
	return model.Maybe[bool]{Value: true, Known: g.Idle.Known && g.Idle.Value >= s.IdleFor}
}

// States lists those that can be asked for.
func States() []model.GroupState {
	return []model.GroupState{
		model.StateStable, model.StateEmpty, model.StatePreparingRebalance, model.StateCompletingRebalance,
		model.StateAssigning, model.StateReconciling, model.StateNotReady, model.StateDead,
	}
}

// Match reports whether a whole name fits a pattern, in which * stands for any text and ? for one
// character. Nothing else is special, since a group's name may hold slashes, brackets and backslashes.
func Match(pattern, name string) bool {
	parts, rest := strings.Split(pattern, "*"), []rune(name)
	for i, text := range parts {
		part := []rune(text)
		at := 0
		if last := i == len(parts)-1; last {
			at = max(0, len(rest)-len(part))
		}
		for at+len(part) <= len(rest) && !slices.EqualFunc(part, rest[at:at+len(part)], matchRune) {
			at++
		}
		if at+len(part) > len(rest) || i == 0 && at > 0 {
			return false
		}
		rest = rest[at+len(part):]
	}
	return true
}

func matchRune(pattern, r rune) bool { return pattern == '?' || pattern == r }
