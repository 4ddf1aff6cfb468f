package rebalance

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"lagtop/model"
)

// A timeline drops its oldest events beyond these bounds. A weight is about 25 bytes.
const (
	maxEvents, maxWeight                 = 5000, 400_000
	maxEventsPerGroup, maxWeightPerGroup = 500, 250_000
)

// forgetAfter is how long the state of a group that is in no snapshot is kept.
const forgetAfter = 5 * time.Minute

// maxSnapshotGap is how far apart two snapshots may be for what happened between them to be
// timed. It is by the wall clock, which alone goes on while the machine sleeps.
const maxSnapshotGap = 30 * time.Second

// Timeline remembers what it needs of earlier snapshots. It is for one goroutine.
type Timeline struct {
	previous *model.Snapshot
	groups   map[string]*group
	// listed are the groups of the last snapshot, in its order.
	listed []*group
	// histories is reused for each snapshot, and published is the copy that views share until one changes.
	histories, published []namedHistory
	events               []*Event
	// added has findings, changes and jumps, and changes the event of each of the journal's entries.
	added   []*Event
	changes map[changeKey]*Event
	topics  topicWatch
	lastID  uint64
}

// NewTimeline returns an empty timeline.
func NewTimeline() *Timeline {
	return &Timeline{groups: map[string]*group{}, changes: map[changeKey]*Event{}}
}

// Add takes in the next snapshot and returns the timeline as it then stands.
func (t *Timeline) Add(s *model.Snapshot) *View {
	if t.previous != nil && t.previous.ClusterID != s.ClusterID {
		lastID := t.lastID
		*t = *NewTimeline()
		t.lastID = lastID
	}
	listed := t.pollAll(s)
	for _, e := range t.topics.observe(t.previous, s) {
		t.group(e.Group, s).add([]*Event{e}, t.newID)
	}
	t.readLog(s)

	view, all := &View{time: s.Time, Notice: notice(&s.OffsetLog)}, append(slices.Clip(listed), t.unlisted(len(listed))...)
	changed := false
	for _, g := range all {
		view.Fresh = append(view.Fresh, t.advance(g, s)...)
		changed = changed || g.eventsChanged()
	}
	if changed {
		t.rebuildEvents()
	}
	if t.publish(all, s); len(all) > len(listed) {
		slices.SortFunc(t.histories, func(a, b namedHistory) int { return strings.Compare(a.group, b.group) })
	}
	if !slices.Equal(t.histories, t.published) {
		t.published = slices.Clone(t.histories)
	}
	view.groups, t.listed = t.published, listed
	slices.SortFunc(view.Fresh, byTime)
	view.Events, t.previous = t.events, s
	t.addChanges(view, s)
	return view
}

// pollAll takes in the groups that a snapshot lists, and returns them in its order.
func (t *Timeline) pollAll(s *model.Snapshot) []*group {
	was := cmp.Or(t.previous, &model.Snapshot{})
	interrupted := s.Time.Round(0).Sub(was.Time.Round(0)).Abs() > maxSnapshotGap
	groupsWas, commitsWas, commits := was.WalkGroups(), model.WalkCommits(was.OffsetLog.Commits), model.WalkCommits(s.OffsetLog.Commits)
	listed, listedBefore := make([]*group, 0, len(s.Groups)), model.NewWalk(t.listed, func(g **group) string { return (*g).name })
	for i := range s.Groups {
		described := &s.Groups[i]
		if described.Status == model.GroupNotFound {
			continue
		}
		var g *group
		if known := listedBefore.To(described.Name); known != nil {
			g = *known
		} else {
			g = t.group(described.Name, s)
		}
		g.mentionedAt, g.continuous, g.listed, listed = model.TimestampOf(s.Time), g.continuous && !interrupted, true, append(listed, g)
		sameDue := was.OffsetLog.Retention == s.OffsetLog.Retention && sameExpiry(commitsWas.To(g.name), commits.To(g.name))
		if !sameDue || !g.pollUnchanged(groupsWas.To(g.name), described) {
			g.add(g.poll(described, t.previous, s), t.newID)
		}
	}
	return listed
}

func (t *Timeline) newID() uint64 {
	t.lastID++
	return t.lastID
}

func (t *Timeline) group(name string, s *model.Snapshot) *group {
	g := t.groups[name]
	if g == nil {
		g = &group{name: name}
		t.groups[name] = g
	}
	g.mentionedAt = model.TimestampOf(s.Time)
	return g
}

// unlisted are the groups beyond those that the snapshot lists. They are sorted, so that events get the same ids whenever the snapshots are the same.
func (t *Timeline) unlisted(listed int) (others []*group) {
	if listed == len(t.groups) {
		return nil
	}
	for _, g := range t.groups {
		if !g.listed {
			others = append(others, g)
		}
	}
	slices.SortFunc(others, func(a, b *group) int { return strings.Compare(a.name, b.name) })
	return others
}

