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
	// writtenAt has the groups with a recent record. One that came while the topic was followed has the time of the snapshot that showed it.
	writtenAt map[string]time.Time
	turn      int
}

func (d *dormancy) note(u *update, now time.Time) {
	isPast := u.past != nil
	for i := range u.commits {
		at, group := now, u.commits[i].Group
		if isPast {
			at = lastRecordOf(&u.commits[i])
		}
		if now.Sub(at) < dormantAfter && at.After(d.writtenAt[group]) {
			d.writtenAt[group] = at
		}
	}
	for i := 0; i < len(u.records) && !isPast; i++ {
		d.writtenAt[u.records[i].Group] = now
	}
}

func lastRecordOf(commits *model.GroupCommits) time.Time {
	last := model.TimestampOf(commits.EmptySince.Value)
	for i := range commits.Trails {
		last = max(last, commits.Trails[i].At)
	}
	return last.Time()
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
	mayMissRecords := func(c model.Coverage) bool { return !c.Since.Before(quietSince) || now.Sub(c.ReadAt) >= maxFollowDelay }
	allFollowed := len(s.OffsetLog.Coverage) > 0 && !slices.ContainsFunc(s.OffsetLog.Coverage, mayMissRecords)
	lookedAt := model.WalkNames(slices.Sorted(slices.Values(slices.Concat(focus.Named, focus.Visible))))
	names = make([]string, 0, len(s.Groups))
	for i := range s.Groups {
		g := &s.Groups[i]
		isDue := (i+d.turn)%rereadEvery == 0
		if isDue || g.State != model.StateEmpty || !g.Type.IsLogged() {
			continue
		}
		_, writtenLately := d.writtenAt[g.Name]
		followed := allFollowed || !mayMissRecords(s.OffsetLog.Covers(g.Name))
		if followed && !writtenLately && lookedAt.To(g.Name) == nil {
			names = append(names, g.Name)
		}
	}
	return names
}
