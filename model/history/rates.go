package history

import (
	"time"

	"lagtop/model"
)

// assessRates gives a partition's rates in and out, and how fast its backlog shrinks.
func (t *Tracker) assessRates(p *partition, o *Observation, progress *Progress) {
	progress.In = p.ends.rate(t.now-rateWindow, t.now)
	owner := &o.owners[p.member]
	if t.waitedBefore(p) && owner.busyAt == model.Some(t.now) {
		// The owner has just committed, so this partition's commit is its true position: it waits its turn.
		p.commits = t.curves.add(p.commits, t.now, p.committed.Value())
		p.residual = max(0, p.ends.last().offset-int64(p.ends.since(t.previous()))-p.committed.Value())
	}
	if p.overdue {
		progress.Out, p.residual = model.Some(0.0), 0
		return
	}
	progress.Behind = p.isBehind()
	if p.commits.len() < 2 {
		return
	}
	to := p.commits.last().at
	from := max(to-rateWindow, p.commits.first().at)
	stayedBehind := p.isBehind() && p.behindSince < to
	if stayedBehind {
		from = max(from, p.behindSince)
	}
	in, out := p.ends.rate(from, to), p.commits.rate(from, to)
	progress.Out = out
	if stayedBehind && out.Value > in.Value && t.mayBeBurst(p, from, to) {
		return
	}
	if hasBacklog := stayedBehind || t.waitsItsTurn(p); hasBacklog && in.Known && out.Known {
		progress.Gain = model.Some(out.Value - in.Value)
		owner.residual += p.residual
		add(&owner.gain, progress.Gain)
	}
}

// mayBeBurst reports whether the commits between two instants span too little to show a gain. A consumer
// under a quota reads in bursts, so they must span more than the pauses before and after them.
func (t *Tracker) mayBeBurst(p *partition, from, to instant) bool {
	pause := t.now - to
	if isFirst := from == p.commits.first().at; isFirst && p.backlogPredatesWatch {
		pause = max(pause, from-max(t.watchBegan, t.changedAt))
	}
	return to-from < max(minGainSpan, pause-t.step)
}

// waitedBefore reports whether records waited at this commit at the refresh before, too.
func (t *Tracker) waitedBefore(p *partition) bool { return p.isWaiting() && p.waitingSince < t.now }

// waitsItsTurn reports whether the partition's owner is working off another backlog.
func (t *Tracker) waitsItsTurn(p *partition) bool { return p.ownerBusyAt == t.now }

func (t *Tracker) eta(p *partition, o *Observation, progress *Progress) ETA {
	switch owner := &o.owners[p.member]; {
	case p.overdue:
		return ETA{Outlook: Never}
	case progress.TransactionWait.Value > max(MinWatch, 2*o.LongestTransaction):
		return ETA{}
	case t.waitsItsTurn(p) && progress.Gain.Value <= 0:
		// It will be done when its owner is.
		return t.timeToCatchUp(p, owner.residual, owner.gain)
	case progress.Behind:
		return t.timeToCatchUp(p, p.residual, progress.Gain)
	case p.mayHaveOldBacklog(progress):
		return ETA{}
	}
	return ETA{Outlook: KeepingUp}
}

// mayHaveOldBacklog reports whether records from before the watch wait that are not known to be recent.
func (p *partition) mayHaveOldBacklog(progress *Progress) bool {
	undated := p.isWaiting() && !p.dated.Known
	return p.waitPredatesWatch && (progress.Waited > backlogTime || undated)
}

func (t *Tracker) timeToCatchUp(p *partition, backlog int64, gain model.Maybe[float64]) ETA {
	switch {
	case !gain.Known:
		return ETA{}
	case gain.Value*maxETA.Seconds() <= float64(backlog):
		return ETA{Outlook: Never}
	}
	left := time.Duration(float64(backlog) / gain.Value * float64(time.Second))
	if p.commits.len() > 0 {
		left -= t.now - p.commits.last().at
	}
	return ETA{Outlook: CatchingUp, Left: max(left, time.Second)}
}
