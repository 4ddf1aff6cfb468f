package simulation

import (
	"slices"
	"time"

	"lagtop/model"
)

// logEntry is one of a group's records in the offsets topic: a commit, or its members after a rebalance.
type logEntry struct {
	at                        time.Duration
	commit, moved, hasMembers bool
}

func (w *World) log(e logEntry) {
	e.at = w.Now
	last := len(w.entries) - 1
	if e.commit && last >= 0 && w.entries[last].commit && w.Now-w.entries[last].at < time.Second {
		w.entries[last].moved = w.entries[last].moved || e.moved
		return
	}
	w.entries = append(w.entries, e)
}

// sampleSpacing and maxSamples thin a partition's earlier commits as lagtop's reader does.
const sampleSpacing, maxSamples = 45 * time.Second, 5

func (p *partition) noteMove(at time.Time, offset int64) {
	if n := len(p.moves); n > 0 && offset < p.moves[n-1].Offset {
		p.moves = nil
	}
	if n := len(p.moves); n > 1 && p.moves[n-1].At.Sub(p.moves[n-2].At) < sampleSpacing {
		p.moves = p.moves[:n-1]
	}
	p.moves = append(p.moves[max(0, len(p.moves)-maxSamples):], model.PastCommit{At: at, Offset: offset, End: model.OffsetOf(p.end)})
}

// addOffsetLog hands over what has been read of the offsets topic: at first all
// its past, and then what was read in the background since the snapshot before.
func (o *Observer) addOffsetLog(s *model.Snapshot) {
	if o.logged.Coverage == nil {
		o.logged = model.OffsetLog{Horizon: s.Time.Add(-time.Hour), Coverage: []model.Coverage{{}}, Retention: model.Some(7 * 24 * time.Hour)}
		o.readOffsetLog(s.Time)
		o.past = []model.GroupPast{o.readPast(&s.Groups[0], s.Time)}
	}
	s.OffsetLog, s.Past = o.logged, o.past
	commits, rows := s.OffsetLog.Group(o.World.GroupName), s.Groups[0].Rows
	for i := range rows {
		if trail := commits.Trail(rows[i].TopicPartition); trail != nil {
			rows[i].CommittedAt = trail.At
		}
	}
	o.readOffsetLog(s.Time)
}

func (o *Observer) readOffsetLog(now time.Time) {
	w := o.World
	o.logged.Records = nil
	if o.NoCoordinator {
		return
	}
	records := w.group.records
	o.logged.Records, o.handed = slices.Clone(records[o.handed:]), len(records)
	o.logged.Coverage = []model.Coverage{{ReadAt: now}}
	o.logged.Commits = []model.GroupCommits{{Group: w.GroupName, Trails: w.trails(), Jumps: w.jumps()}}
	if last := len(records) - 1; last >= 0 && len(records[last].Members) == 0 {
		o.logged.Commits[0].EmptySince = model.TimestampOf(records[last].Time)
	}
	if last := len(w.entries) - 1; last >= 0 {
		o.logged.Newest = wallTime(w.entries[last].at)
	}
	if o.CompactedUntil > 0 {
		o.compact()
	}
}

// compact leaves only the last record of each key from before CompactedUntil.
func (o *Observer) compact() {
	until := wallTime(o.CompactedUntil)
	o.logged.Coverage[0].Since = until
	for len(o.logged.Records) > 1 && o.logged.Records[0].Time.Before(until) {
		o.logged.Records = o.logged.Records[1:]
	}
	trails := o.logged.Commits[0].Trails
	for i := range trails {
		t, pace := &trails[i], trails[i].Pace()
		dropBefore(pace.Gaps[:], t.At.Time(), until)
		dropBefore(pace.MoveGaps[:], t.Since.Time(), until)
		if t.Since.Time().Before(until) {
			t.Since, pace.Step = min(t.At, model.TimestampOf(until)), 0
		}
		t.SetPace(pace)
	}
}

func dropBefore(gaps []time.Duration, end, until time.Time) {
	for i, gap := range gaps {
		end = end.Add(-gap)
		if end.Before(until) {
			gaps[i] = 0
		}
	}
}

func (o *Observer) readPast(g *model.Group, now time.Time) model.GroupPast {
	w := o.World
	var recorder model.ActivityRecorder
	if o.CompactedUntil == 0 {
		recorder.Created()
	}
	for i, e := range w.entries {
		at := wallTime(e.at)
		if e.at < o.CompactedUntil {
			if slices.ContainsFunc(w.entries[i+1:], func(later logEntry) bool { return later.commit == e.commit }) {
				continue
			}
			recorder.Break()
		} else if i == 0 || w.entries[i-1].at < o.CompactedUntil {
			recorder.Resume(wallTime(o.CompactedUntil))
		}
		switch {
		case e.commit:
			recorder.Commit(at, e.moved)
		case e.hasMembers:
			recorder.HasMembers(at, w.ClientPrefix+"-0")
		default:
			recorder.LastMemberLeft(at)
		}
	}
	if len(g.Members) > 0 {
		recorder.HasMembers(wallTime(w.Now), g.Members[0].ClientID)
	}
	past := model.GroupPast{Group: w.GroupName, Activity: recorder.Activity()}
	for _, p := range w.partitions {
		if r := g.Row(p.TopicPartition); r != nil && r.Age(now).Value >= 10*time.Second {
			moves := slices.DeleteFunc(slices.Clone(p.moves), func(c model.PastCommit) bool { return c.At.Before(wallTime(o.CompactedUntil)) })
			past.Partitions = append(past.Partitions, model.PartitionPast{TopicPartition: p.TopicPartition, Commits: moves})
		}
	}
	return past
}
