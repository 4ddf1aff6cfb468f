package rebalance

import (
	"slices"
	"time"

	"lagtop/model"
)

// Timeline remembers what it needs of earlier snapshots. It is for one goroutine.
type Timeline struct {
	groups map[string]*group
	events []*Event
	lastID uint64
}

type group struct {
	polled
	since time.Time
	last  *model.Group
	own   []*Event
}

// NewTimeline returns an empty timeline.
func NewTimeline() *Timeline { return &Timeline{groups: map[string]*group{}} }

// Add takes in the next snapshot and returns the timeline as it then stands.
func (t *Timeline) Add(s *model.Snapshot) *View {
	view := &View{groups: map[string]*History{}}
	for i := range s.Groups {
		g := &s.Groups[i]
		own := t.groups[g.Name]
		if own == nil {
			own = &group{since: s.Time}
			t.groups[g.Name] = own
		}
		if g.Status == model.GroupOK && !g.MembersHidden {
			events := own.observe(g, own.last != nil)
			if own.last != nil && g.State.Rebalancing() && !own.last.State.Rebalancing() {
				events = append(events, &Event{Kind: KindStateChanged, Time: g.ReadAt, FromState: own.last.State, ToState: g.State})
			}
			for _, e := range events {
				t.lastID++
				e.ID, e.Group, e.Coordinator = t.lastID, g.Name, g.Coordinator
			}
			own.own, own.last = append(slices.Clip(own.own), events...), g
			view.Fresh = append(view.Fresh, events...)
		}
		view.groups[g.Name] = &History{Events: own.own, Ongoing: own.ongoing, Roster: own.roster, Since: own.since}
	}
	t.events = append(slices.Clip(t.events), view.Fresh...)
	view.Events = t.events
	return view
}
