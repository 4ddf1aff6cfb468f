package rebalance

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"lagtop/model"
	"lagtop/model/format"
)

// View is the timeline as of one snapshot. It is never changed, and a nil View is an empty one.
type View struct {
	// Events are those of every group, oldest first. [View.All] adds findings, changes and jumps.
	Events []*Event
	// Fresh has each event once, oldest first, in the view where it is final. An event
	// that polling found waits for the offsets topic, which may know more. One that
	// was just read from that topic may be old.
	Fresh []*Event
	// Notice says what is missing for want of the offsets topic, or is empty. Show it once.
	Notice string

	// groups is by name.
	groups []namedHistory
	added  []*Event
	time   time.Time
}

// History is the timeline of one group.
type History struct {
	// Events are oldest first.
	Events []*Event
	// Ongoing is the rebalance under way, or nil.
	Ongoing *Ongoing
	// BetweenRounds means that a cooperative rebalance has taken partitions from their owners, and has yet to give them to others.
	BetweenRounds bool
	// Roster is the latest settled state, or nil if none has been seen.
	Roster *Roster
	// SessionTimeout is the longest of the members', or zero unless the offsets topic told them.
	SessionTimeout time.Duration
	// Since is how far back the timeline goes; zero for a group that has not been read.
	Since time.Time
	// Exact means that the offsets topic shows every rebalance since then.
	// Otherwise some may have fallen between two refreshes.
	Exact bool
	// Loading means that the group's past is still being read.
	Loading bool

	// droppedBefore is the time before which events were too many to take in.
	droppedBefore time.Time
	// unexplainedAt is when Roster was first seen, if events are missing between the last one and it.
	unexplainedAt time.Time
}

// Group returns a group's history, which is empty and not nil for a group that is unknown.
func (v *View) Group(name string) *History {
	if v == nil {
		return &History{}
	}
	i, found := slices.BinarySearchFunc(v.groups, name, func(h namedHistory, name string) int { return strings.Compare(h.group, name) })
	if !found {
		return &History{}
	}
	return v.groups[i].History
}

// WalkGroups is [View.Group] for many names in order.
func (v *View) WalkGroups() func(name string) *History {
	walk := model.NewWalk(v.groups, func(h *namedHistory) string { return h.group })
	return func(name string) *History {
		if found := walk.To(name); found != nil {
			return found.History
		}
		return &History{}
	}
}

type namedHistory struct {
	group string
	*History
}

// Coverage is a sentence on how far back the timeline is complete.
func (h *History) Coverage(now time.Time) string {
	switch {
	case h.Since.IsZero():
		return "The group has not been read yet."
	case h.Exact:
		return fmt.Sprintf("Complete for the last %s.", ago(h.Since, now))
	case h.Loading:
		return fmt.Sprintf("Watched for %s; its past is being read.", ago(h.Since, now))
	}
	return fmt.Sprintf("Watched for %s; rebalances between two refreshes can be missed, so counts are lower bounds.", ago(h.Since, now))
}

// Count is a number of rebalances.
type Count struct {
	N int
	// LowerBound means that there may have been more.
	LowerBound bool
}

// String gives "7 rebalances", "at least 7 rebalances" or "no rebalance seen".
func (c Count) String() string {
	if c.LowerBound && c.N == 0 {
		return "no rebalance seen"
	}
	if c.LowerBound {
		return "at least " + format.Count(c.N, "rebalance")
	}
	return format.Count(c.N, "rebalance")
}

// Count counts the rebalances that ended at or after a time. Count(h.Since) is that of the whole timeline.
func (h *History) Count(since time.Time) Count {
	return Count{N: len(h.Rebalances(since)), LowerBound: !h.Exact || since.Before(h.Since)}
}

// Rebalances lists those that ended at or after a time, oldest first.
func (h *History) Rebalances(since time.Time) []*Event {
	var rebalances []*Event
	for _, e := range h.Events {
		if e.Kind == KindRebalance && !e.Time.Before(since) {
			rebalances = append(rebalances, e)
		}
	}
	return rebalances
}
