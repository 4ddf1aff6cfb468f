package history

import (
	"slices"
	"time"
)

// A snapshot in which a group without members is unchanged teaches its tracker nothing, and can be skipped.

// CanSkip reports whether a snapshot of that time goes on from the last without a break.
func (t *Tracker) CanSkip(now time.Time) bool { return t.instant(now) > t.now && !t.BreaksAt(now) }

// Skip stands in for [Tracker.Observe] if the group has been as it is in the last three snapshots. [Trend.After] then gives the trend.
func (t *Tracker) Skip(now time.Time) {
	t.tick(now)
	t.lag, t.skipped = t.lag.until(now), true
}

// Ahead makes t a copy of another tracker that has skipped snapshots at its usual pace, and is ready to observe one of that time.
func (t *Tracker) Ahead(of *Tracker, next time.Time) {
	arrivals := append(t.arrivals[:0], of.arrivals...)
	*t = *of
	t.arrivals = arrivals
	if of.inUse != nil {
		t.inUse = new(*of.inUse)
		t.partitions = slices.Clone(of.partitions)
	}
	if windows := of.residuals.byWidth; windows != nil {
		t.residuals.byWidth = new(*windows)
	}
	t.now, t.skipped = of.instant(next)-of.step, true
	t.lag = of.lag.until(t.time(t.now))
}

// KnowsTheSame reports whether a copy has learnt nothing but that time has passed.
func (t *Tracker) KnowsTheSame(later *Tracker) bool {
	if t.inUse == nil || later.inUse == nil {
		return t.inUse == later.inUse && slices.EqualFunc(t.still, later.still, func(p, q stillPartition) bool { return *p.stillWait == *q.stillWait })
	}
	return t.habits == later.habits && slices.EqualFunc(t.partitions, later.partitions, func(p, q partition) bool {
		q.seenAt, q.ends, q.commits = p.seenAt, p.ends, p.commits
		return p == q
	})
}

// catchUp does what observing the skipped snapshots would have done.
func (t *Tracker) catchUp() {
	for i := range t.partitions {
		p := &t.partitions[i]
		if p.seenAt != t.observedAt || !p.seen() {
			continue
		}
		if nothingWaits := p.commits.len() > 0 && p.commits.last().at == p.seenAt; nothingWaits {
			p.commits = t.curves.add(p.commits, t.now, p.committed.Value())
		}
		p.ends, p.seenAt = t.curves.add(p.ends, t.now, p.ends.last().offset), t.now
	}
	t.residuals.add(t.now, t.residuals.latest)
	t.skipped = false
}

// After is the trend of a group that has been skipped for that long, until now.
func (t Trend) After(d time.Duration, now time.Time) Trend {
	t.Figures, t.elapsed, t.Lag = t.Figures.After(d), t.elapsed+d, t.Lag.until(now)
	return t
}

// After gives the figures that much later, if nothing has happened.
func (f Figures) After(d time.Duration) Figures {
	if f.Age.Value > 0 {
		f.Age.Value += d
	}
	return f
}

// SameFigures reports whether two trends have the same figures and resets.
func (t *Trend) SameFigures(other *Trend) bool {
	same := t.Figures == other.Figures && slices.Equal(t.Resets, other.Resets) && len(t.rows) == len(other.rows)
	for i := 0; same && i < len(t.rows); i++ {
		same = t.Row(i) == other.Row(i)
	}
	return same
}
