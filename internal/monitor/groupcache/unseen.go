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
	// groups has those that have been compared with their entries.
	groups map[string]*comparison
	// given is the Past that the last snapshot came with, and amended what it got.
	given, amended []model.GroupPast
}

type comparison struct {
	at time.Time
	// ranAt is about when the group last consumed, or zero if its commits are as remembered.
	ranAt time.Time
	final bool
}

// Amend follows the reader of the offsets topic. Where that has shown nothing of a group whose
// commits have moved since it was remembered, it lets the group's runs reach to about when they did.
func (c *Cache) Amend(_ context.Context, snapshot *model.Snapshot, _ model.Focus) {
	if len(c.loaded) == 0 {
		return
	}
	u := &c.unseen
	changed := u.compare(snapshot, c.loaded)
	if len(snapshot.Past) == 0 {
		u.given = nil
		return
	}
	if changed || !model.Same(u.given, snapshot.Past) {
		u.given, u.amended = snapshot.Past, slices.Clone(snapshot.Past)
		for i := range u.amended {
			past := &u.amended[i]
			compared, e := u.groups[past.Group], c.loaded[past.Group]
			if compared == nil || compared.ranAt.IsZero() {
				continue
			}
			if wasRead := model.TimestampOf(past.Activity.Last().To) > e.SeenAt || !past.Activity.IdleSince.IsZero(); !wasRead {
				past.Activity = activeUntil(past.Activity, e, compared.ranAt)
			}
		}
	}
	snapshot.Past = u.amended
}

// compare reports whether it has learnt anything.
func (u *unseenTime) compare(snapshot *model.Snapshot, loaded map[string]*entry) (changed bool) {
	if u.groups == nil {
		u.groups = map[string]*comparison{}
	}
	for i := range snapshot.Groups {
		g := &snapshot.Groups[i]
		compared := u.groups[g.Name]
		e, remembered := loaded[g.Name]
		settled := compared != nil && compared.final
		if !remembered || g.Status != model.GroupOK || settled {
			continue
		}
		if compared == nil {
			compared = &comparison{at: snapshot.Time, final: hashCommits(g) == e.Commits}
			u.groups[g.Name] = compared
			if compared.final {
				continue
			}
			compared.ranAt, changed = snapshot.Time.Round(0), true
		}
		if since, dated := waitingSince(g); dated && since.Before(compared.ranAt) {
			compared.ranAt, compared.final, changed = slices.MaxFunc([]time.Time{since, e.SeenAt.Time()}, time.Time.Compare), true, true
		}
		compared.final = compared.final || snapshot.Time.Sub(compared.at) > maxDatingTime
	}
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
func activeUntil(a model.Activity, e *entry, at time.Time) model.Activity {
	last := a.Last()
	idle := e.SeenAt.Time().Sub(last.To)
	a.Runs, a.Complete = slices.Clone(a.Runs), false
	switch runsAllTheTime := e.Role == role.Service || e.Role == role.Connector; {
	case len(a.Runs) == 0 || !at.After(last.To):
	case runsAllTheTime && idle <= stillRunning:
		a.Runs[len(a.Runs)-1].To = at
	case last.Joined || e.Role == role.Batch:
		a.Runs = append(a.Runs, model.Run{From: at, To: at, Joined: last.Joined, Moves: 1, IdleBefore: max(0, idle)})
	default:
		// Without members, a few short looks at a service cannot be told from the runs of a job.
		a.Runs = nil
	}
	return a
}
