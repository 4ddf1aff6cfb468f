package history

import (
	"time"

	"lagtop/model"
)

// assess derives the observation from what is remembered.
func (t *Tracker) assess(g *model.Group, log commitLog, o *Observation) {
	t.assessGroup(g, log.commits, o)
	t.noteLoggedBacklogs(g, log, o)
	t.noteLoggedIntervals(g, log, o)
	for i := range g.Rows {
		r, p, progress := &g.Rows[i], &t.partitions[i], &o.Rows[i]
		progress.Age = t.age(r, p, o.Now)
		if !progress.Fresh {
			continue
		}
		progress.HasMoved = p.movedAt != longAgo
		usualWait, logged := log.usualWait(r)
		progress.Interval, progress.OwnerPaceKnown = o.intervalOf(p, usualWait), o.owners[p.member].paceKnown
		progress.UsualWaitKnown = logged || p.wholeWaitSeen
		if p.isHeld() {
			progress.TransactionWait = model.Some(t.heldFor(r, p, o.Now))
		}
		if p.isWaiting() {
			t.assessWait(r, p, o, progress, log)
			nobodyToCommit := t.stayedEmpty(g) && !o.Standalone
			progress.CommitOverdue = progress.CommitOverdue || progress.Unchanged && nobodyToCommit
			p.overdue = progress.CommitOverdue && !progress.OwnerBusy()
		}
		t.assessRates(p, o, progress)
		progress.Advancing = !progress.CommitOverdue && t.now-p.movedAt <= max(rateWindow, progress.MaxWait())
	}
	for i := range g.Rows {
		if o.Rows[i].Fresh && g.Rows[i].Lag().Known {
			o.Rows[i].ETA = t.eta(&t.partitions[i], o, &o.Rows[i])
		}
	}
	if !t.unreadable {
		o.LagRise = t.rise(g, o)
	}
}

func (t *Tracker) assessGroup(g *model.Group, commits *model.GroupCommits, o *Observation) {
	o.WatchedFor, o.AfterBreak = t.now-t.watchBegan, t.afterBreak()
	o.SinceMembersChanged, o.SinceNewPartitions = t.now-t.changedAt, t.now-t.grewAt
	o.CommitInterval, o.LongestTransaction = t.habits.interval(loggedInterval(commits, o.Changes)), t.habits.longestTransaction
	o.Standalone = hasNoMembers(g) && (!everJoined(g) || t.memberlessCommits >= minMemberlessCommits || t.loggedStandalone(g, commits, o))
	o.MayBeReset = t.mayBeReset
	if activeAt := t.lastActive(g, commits); activeAt != longAgo {
		o.SinceActive = model.Some(max(0, t.now-activeAt))
	}
}

// lastActive is when the group last had a member or committed, by watching or by the offsets topic.
func (t *Tracker) lastActive(g *model.Group, commits *model.GroupCommits) instant {
	activeAt := max(t.activeAt, t.emptySince(commits))
	if len(g.Members) > 0 {
		return activeAt
	}
	for i := range g.Rows {
		if at, known := g.Rows[i].CommittedAt.Get(); known {
			activeAt = max(activeAt, t.instant(at))
		}
	}
	return activeAt
}

func (t *Tracker) emptySince(commits *model.GroupCommits) instant {
	if commits == nil || !commits.EmptySince.Known() {
		return longAgo
	}
	return t.instant(commits.EmptySince.Time())
}

// loggedStandalone reports whether the offsets topic has three recent commits of one partition since the last member left.
func (t *Tracker) loggedStandalone(g *model.Group, commits *model.GroupCommits, o *Observation) bool {
	leftAt := max(t.now-o.SinceRebalance(), t.emptySince(commits))
	for i := range g.Rows {
		trail := commits.Trail(g.Rows[i].TopicPartition)
		if trail == nil || trail.Pace().Gaps[1] == 0 {
			continue
		}
		gaps := trail.Pace().Gaps
		if third := t.instant(trail.At.Time()) - gaps[0] - gaps[1]; third > leftAt && t.now-third < standaloneMemory {
			return true
		}
	}
	return false
}

// heldFor is how long an open transaction has held the commit.
func (t *Tracker) heldFor(r *model.Row, p *partition, now time.Time) time.Duration {
	// An estimate may date the marker of an earlier transaction.
	datesTransaction := r.Head.Read() || r.Committed == r.Stable
	if p.waitPredatesWatch && datesTransaction {
		return max(t.now-p.heldSince, r.Age(now).Value)
	}
	return t.now - p.heldSince
}

// age is by the first unread record if that was dated, and otherwise by when the log's end passed the commit.
func (t *Tracker) age(r *model.Row, p *partition, now time.Time) model.Age {
	age := r.Age(now)
	followed := p.seen() && !r.Stale && r.Lag().Known
	if age.Known || r.Head.Undated || !followed {
		return age
	}
	if written, known := p.writtenAt(p.committed.Value() + r.Lost()); known {
		return model.Age{Value: max(0, t.now-written), Known: true, Estimated: true, AtLeast: r.Lost() > 0}
	}
	if watched := t.now - p.ends.first().at; watched >= MinWatch {
		return model.Age{Value: watched, Known: true, Estimated: true, AtLeast: true}
	}
	return model.Age{}
}

// writtenAt estimates when an offset was written, from the log's ends or else from the latest dated record.
func (p *partition) writtenAt(offset int64) (instant, bool) {
	if written, known := p.ends.passed(offset); known {
		return written, true
	}
	dated, known := p.dated.Get()
	if first := p.ends.first(); known && dated.offset <= offset && offset < first.offset {
		return between(dated, first, offset), true
	}
	return 0, false
}
