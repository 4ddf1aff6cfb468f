package groupcache

import (
	"context"
	"slices"
	"time"

	"lagtop/model"
	"lagtop/model/role"
)

// A group counts as having been running when it was last seen if its last run had ended at most stillRunning before.
// Its backlog is given maxDatingTime to be dated.
const stillRunning, maxDatingTime = 2 * time.Minute, 30 * time.Second

// unseenTime accounts for what groups did while no lagtop watched, where the offsets topic cannot tell.
type unseenTime struct {
	// groups has those that are remembered, sorted.
	groups []comparison
	// given is the Past that the last snapshot came with, and amended what it got.
	given, amended []model.GroupPast
}

// comparison is of a group with its entry.
type comparison struct {
	group string
	sighting
	// at is zero until a snapshot has the group.
	at time.Time
	// ranAt is about when the group last consumed, or zero if its commits are as remembered.
	ranAt time.Time
	final bool
}

// Amend follows the reader of the offsets topic. Where that has shown nothing of a group whose
// commits have moved since it was remembered, it lets the group's runs reach to about when they did.
func (c *Cache) Amend(_ context.Context, snapshot *model.Snapshot, _ model.Focus) {
	u := &c.unseen
	if changed := u.compare(snapshot); changed || !model.Same(u.given, snapshot.Past) {
		u.given, u.amended = snapshot.Past, u.amend(snapshot.Past)
	}
	snapshot.Past = u.amended
}

// amend returns the same slice if there is nothing to add.
func (u *unseenTime) amend(given []model.GroupPast) []model.GroupPast {
	amended := given
	groups := model.NewWalk(u.groups, func(c *comparison) string { return c.group })
	for i := range given {
		activity, compared := &given[i].Activity, groups.To(given[i].Group)
		if compared == nil || compared.ranAt.IsZero() {
			continue
		}
		if wasRead := model.TimestampOf(activity.Last().To) > compared.seenAt || !activity.IdleSince.IsZero(); wasRead {
			continue
		}
		if model.Same(amended, given) {
			amended = slices.Clone(given)
		}
		amended[i].Activity = activeUntil(*activity, compared.sighting, compared.ranAt)
	}
	return amended
}

// compare reports whether it has learnt anything.
func (u *unseenTime) compare(snapshot *model.Snapshot) (changed bool) {
	polled := snapshot.WalkGroups()
	for i := range u.groups {
		compared := &u.groups[i]
		if compared.final {
			continue
		}
		if g := polled.To(compared.group); g != nil && g.Status == model.GroupOK {
			changed = compared.update(g, snapshot.Time) || changed
		}
	}
	return changed
}

// update reports whether ranAt has changed.
func (c *comparison) update(g *model.Group, now time.Time) (changed bool) {
	if c.at.IsZero() {
		if c.at, c.final = now, hashCommits(g) == c.commits; c.final {
			return false
		}
		c.ranAt, changed = now.Round(0), true
	}
	if since, dated := waitingSince(g); dated && since.Before(c.ranAt) {
		c.ranAt, c.final, changed = slices.MaxFunc([]time.Time{since, c.seenAt.Time()}, time.Time.Compare), true, true
	}
	c.final = c.final || now.Sub(c.at) > maxDatingTime
	return changed
}

// waitingSince is the time of the youngest of the first unread records, at about which a group without members stopped.
func waitingSince(g *model.Group) (since time.Time, dated bool) {
	for i := range g.Rows {
		if at, known := g.Rows[i].Head.Time.Get(); known && g.Rows[i].Lag().Value > 0 && at.After(since) {
			since = at
		}
	}
	return since, !since.IsZero() && len(g.Members) == 0
}

// activeUntil adds to a remembered activity that the group has consumed again, last at that time.
func activeUntil(a model.Activity, e sighting, at time.Time) model.Activity {
	last := a.Last()
	idle := e.seenAt.Time().Sub(last.To)
	a.Runs, a.Complete = slices.Clone(a.Runs), false
	switch runsAllTheTime := e.role == role.Service || e.role == role.Connector; {
	case len(a.Runs) == 0 || !at.After(last.To):
	case runsAllTheTime && idle <= stillRunning:
		a.Runs[len(a.Runs)-1].To = at
	case last.Joined || e.role == role.Batch:
		a.Runs = append(a.Runs, model.Run{From: at, To: at, Joined: last.Joined, Moves: 1, IdleBefore: max(0, idle)})
	default:
		// Without members, a few short looks at a service cannot be told from the runs of a job.
		a.Runs = nil
	}
	return a
}
