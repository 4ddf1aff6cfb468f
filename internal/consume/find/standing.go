package find

import (
	"fmt"
	"slices"
	"time"

	"lagtop/internal/monitor"
	"lagtop/kafka/offsetlog"
	"lagtop/model"
	"lagtop/model/diagnose"
	"lagtop/model/format"
)

// Standing is where one group's commit is, as seen from one record.
type Standing struct {
	Group  string
	Commit model.Offset
	// CommittedPast is unknown if the commit could not be read, and for a share group before its start offset has passed.
	CommittedPast model.Maybe[bool]
	// PassedAt is when the commit went past. Unless PassedExactly, it did so no later than that.
	PassedAt      model.Maybe[time.Time]
	PassedExactly bool
	// Jump is set if the commit is known to have been moved over the record.
	Jump *Jump
	// Behind is how many offsets the commit must move to pass the record, and Pace how many it moves in a second.
	Behind model.Maybe[int64]
	Pace   model.Maybe[float64]

	// remark explains a commit that says little.
	remark string
}

// Jump is a skip or a reset.
type Jump struct {
	At time.Time
	// Change is its number in the journal, if lagtop on this host made it.
	Change model.Maybe[int]
	// Kind is "skip" or "reset".
	Kind string
}

// Standings has an entry for each group that reads a record's topic. state, which may be nil
// or lack some of the groups, adds later commits, rates, and the resets that others have made.
func (t *Trace) Standings(id model.RecordID, state *monitor.State, now time.Time) (standings []Standing) {
	for _, g := range t.Readers.Of(id.Topic) {
		var watched *monitor.Group
		if state != nil {
			watched = state.Group(g.Name)
		}
		if watched != nil && watched.Status == model.GroupOK && watched.ReadAt.After(t.readAt) {
			g = watched.Group
		}
		s := standingOf(g, id)
		moves := t.moves[offsetlog.GroupPartition{Group: g.Name, TopicPartition: id.TopicPartition}]
		switch {
		case s.CommittedPast.Value:
			s.PassedAt.Value, s.PassedExactly, s.PassedAt.Known = moves.Passed(id.Offset)
			s.Jump = t.jumpOver(id, g.Name, watched)
			if s.wasReadSince() {
				s.Jump = nil
			}
		case s.Behind.Known:
			s.Pace = paceOf(id.TopicPartition, watched, moves, now)
		}
		standings = append(standings, s)
	}
	return standings
}

func standingOf(g *model.Group, id model.RecordID) Standing {
	s, row := Standing{Group: g.Name}, g.Row(id.TopicPartition)
	if row == nil {
		row = new(model.Row)
	}
	s.Commit = row.Committed
	switch commit, committed := row.Committed.Get(); {
	case !committed && row.Fault != model.StatusOK:
		s.remark = "its commit could not be read"
	case g.Type == model.TypeShare && commit <= id.Offset:
		s.remark = "a share group acknowledges records one by one, and its start offset has not passed"
	case !committed:
		s.CommittedPast, s.remark = model.Some(false), "it has no commit on "+id.TopicPartition.String()
	case commit <= id.Offset:
		s.CommittedPast, s.Behind = model.Some(false), model.Some(id.Offset+1-commit)
	case row.Status() == model.StatusPastEnd:
		s.CommittedPast, s.remark = model.Some(true), "its commit is beyond the end of the log, so reading did not put it there"
	default:
		s.CommittedPast = model.Some(true)
	}
	if s.Behind.Known && g.HasLostMembers() {
		s.remark = "it has no members"
	}
	return s
}

// jumpOver is the latest jump that crossed a record, if that went forward.
func (t *Trace) jumpOver(id model.RecordID, group string, watched *monitor.Group) (over *Jump) {
	for i := range t.skipped {
		if s := &t.skipped[i]; s.Group == group && s.Contains(id) {
			over = &Jump{At: s.Time, Change: model.Some(s.ID), Kind: string(s.Kind)}
		}
	}
	if watched == nil {
		return over
	}
	for _, j := range watched.Jumps {
		crosses := j.TopicPartition == id.TopicPartition && min(j.From, j.To) <= id.Offset && id.Offset < max(j.From, j.To)
		isEarlier := over != nil && j.At.Before(over.At)
		switch {
		case !crosses || j.Change != nil || isEarlier:
		case j.IsRewind():
			over = nil
		default:
			over = &Jump{At: j.At, Kind: "reset"}
		}
	}
	return over
}

