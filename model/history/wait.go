package history

import (
	"cmp"
	"slices"
	"time"

	"lagtop/model"
)

// assessWait judges a commit at which records wait.
func (t *Tracker) assessWait(r *model.Row, p *partition, o *Observation, progress *Progress, log commitLog) {
	progress.WaitWatched = t.now - p.waitingSince
	progress.Waited, progress.NewOwners = progress.WaitWatched, int(p.newOwners)
	progress.MayBeMarkers = noRecordFetched(r) && !p.keepsReceiving()

	progress.CommitUnchangedFor = progress.WaitWatched
	progress.WaitConfirmed = progress.WaitWatched >= MinWatch
	if p.waitPredatesWatch {
		progress.Waited, progress.CommitUnchangedFor = waitBeforeWatch(r, o, log, progress.WaitWatched)
		remembered := rememberedWait(r, log.past, o.Now)
		if r.Head.Time.Known() {
			remembered = min(remembered, r.Age(o.Now).Value)
		}
		progress.Waited, progress.CommitUnchangedFor = max(progress.Waited, remembered), max(progress.CommitUnchangedFor, remembered)
		logged := progress.CommitUnchangedFor >= MinWatch && !o.AfterBreak && log.bearsOut(r, progress.CommitUnchangedFor, o.Now)
		progress.WaitConfirmed = progress.WaitConfirmed || logged || remembered >= MinWatch
		progress.NewOwners = max(progress.NewOwners, countNewOwners(o.Changes, r.TopicPartition, o.Now.Add(-progress.Waited)))
	}
	progress.Recommits = log.recommits(log.trail(r), o.Now.Add(-progress.Waited))
	t.assessOwner(p, o, progress)

	// An old record says how long a stall has lasted. That it is one takes a commit that should have come, and did not.
	missedCommit := progress.CommitUnchangedFor > commitDue(progress.Interval) && progress.WaitConfirmed
	progress.CommitOverdue = missedCommit && progress.Waited > t.overdueAfter(r, p, progress)
}

// keepsReceiving reports whether so many offsets have come that they cannot all be markers and aborted records.
func (p *partition) keepsReceiving() bool {
	if p.transactional {
		return p.arrivals >= 2*minArrivals
	}
	return p.arrivals >= minArrivals
}

// waitBeforeWatch is how long records have likely waited at a commit from before the watch, and how much of that is proven.
func waitBeforeWatch(r *model.Row, o *Observation, log commitLog, watched time.Duration) (likely, proven time.Duration) {
	age := r.Age(o.Now).Value
	unmoved, exact := log.unmovedFor(r, o.Now)
	likely, proven = max(watched, age), max(watched, min(readableFor(r, age), unmoved))
	switch lone := log.isLone(log.trail(r)); {
	case lone && o.Standalone:
		return likely, likely // one commit from outside is a person's, and no sign of a consumer
	case exact && !lone:
		return max(watched, min(age, unmoved)), proven
	}
	return likely, proven
}

// readableFor is the least time for which the first unread record could have been read, given its age.
func readableFor(r *model.Row, age time.Duration) time.Duration {
	if r.Head.Transactional {
		return age - maxUsualTransaction
	}
	return age
}

// commitDue is the time within which a consumer that works would have committed.
func commitDue(commitInterval model.Maybe[time.Duration]) time.Duration {
	if interval, known := commitInterval.Get(); known {
		return interval * 3 / 2
	}
	return AssumedCommitInterval + 3*MinWatch
}

// overdueAfter is [Progress.MaxWait], or longer where the consumer may have had no reason to commit.
func (t *Tracker) overdueAfter(r *model.Row, p *partition, progress *Progress) time.Duration {
	maxWait := max(MinWatch, progress.MaxWait())
	if r.Lag().Value < cmp.Or(p.minStep, t.habits.minStep) {
		// A consumer that commits every so many records has not had that many.
		return max(maxWait, 2*AssumedCommitInterval)
	}
	return maxWait
}

// assessOwner says what the owner does on its other partitions while this one waits.
func (t *Tracker) assessOwner(p *partition, o *Observation, progress *Progress) {
	owner := &o.owners[p.member]
	latelyElsewhere := func(at model.Maybe[instant]) bool {
		return at.Known && at.Value != p.movedAt && t.now-at.Value <= max(2*t.step, progress.MaxWait()/2)
	}
	wellIntoWait := t.now-owner.committedAt.Value <= progress.CommitUnchangedFor/2
	progress.OwnerCommits = progress.Recommits || latelyElsewhere(owner.committedAt) && wellIntoWait
	switch {
	case latelyElsewhere(owner.busyAt) && owner.busyOn != p:
		p.ownerBusyAt, p.commitsElsewhere = t.now, 0
	case owner.committedAt == model.Some(t.now) && t.waitedBefore(p) && p.owner != "":
		p.commitsElsewhere.add()
	}
	progress.SinceOwnerBusy, progress.CommitsElsewhere = t.now-p.ownerBusyAt, int(p.commitsElsewhere)
}

func countNewOwners(changes []Change, p model.TopicPartition, since time.Time) int {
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
