package offsetlog

import (
	"maps"
	"slices"
	"time"

	"lagtop/model"
)

const (
	// dormantAfter is how long a group must have had no record. To commits that are rarer, a few seconds make no difference.
	dormantAfter = 5 * time.Minute
	// maxTransaction is added where there are transactions, whose commits take effect only when they end. It is Kafka's default limit.
	maxTransaction = 15 * time.Minute
	// maxFollowDelay is how far the reading may be behind for it to stand in for the coordinator.
	maxFollowDelay = 10 * time.Second
	// rereadEvery is after how many refreshes a dormant group is read all the same, since a change of rights leaves no record.
	rereadEvery = 30
)

// dormancy knows which groups have had no record for long.
type dormancy struct {
	// activeUntil has the groups with a recent record, and when each will become dormant.
	activeUntil map[string]model.Timestamp
	// transactional has the partitions in which a transaction has been met, if only its end.
	transactional map[int32]bool
	turn          int
}

func newDormancy() dormancy {
	return dormancy{activeUntil: map[string]model.Timestamp{}, transactional: map[int32]bool{}}
}

// quietFor is how long a group of that partition must have had no record.
func (d *dormancy) quietFor(partition int32) time.Duration {
	if d.transactional[partition] {
		return dormantAfter + maxTransaction
	}
	return dormantAfter
}

// followed says of each partition whether every record that could matter has been read.
func (d *dormancy) followed(s *model.Snapshot) []bool {
	followed, now := make([]bool, len(s.OffsetLog.Coverage)), time.Now().Round(0)
	for i, c := range s.OffsetLog.Coverage {
		followed[i] = s.Time.Round(0).Sub(c.Since) > d.quietFor(int32(i)) && now.Sub(c.ReadAt) < maxFollowDelay
	}
	return followed
}

// note dates a record that came while the topic was followed by the snapshot that shows it, whatever the coordinator's clock says.
func (d *dormancy) note(u *update, now time.Time) {
	d.transactional[u.partition] = u.transactional
	wait := d.quietFor(u.partition)
	wrote := func(group string, at time.Time) {
		if until := model.TimestampOf(at.Add(wait)); until > model.TimestampOf(now) && until > d.activeUntil[group] {
			d.activeUntil[group] = until
		}
	}
	if isPast := u.past != nil; isPast {
		for i := range u.commits {
			wrote(u.commits[i].Group, lastRecordOf(&u.commits[i]))
		}
		return
	}
	for i := range u.commits {
		wrote(u.commits[i].Group, now)
	}
	for i := range u.records {
		wrote(u.records[i].Group, now)
	}
}

func lastRecordOf(commits *model.GroupCommits) time.Time {
	last := commits.EmptySince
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
	maps.DeleteFunc(d.activeUntil, func(_ string, until model.Timestamp) bool { return until < model.TimestampOf(s.Time) })
	d.turn++
	followed := d.followed(s)
	allFollowed := len(followed) > 0 && !slices.Contains(followed, false)
	isFollowed := func(group string) bool {
		partition, known := s.OffsetLog.PartitionOf(group).Get()
		return known && followed[partition]
	}
	lookedAt := model.WalkNames(slices.Sorted(slices.Values(slices.Concat(focus.Named, focus.Visible))))
	names = make([]string, 0, len(s.Groups))
	for i := range s.Groups {
		g := &s.Groups[i]
		isDue := (i+d.turn)%rereadEvery == 0
		if isDue || g.State != model.StateEmpty || !g.Type.IsLogged() {
			continue
		}
		_, isActive := d.activeUntil[g.Name]
		if isQuiet := !isActive && (allFollowed || isFollowed(g.Name)); isQuiet && lookedAt.To(g.Name) == nil {
			names = append(names, g.Name)
		}
	}
	return names
}