// publish sets the groups' histories, and forgets the groups that are long gone.
func (t *Timeline) publish(all []*group, s *model.Snapshot) {
	t.histories = slices.Grow(t.histories[:0], len(all))
	quiet := quietHistories{}
	for _, g := range all {
		longGone := !g.listed && s.Time.Sub(g.mentionedAt.Time()) > forgetAfter
		if g.listed = false; longGone {
			g.logged = logged{}
		}
		if longGone && len(g.events) == 0 {
			delete(t.groups, g.name)
			continue
		}
		coverage := s.OffsetLog.Covers(g.name)
		t.histories = append(t.histories, namedHistory{g.name, g.publish(&s.OffsetLog, coverage, t.isRecent(coverage.ReadAt, s), quiet)})
	}
}

func (t *Timeline) readLog(s *model.Snapshot) {
	found := map[*group][]*Event{}
	var order []*group
	for i := range s.OffsetLog.Records {
		record := &s.OffsetLog.Records[i]
		g := t.group(record.Group, s)
		writtenAt := record.Time
		if isNew := record.Offset >= g.nextOffset; isNew {
			writtenAt, g.nextOffset = t.written(record, s), record.Offset+1
		}
		for _, e := range g.logged.take(record, g.polled.roster, writtenAt) {
			if e.Time.Before(s.OffsetLog.Horizon) {
				continue
			}
			if found[g] == nil {
				order = append(order, g)
			}
			found[g] = append(found[g], e)
		}
	}
	for _, g := range order {
		events := found[g]
		if over := len(events) - maxNewEventsPerGroup; over > 0 {
			g.droppedBefore, events = events[over-1].Time.Add(time.Nanosecond), events[over:]
			g.trimmedAt = latest(g.trimmedAt, g.droppedBefore)
		}
		g.add(events, t.newID)
	}
}

// written is when a record was written by our clock. One that follows on from where the reader had caught up
// was written since then, whatever the coordinator's clock says. For the past there is only that clock.
func (t *Timeline) written(record *model.GroupRecord, s *model.Snapshot) time.Time {
	if t.previous == nil {
		return record.Time
	}
	switch was := t.previous.OffsetLog.Covers(record.Group); {
	case was.ReadAt.IsZero() || was.Stretch != record.Stretch:
		return record.Time
	case record.Time.Before(was.ReadAt.Add(-maxLogDelay)) || record.Time.After(s.Time.Add(maxLogDelay)):
		return s.Time
	}
	return record.Time
}

// maxNewEventsPerGroup bounds the work of taking in a group's past.
const maxNewEventsPerGroup = 10 * maxEventsPerGroup

// advance brings one group up to date with both sources, and returns its events that are now final.
func (t *Timeline) advance(g *group, s *model.Snapshot) []*Event {
	if !g.listed {
		g.add(g.observeGone(t.previous, s), t.newID)
	}
	coverage := s.OffsetLog.Covers(g.name)
	if !coverage.ReadAt.IsZero() {
		g.add(slices.DeleteFunc(g.logged.expire(coverage.ReadAt), func(e *Event) bool { return e.Time.Before(s.OffsetLog.Horizon) }), t.newID)
		if g.loggable() && g.polled.heldDuring(coverage) {
			g.logged.adopt(g.polled.roster, coverage.Stretch)
		}
		g.merge(coverage, &s.OffsetLog)
	}
	final := g.finalize(func(e *Event) bool {
		mayBeLogged := len(s.OffsetLog.Coverage) > 0 && g.loggable() && !coverage.ReadAt.After(e.Time)
		return mayBeLogged && t.isRecent(e.Time, s)
	})
	if len(final) > 0 {
		g.trim(overflow(g.events, maxEventsPerGroup, maxWeightPerGroup))
	}
	return final
}

// isRecent reports whether a time is within maxLogDelay of a snapshot, or after the snapshot before it.
func (t *Timeline) isRecent(at time.Time, s *model.Snapshot) bool {
	return s.Time.Sub(at) < maxLogDelay || t.previous != nil && at.After(t.previous.Time)
}

// rebuildEvents rebuilds the list of every group's events, and drops the oldest beyond the bounds.
func (t *Timeline) rebuildEvents() {
	var events []*Event
	for _, g := range t.groups {
		events = append(events, g.events...)
	}
	slices.SortFunc(events, byTime)
	over := overflow(events, maxEvents, maxWeight)
	dropped := map[string]int{}
	for _, e := range events[:over] {
		dropped[e.Group]++
	}
	for name, n := range dropped {
		t.groups[name].trim(n)
	}
	t.events = slices.Clone(events[over:])
}

// overflow is how many of the oldest events must go for the rest to be within the bounds. The latest always stays.
func overflow(events []*Event, count, weight int) int {
	for i, e := range slices.Backward(events) {
		count, weight = count-1, weight-e.weight()
		if (count < 0 || weight < 0) && i < len(events)-1 {
			return i + 1
		}
	}
	return 0
}

func (g *group) trim(n int) {
	if n > 0 {
		g.trimmedAt, g.events = latest(g.trimmedAt, g.events[n-1].Time.Add(time.Nanosecond)), slices.Clone(g.events[n:])
	}
}