// wasReadSince reports whether the commit passed the record again well after a jump, as it does after a rewind that is not known.
func (s *Standing) wasReadSince() bool {
	// A change is journaled before the skipped records are copied, and the commit is made after.
	const maxCopyTime = time.Hour
	return s.Jump != nil && s.PassedExactly && s.PassedAt.Value.Sub(s.Jump.At) > maxCopyTime
}

// paceOf is the monitor's rate, or else that of the commits of the last minutes.
func paceOf(p model.TopicPartition, watched *monitor.Group, moves offsetlog.Moves, now time.Time) model.Maybe[float64] {
	if watched != nil {
		if watched.Has(diagnose.Stopped) || watched.Has(diagnose.Inactive) {
			return model.Some(0.0) // a reset is no pace
		}
		i := slices.IndexFunc(watched.Rows, func(r model.Row) bool { return r.TopicPartition == p })
		if i >= 0 && i < len(watched.Rows) && watched.Trend.Row(i).Out.Known {
			return watched.Trend.Row(i).Out
		}
	}
	const span = 2 * time.Minute
	commits := moves.Commits
	if len(commits) == 0 {
		return model.Maybe[float64]{}
	}
	first, last := len(commits)-1, commits[len(commits)-1]
	if now.Sub(last.At) > span {
		return model.Some(0.0)
	}
	for first > 0 && commits[first-1].Offset < commits[first].Offset && now.Sub(commits[first-1].At) <= span {
		first--
	}
	if first == len(commits)-1 {
		return model.Maybe[float64]{}
	}
	// The time since the last commit counts where it is longer than the usual gap.
	took := last.At.Sub(commits[first].At)
	took = max(took, now.Sub(commits[first].At)-took/time.Duration(len(commits)-1-first), time.Millisecond)
	return model.Some(float64(last.Offset-commits[first].Offset) / took.Seconds())
}

// ETA is how long the commit should take to pass the record. It is unknown for one that does not move.
func (s *Standing) ETA() model.Maybe[time.Duration] {
	const maxSeconds = 1e9 // well within a Duration
	if s.Pace.Value <= 0 {
		return model.Maybe[time.Duration]{}
	}
	return model.Some(time.Duration(min(float64(s.Behind.Value)/s.Pace.Value, maxSeconds) * float64(time.Second)))
}

// Text says it in words, with times in now's zone.
func (s *Standing) Text(now time.Time) string {
	text := s.position(now)
	if s.remark != "" {
		text += "; " + s.remark
	}
	return text
}

func (s *Standing) position(now time.Time) string {
	switch {
	case !s.CommittedPast.Known:
		return "unknown"
	case s.Jump != nil && s.Jump.Change.Known:
		return fmt.Sprintf("committed past, but a %s jumped over it at %s (change %d)", s.Jump.Kind, clock(s.Jump.At, now), s.Jump.Change.Value)
	case s.Jump != nil:
		return fmt.Sprintf("committed past, but a %s jumped over it at about %s", s.Jump.Kind, clock(s.Jump.At, now))
	case s.PassedExactly:
		return "committed past at about " + clock(s.PassedAt.Value, now)
	case s.PassedAt.Known:
		return "committed past, by " + clock(s.PassedAt.Value, now)
	case s.CommittedPast.Value:
		return "committed past"
	case !s.Behind.Known:
		return "not yet"
	}
	text := "not yet: its commit is at this record"
	if before := s.Behind.Value - 1; before > 0 {
		text = "not yet: its commit is " + format.Count(before, "offset") + " before it"
	}
	switch eta, known := s.ETA().Get(); {
	case known:
		return text + ", and should pass in about " + format.Duration(max(eta, time.Second))
	case s.Pace.Known:
		return text + ", and is not moving"
	}
	return text
}

// clock leaves out the date of a time today.
func clock(t, now time.Time) string {
	t = t.In(now.Location())
	if t.Format(time.DateOnly) == now.Format(time.DateOnly) {
		return t.Format(time.TimeOnly)
	}
	return t.Format(time.DateTime)
}
