package history

import (
	"slices"
	"time"

	"lagtop/model"
)

// startFromPast begins a partition's curves with its commits from before the watch, so that one look gives rates.
func (t *Tracker) startFromPast(p *partition, commits []model.PastCommit) {
	tooLate := t.afterBreak() || t.now > maxPastDelay
	if tooLate || p.startedFromPast || len(commits) < 2 {
		return
	}
	firstSeen := p.ends.first()
	commits = slices.DeleteFunc(slices.Clone(commits), func(c model.PastCommit) bool {
		fits := c.End.Value() <= firstSeen.offset && c.Offset <= p.committed.Value()
		return !c.End.Known() || !fits || t.instant(c.At) >= firstSeen.at
	})
	if len(commits) < 2 {
		return
	}
	var ends, positions curve
	for _, c := range commits {
		ends.add(t.instant(c.At), c.End.Value())
		positions.add(t.instant(c.At), c.Offset)
	}
	p.ends, p.commits, p.startedFromPast = ends.followedBy(p.ends), positions.followedBy(p.commits), true
	if p.isBehind() || p.waitPredatesWatch {
		t.noteBacklogInPast(p, commits)
	}
}

// noteBacklogInPast notes since when the commits have left a backlog, and whether it has grown with each.
func (t *Tracker) noteBacklogInPast(p *partition, commits []model.PastCommit) {
	first, last := commits[0], commits[len(commits)-1]
	in := float64(last.End.Value()-first.End.Value()) / last.At.Sub(first.At).Seconds()
	from := len(commits)
	for from > 0 && isBacklog(lagAfter(commits[from-1]), in) {
		from--
	}
	if from == len(commits) {
		return
	}
	p.behindSince, p.backlogPredatesWatch = t.instant(commits[from].At), true
	if p.waitPredatesWatch {
		p.residual, p.movedAt = lagAfter(last), max(p.movedAt, t.instant(last.At))
	}
	if rise, known := riseOver(commits[from:]).Get(); known {
		p.pastRise = &rise
	}
}

func lagAfter(c model.PastCommit) int64 { return c.End.Value() - c.Offset }

// riseOver is known if each of the last few commits left more than the one before, for longer than a burst lasts.
func riseOver(commits []model.PastCommit) model.Maybe[Rise] {
	from := len(commits) - 1
	for from > 0 && rises(commits[from-1], commits[from]) {
		from--
	}
	first, last := commits[from], commits[len(commits)-1]
	rise := Rise{For: last.At.Sub(first.At), From: lagAfter(first), To: lagAfter(last)}
	return model.Maybe[Rise]{Value: rise, Known: len(commits)-from >= minRisingCommits && rise.For > longestBurst+shortestWindow}
}

func rises(before, after model.PastCommit) bool {
	return float64(lagAfter(after)-lagAfter(before)) > minShortfall*float64(after.End.Value()-before.End.Value())
}

// riseInPast adds up the rises from before the watch, if they hold most of the backlog.
func (t *Tracker) riseInPast(o *Observation, residual int64) model.Maybe[Rise] {
	var sum Rise
	var rising int64
	for i := range t.partitions {
		p := &t.partitions[i]
		if rise := p.pastRise; rise != nil && o.Rows[i].Behind {
			sum.For, sum.From, sum.To = max(sum.For, rise.For), sum.From+rise.From, sum.To+rise.To
			rising += p.residual
		}
	}
	return model.Maybe[Rise]{Value: sum, Known: 2*rising > residual && o.WatchedFor < MinWatch}
}

// rememberedWait is how long an earlier run of lagtop shows a row's commit to have stood still, or zero.
func rememberedWait(r *model.Row, past *model.GroupPast, now time.Time) time.Duration {
	if since, known := past.WaitedSince(r).Get(); known {
		return max(0, now.Sub(since))
	}
	return 0
}
