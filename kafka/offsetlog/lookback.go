package offsetlog

import (
	"slices"
	"sync/atomic"
	"time"

	"lagtop/model"
)

// A group's rhythm takes more past than a timeline does. So for the groups that could alarm, a backfill
// goes on beyond the horizon and beyond its own budget, with bytes from an allowance that all partitions share.
const (
	// lookBackStep is how many bytes a backfill takes from the allowance at a time.
	lookBackStep = 256 << 10
	// lookBackShares is how many partitions it takes to use the allowance up.
	lookBackShares = 4
)

// allowance is the bytes that backfills may spend on looking back. It is safe for concurrent use.
type allowance struct {
	total int64
	spent atomic.Int64
}

// take reports whether a backfill that has had so many bytes may have lookBackStep more.
func (a *allowance) take(had int64) bool {
	return had < a.total/lookBackShares && a.spent.Add(lookBackStep) <= a.total
}

func (a *allowance) usedUp() bool { return a.spent.Load() >= a.total }

// showsRhythm reports whether reading further back than a past begins would hardly change the group's role. past may be nil.
func showsRhythm(past *model.GroupPast) bool {
	const enoughRuns, longRun = 8, 24 * time.Hour
	if past == nil {
		return false
	}
	a := &past.Activity
	return a.Complete || len(a.Runs) >= enoughRuns || a.Last().Length() >= longRun
}

// lookBack is one partition's claim on the allowance.
type lookBack struct {
	allowance *allowance
	// backlogs is by group. It must not be read while planning is open, which is nil if it never was.
	backlogs map[string]*backlog
	planning <-chan struct{}
}

// awaitBacklogs returns them once they are known.
func (l *lookBack) awaitBacklogs() map[string]*backlog {
	if l.planning != nil {
		<-l.planning
		l.planning = nil
	}
	return l.backlogs
}

// mayWait reports whether records wait at a commit, or it is not yet known that none do.
func (l *lookBack) mayWait(key commitKey) bool {
	select {
	case <-l.planning:
		l.planning = nil
	default:
	}
	return l.planning != nil || l.backlogs[key.group].includes(key.topicPartition())
}

func (r *Reader) newLookBack() lookBack {
	return lookBack{allowance: &r.allowance, backlogs: map[string]*backlog{}}
}

// needsMore reports whether earlier records could change a verdict.
func (b *backfill) needsMore() bool {
	for name, backlog := range b.awaitBacklogs() {
		if group := b.groups[name]; group == nil || group.past.needsMore(backlog) {
			return true
		}
	}
	return false
}

// borrow adds to the budget if it is spent and more is needed. It reports whether any is left.
func (b *backfill) borrow() bool {
	for b.bytesLeft <= 0 {
		if !b.needsMore() || !b.allowance.take(b.borrowed) {
			return false
		}
		b.bytesLeft, b.borrowed, b.maxChunkBytes = b.bytesLeft+lookBackStep, b.borrowed+lookBackStep, max(b.maxChunkBytes, lookBackStep)
	}
	return true
}

// goesOn reports whether there is more to read, and goes past the lead-in for as long as that is needed.
func (b *backfill) goesOn() bool {
	if b.until > b.leadIn {
		return true
	}
	b.floor = b.logStart
	return b.until > b.logStart && b.needsMore()
}

// noteLookBack remembers for which groups a backfill has looked back, so that it is done once for each.
func (p *partition) noteLookBack(b *backfill) {
	if b.until <= b.logStart || b.borrowed >= b.allowance.total/lookBackShares {
		p.lookedBack = nil
		return
	}
	if p.lookedBack == nil {
		p.lookedBack = map[string]bool{}
	}
	for name, backlog := range b.awaitBacklogs() {
		p.lookedBack[name] = p.lookedBack[name] || backlog.needsRole
	}
}

// awaitsLookBack reports whether the past of a group with a backlog is yet to be read.
func (p *partition) awaitsLookBack() bool {
	return len(p.lookBack.backlogs) > 0 && (p.coverage.ReadAt.IsZero() || !p.positioned())
}

// maxLateLookBacks is how often a partition's past is read again for a group that has lost its members since.
const maxLateLookBacks = 2

// mayLookBack reports whether the partition's past is yet to be read, or could be again from further back.
func (p *partition) mayLookBack() bool {
	if p.inJob {
		return false
	}
	hasMorePast := p.backfill == nil && p.lookedBack != nil
	return !p.positioned() || hasMorePast && p.lateLookBacks < maxLateLookBacks
}

// planLookBacks tells the idle partitions whose past is yet to be read which groups have a backlog. It also
// has a past read again if a group has come to need a role that may lie further back: a job may have been running at first.
func (r *Reader) planLookBacks(snapshot *model.Snapshot) {
	for _, p := range r.partitions {
		if !p.inJob && !p.positioned() {
			p.lookBack = r.newLookBack()
		}
	}
	if r.allowance.usedUp() || !slices.ContainsFunc(r.partitions, (*partition).mayLookBack) {
		return
	}
	placement, remembered := r.placements.likeliest(snapshot.ClusterID), model.WalkPast(snapshot.Past)
	for i := range snapshot.Groups {
		g := &snapshot.Groups[i]
		p := r.partitions[placement.Partition(g.Name, len(r.partitions))]
		if !p.mayLookBack() {
			continue
		}
		if mayReadAgain := isEmpty(g) && !p.lookedBack[g.Name]; p.positioned() && !mayReadAgain {
			continue
		}
		backlog := r.backlogToExplain(g, remembered.To(g.Name), snapshot.Time)
		if backlog == nil {
			continue
		}
		if p.positioned() {
			if showsRhythm(model.FindPast(r.pasts.read, g.Name)) || !backlog.knownUntil.IsZero() {
				p.lookedBack[g.Name] = true
				continue
			}
			p.forgetPosition()
			p.lookBack, p.lateLookBacks = r.newLookBack(), p.lateLookBacks+1
		}
		p.lookBack.backlogs[g.Name] = backlog
	}
}
