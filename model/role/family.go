package role

import (
	"iter"
	"slices"
	"sync"
	"time"

	"lagtop/model"
)

// Sibling is a group as one that may have taken over from another of like name. It is never changed.
type Sibling struct {
	group  string
	name   *Name
	topics []string
	// began is when its first run did, if it is known not to have run before.
	began      model.Maybe[time.Time]
	hasMembers bool
	// lastActive is zero if it has members, or was never seen to run. Offsets that were only set from outside are no run.
	lastActive time.Time
}

func (s *Sibling) equal(other *Sibling) bool {
	sameRuns := s.began == other.began && s.hasMembers == other.hasMembers && s.lastActive.Equal(other.lastActive)
	return sameRuns && slices.Equal(s.topics, other.topics)
}

// isMoreRecentThan is false for two that both have members.
func (s *Sibling) isMoreRecentThan(other *Sibling) bool {
	return !other.hasMembers && (s.hasMembers || s.lastActive.After(other.lastActive))
}

// Families finds the groups of like name: those with the same stem, or with one more word at its end. The zero Families has none.
type Families struct {
	// byStem has the most recently active of each family, in that order.
	byStem map[string][]*Sibling
	// outdated are the stems of the groups that have changed since the last update, and changed those whose families that update changed.
	outdated, changed map[string]bool
	// outdating lets groups be observed side by side.
	outdating sync.Mutex
}

// Observe takes in a group, and returns it as a sibling. was is what it returned for the group before, or nil.
func (f *Families) Observe(g *model.Group, name *Name, activity *model.Activity, was *Sibling) *Sibling {
	s := Sibling{group: g.Name, name: name, topics: g.Topics(), began: activity.Began(), hasMembers: len(g.Members) > 0}
	if last := activity.Last(); !s.hasMembers && !isSingleCommit(last) {
		s.lastActive = last.To
	}
	if was != nil && s.equal(was) {
		return was
	}
	f.Outdate(name)
	return new(s)
}

// Outdate says that a group of that name has changed or gone.
func (f *Families) Outdate(name *Name) {
	f.outdating.Lock()
	defer f.outdating.Unlock()
	if f.outdated == nil {
		f.outdated = map[string]bool{}
	}
	for _, stem := range name.families {
		if stem != "" {
			f.outdated[stem] = true
		}
	}
}

// Update brings the outdated families up to date. all has every group, in the same order each time.
func (f *Families) Update(all iter.Seq[*Sibling]) {
	f.changed, f.outdated = f.outdated, nil
	if len(f.changed) == 0 {
		return
	}
	updated := map[string][]*Sibling{}
	for s := range all {
		for _, stem := range s.name.families {
			if f.changed[stem] {
				updated[stem] = withSibling(updated[stem], s)
			}
		}
	}
	if f.byStem == nil {
		f.byStem = map[string][]*Sibling{}
	}
	for stem := range f.changed {
		f.changed[stem] = !slices.Equal(f.byStem[stem], updated[stem])
		if f.byStem[stem] = updated[stem]; len(updated[stem]) == 0 {
			delete(f.byStem, stem)
		}
	}
}

func withSibling(family []*Sibling, s *Sibling) []*Sibling {
	at := len(family)
	for at > 0 && s.isMoreRecentThan(family[at-1]) {
		at--
	}
	family = slices.Insert(family, at, s)
	return family[:min(len(family), maxSiblings)]
}

// Of returns the groups of like name, which may include the group itself.
func (f *Families) Of(name *Name) []*Sibling { return f.byStem[name.families[0]] }

// HasChanged reports whether the last update changed what [Families.Of] returns.
func (f *Families) HasChanged(name *Name) bool { return f.changed[name.families[0]] }
