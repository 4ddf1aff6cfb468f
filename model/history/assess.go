package history

import (
	"time"

	"lagtop/model"
)

// assess derives the watch and each row's figures from what is remembered.
func (t *Tracker) assess(s *model.Snapshot, g *model.Group, w *Watch, figures []Figures) {
	commits := s.OffsetLog.Group(g.Name)
	t.assessGroup(g, commits, w)
	log := commitLog{commits, s.OffsetLog.Covers(g.Name)}
	t.recallBacklogs(g, log, w)
	for i := range g.Rows {
		r, m, p := &g.Rows[i], &t.rows[i], &w.Rows[i]
		figures[i].Age = t.age(r, m, w.Now)
		if !p.Fresh {
			continue
		}
		p.Moved = m.moved != longAgo
		if m.held != longAgo {
			p.Held = model.Some(t.now - m.held)
			// An estimate may date the marker of an earlier transaction.
			if m.inherited && (r.Head.Read() || r.Committed == r.Stable) {
				p.Held.Value = max(p.Held.Value, r.Age(w.Now).Value)
			}
		}
		if m.waiting != longAgo {
			t.assessWait(r, m, w, p, log)
			p.Overdue = p.Overdue || p.Still && !w.Standalone && t.deserted(g)
			m.overdue = p.Overdue && p.Excused > 0
		}
		t.assessRates(m, w, p, &figures[i])
	}
	for i := range g.Rows {
		if w.Rows[i].Fresh && g.Rows[i].Lag().Known {
			figures[i].ETA = t.eta(&t.rows[i], w, &w.Rows[i])
		}
	}
	if !t.blind {
		w.Rise = t.rise(g, w, figures)
	}
}

func (t *Tracker) assessGroup(g *model.Group, commits *model.GroupCommits, w *Watch) {
	w.Watched, w.Settled, w.UsualHold = t.now-t.began, t.now-t.changed, t.rhythm.longestHold
	w.SinceNewPartitions, w.Resumed = t.now-t.grew, t.began > 0
	w.Usual = t.rhythm.usual(loggedPeriod(commits, w.Changes))

	alive, changed := t.alive, t.changed
	if last := len(w.Changes) - 1; last >= 0 {
		changed = max(changed, w.Changes[last].Time.Sub(t.origin))
	}
	if commits != nil && commits.EmptySince.Known {
		changed = max(changed, commits.EmptySince.Value.Sub(t.origin))
		alive = max(alive, commits.EmptySince.Value.Sub(t.origin))
	}
	w.Standalone = len(g.Members) == 0 && !g.MembersHidden && (!joins(g) || t.unattended > 0)
	if len(g.Members) == 0 {
		for i := range g.Rows {
			if at, known := g.Rows[i].CommittedAt.Get(); known {
				alive = max(alive, at.Sub(t.origin))
			}
			if trail := commits.Trail(g.Rows[i].TopicPartition); trail != nil && trail.Gaps[1] > 0 && !g.MembersHidden {
				third := trail.At.Sub(t.origin) - trail.Gaps[0] - trail.Gaps[1]
				w.Standalone = w.Standalone || third > changed && t.now-third < 4*RarestCommit
			}
		}
	}
	if alive != longAgo {
		w.Lifeless = model.Some(max(0, t.now-alive))
	}
}

func (t *Tracker) assessRates(m *row, w *Watch, p *Progress, figures *Figures) {
	figures.In = m.ends.rate(t.now-rateWindow, t.now)
	o := &w.owners[m.member]
	if m.waiting != longAgo && m.waiting < t.now && o.worked == model.Some(t.now) {
		// The owner has just committed, so this partition's commit is its true position: it waits its turn.
		m.commits.add(t.now, m.committed.Value)
		m.floor = max(0, m.ends.last().offset-int64(m.ends.since(t.now-t.step))-m.committed.Value)
	}
	if m.overdue {
		figures.Out, m.floor = model.Some(0.0), 0
		return
	}
	if p.Behind = m.behind != longAgo; m.commits.n < 2 {
		return
	}
	to := m.commits.last().at
	from := max(to-rateWindow, m.commits.first().at)
	if p.Behind && m.behind < to {
		from = max(from, m.behind)
	}
	figures.Out = m.commits.rate(from, to)
	if in := m.ends.rate(from, to); in.Known && figures.Out.Known && (p.Behind && m.behind < to || m.excused == t.now) {
		p.Gain = model.Some(figures.Out.Value - in.Value)
		o.floor += m.floor
		add(&o.gain, p.Gain)
	}
}

func (t *Tracker) eta(m *row, w *Watch, p *Progress) ETA {
	floor, gain := m.floor, p.Gain
	switch o := &w.owners[m.member]; {
	case m.overdue:
		return ETA{Outlook: Never}
	case p.Held.Known && p.Held.Value > max(LeastWatch, 2*w.UsualHold):
		return ETA{}
	case m.excused == t.now && gain.Value <= 0:
		// Its turn will come, and it will be done when its owner is.
		floor, gain = o.floor, o.gain
	case !p.Behind && m.inherited && p.Waited > backlogTime, !p.Behind && m.inherited && m.waiting != longAgo && !m.dated.Known:
		return ETA{}
	case !p.Behind:
		return ETA{Outlook: KeepingUp}
	}
	const longest = 365 * 24 * time.Hour
	switch {
	case !gain.Known:
		return ETA{}
	case gain.Value*longest.Seconds() <= float64(floor):
		return ETA{Outlook: Never}
	}
	left := time.Duration(float64(floor) / gain.Value * float64(time.Second))
	if m.commits.n > 0 {
		left -= t.now - m.commits.last().at
	}
	return ETA{Outlook: CatchingUp, Left: max(left, time.Second)}
}

// age is by the first unread record if that was dated, and otherwise by when the log's end passed the commit.
func (t *Tracker) age(r *model.Row, m *row, now time.Time) model.Age {
	age := r.Age(now)
	if age.Known || r.Head.Undated || !r.Lag().Known || m.ends.n == 0 || r.Stale {
		return age
	}
	offset, first := m.committed.Value+r.Lost(), m.ends.first()
	written, known := m.ends.passed(offset)
	if dated := m.dated.Value; !known && m.dated.Known && dated.offset <= offset && offset < first.offset {
		written, known = between(dated, first, offset), true
	}
	if known {
		return model.Age{Value: max(0, t.now-written), Known: true, Estimated: true, AtLeast: r.Lost() > 0}
	}
	if seen := t.now - first.at; seen >= LeastWatch {
		return model.Age{Value: seen, Known: true, Estimated: true, AtLeast: true}
	}
	return model.Age{}
}
