package history

import (
	"cmp"
	"slices"
	"time"

	"lagtop/model"
)

// commitLog is what the offsets topic shows of one group.
type commitLog struct {
	commits *model.GroupCommits
	model.Coverage
}

// trail is the trail that leads to a row's present commit, or nil.
func (l commitLog) trail(r *model.Row) *model.CommitTrail {
	if trail := l.commits.Trail(r.TopicPartition); trail != nil && trail.Offset == r.Committed.Value && !l.ReadAt.IsZero() {
		return trail
	}
	return nil
}

// stood is the least time for which a row's commit has not moved. exact means that its last move was read.
func (l commitLog) stood(r *model.Row) (least time.Duration, exact bool) {
	if trail := l.trail(r); trail != nil {
		// The first commit that was read may only have repeated the one before.
		return l.ReadAt.Round(0).Sub(trail.Since), trail.Since.Sub(l.Since) > slices.Max(trail.Gaps[:])
	}
	if l.ReadAt.IsZero() || l.Since.IsZero() || r.Shared || l.commits.Trail(r.TopicPartition) != nil {
		return 0, false
	}
	return l.ReadAt.Round(0).Sub(l.Since.Round(0)), false
}

// recallBacklogs notes the owners whose last commits before the watch left a backlog.
func (t *Tracker) recallBacklogs(g *model.Group, log commitLog, w *Watch) {
	for i := range g.Rows {
		r, m := &g.Rows[i], &t.rows[i]
		if !m.inherited || !w.Rows[i].Fresh || !r.Head.Time.Known {
			continue
		}
		if trail := log.trail(r); trail != nil && trail.Gaps[0] > 0 && trail.Since.Sub(r.Head.Time.Value) > backlogTime {
			o := &w.owners[m.member]
			if at := min(t.now-1, trail.Since.Sub(t.origin)); !o.worked.Known || at > o.worked.Value {
				o.worked, o.workedOn = model.Some(at), m
			}
		}
	}
}

// assessWait judges a commit at which records wait.
func (t *Tracker) assessWait(r *model.Row, m *row, w *Watch, p *Progress, log commitLog) {
	p.Watched = t.now - m.waiting
	p.Waited, p.Takeovers = p.Watched, int(m.takeovers)
	// Where records cannot be read, only more and more of them show that they are not all aborted.
	p.Doubtful = !r.Head.Read() && !r.Shared && (m.arrivals < 3 || m.transactional && m.arrivals < 6)

	trail, proven := log.trail(r), p.Watched
	if m.inherited {
		age := r.Age(w.Now).Value
		stood, exact := log.stood(r)
		proven, p.Waited = max(proven, min(age, stood)), max(p.Waited, age)
		switch lone := trail != nil && trail.Gaps[0] == 0 && trail.Since.Sub(log.Since) > RarestCommit; {
		case lone && w.Standalone:
			proven = p.Waited // one commit from outside is a person's, and no sign of a consumer
		case exact && !lone:
			p.Waited = proven
		}
		p.Inferred = p.Waited > proven+LeastWatch
		p.Takeovers = max(p.Takeovers, takeovers(w.Changes, r.TopicPartition, w.Now.Add(-p.Waited)))
	}
	t.assessOwner(m, w, p, trail, log.ReadAt.Round(0))

	patience := max(LeastWatch, w.Patience())
	if r.Lag().Value < cmp.Or(m.leastStep, t.rhythm.leastStep) {
		// A consumer that commits every so many records has not had that many.
		patience = max(patience, 2*RarestCommit)
	}
	// An old record says how long a stall has lasted. That it is one takes a commit that should have come, and did not.
	due := RarestCommit + 3*LeastWatch
	if w.Usual.Known {
		due = w.Usual.Value * 3 / 2
	}
	p.Overdue = p.Waited > patience && p.Watched >= LeastWatch && proven > due
}

// assessOwner says what the owner does while a partition waits.
func (t *Tracker) assessOwner(m *row, w *Watch, p *Progress, trail *model.CommitTrail, readAt time.Time) {
	if trail != nil {
		before, silence := trail.At.Add(-trail.Gaps[0]), readAt.Sub(trail.At)
		p.Recommits = trail.At.After(trail.Since) && w.Now.Sub(before) < p.Waited && silence.Abs() < max(LeastWatch/2, 2*trail.Gaps[0])
	}
	o := &w.owners[m.member]
	recent := func(at model.Maybe[instant]) bool {
		return at.Known && at.Value != m.moved && t.now-at.Value <= max(2*t.step, w.Patience()/2)
	}
	p.OwnerCommits = p.Recommits || recent(o.committed) && o.committed.Value-m.waiting >= p.Watched/2
	switch {
	case recent(o.worked) && o.workedOn != m:
		m.excused, m.bypasses = t.now, 0
	case o.committed == model.Some(t.now) && m.waiting < t.now && m.owner != "":
		m.bypasses = min(m.bypasses, 99) + 1
	}
	p.Excused, p.Bypasses = t.now-m.excused, int(m.bypasses)
}

func takeovers(changes []Change, p model.TopicPartition, since time.Time) int {
	count := 0
	for _, change := range slices.Backward(changes) {
		if change.Time.Before(since) {
			break
		}
		if _, taken := slices.BinarySearchFunc(change.Taken, p, model.TopicPartition.Compare); taken {
			count++
		}
	}
	return count
}
