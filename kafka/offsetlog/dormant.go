package offsetlog

import (
	"maps"
	"slices"
	"time"

	"lagtop/model"
)

const (
	// dormantAfter is how long a group must have had no record. A commit that comes more seldom is not dated to the second.
	dormantAfter = 5 * time.Minute
	// maxFollowDelay is how far the reading may be behind for it to stand in for the coordinator.
	maxFollowDelay = 10 * time.Second
	// rereadEvery is after how many refreshes a dormant group is read all the same, since a change of rights leaves no record.
	rereadEvery = 30
)

// dormancy knows which groups have had no record for long.
type dormancy struct {
	// writtenAt has the groups that got a record while the topic was followed, with the time of the snapshot that showed it.
	writtenAt map[string]time.Time
	turn      int
}

func (d *dormancy) note(u *update, now time.Time) {
	if isPast := u.past != nil; isPast {
		return
	}
	for i := range u.commits {
		d.writtenAt[u.commits[i].Group] = now
	}
	for i := range u.records {
		d.writtenAt[u.records[i].Group] = now
	}
}

// Dormant is the [model.Focus.Dormant] for the next refresh. It has no group that the user is looking at.
func (r *Reader) Dormant(focus model.Focus) (names []string) {
	if r.topicState == nil || r.previous == nil {
		return nil
	}
	s, d := r.previous, &r.dormancy
	now, quietSince := time.Now().Round(0), s.Time.Round(0).Add(-dormantAfter)
	maps.DeleteFunc(d.writtenAt, func(_ string, at time.Time) bool { return at.Before(quietSince) })
	d.turn++
	commits := s.OffsetLog.WalkCommits()
	for i := range s.Groups {
		g := &s.Groups[i]
		isDue := (i+d.turn)%rereadEvery == 0
		if isDue || g.State != model.StateEmpty || !g.Type.IsLogged() {
			continue
		}
		if writtenLately := hasRecordAfter(commits.To(g.Name), quietSince) || !d.writtenAt[g.Name].IsZero(); writtenLately {
			continue
		}
		coverage := s.OffsetLog.Covers(g.Name)
		nothingMissed := coverage.Since.Before(quietSince) && now.Sub(coverage.ReadAt) < maxFollowDelay
		if nothingMissed && !slices.Contains(focus.Named, g.Name) && !slices.Contains(focus.Visible, g.Name) {
			names = append(names, g.Name)
		}
	}
	return names
}

// hasRecordAfter takes commits that may be nil.
func hasRecordAfter(commits *model.GroupCommits, at time.Time) bool {
	if commits == nil {
		return false
	}
	return commits.EmptySince.Value.After(at) || slices.ContainsFunc(commits.Trails, func(t model.CommitTrail) bool { return t.At.Time().After(at) })
}
