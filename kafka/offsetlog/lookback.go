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
	// minBacklogAge is how long records must have waited for their row's earlier commits to be of interest.
	minBacklogAge = 10 * time.Second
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

// backlog describes a group whose records wait.
type backlog struct {
	// needsRole means that it has no members, so that all depends on what kind of consumer it is.
	needsRole bool
	// knownUntil is the end of what an earlier run of lagtop has learnt of its rhythm, or zero.
	knownUntil time.Time
	// partitions are those on which they wait, sorted. Without members they are taken to wait everywhere.
	partitions []model.TopicPartition
	everywhere bool
}

// includes takes a backlog that may be nil.
func (b *backlog) includes(p model.TopicPartition) bool {
	if b == nil {
		return false
	}
	_, found := slices.BinarySearchFunc(b.partitions, p, model.TopicPartition.Compare)
	return found || b.everywhere
}

// backlogOf returns nil if no records wait for the group. remembered may be nil.
func backlogOf(g *model.Group, remembered *model.GroupPast, now time.Time) *backlog {
	if g.SharesRows() && g.Total().Lag.Value+g.UnsubscribedTotal().Lag.Value == 0 {
		return nil
	}
	first := 0
	for first < len(g.Rows) && !hasBacklog(&g.Rows[first], now) {
		first++
	}
	if first == len(g.Rows) {
		return nil
	}
	b := &backlog{needsRole: isEmpty(g), everywhere: isEmpty(g)}
	for i := first; i < len(g.Rows) && !b.everywhere; i++ {
		if hasBacklog(&g.Rows[i], now) {
			b.partitions = append(b.partitions, g.Rows[i].TopicPartition)
		}
	}
	if remembered != nil && showsRhythm(&remembered.Activity) {
		b.knownUntil = remembered.Activity.Last().To
	}
	return b
}

// newIdleBacklog stands for a group whose role matters though no records wait.
func newIdleBacklog() *backlog { return &backlog{needsRole: true} }

// hasBacklog also holds for records that have not been dated yet.
func hasBacklog(r *model.Row, now time.Time) bool {
	age := r.Age(now)
	return !r.Shared && r.Lag().Value > 0 && (!age.Known || age.Skewed || age.Value >= minBacklogAge)
}

func isEmpty(g *model.Group) bool { return g.MembersKnown() && len(g.Members) == 0 }

// showsRhythm reports whether reading further back than the activity begins would hardly change the group's role.
func showsRhythm(a *model.Activity) bool {
	const enoughRuns, longRun = 8, 24 * time.Hour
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

// backlogToExplain returns nil if there is no reason to look back for the group. remembered may be nil.
func (r *Reader) backlogToExplain(g *model.Group, remembered *model.GroupPast, now time.Time) *backlog {
	backlog := backlogOf(g, remembered, now)
	if r.options.AllIdle && isEmpty(g) && backlog == nil {
		return newIdleBacklog()
	}
	return backlog
}

// deferLookBacks lets the first backfills begin before the backlogs are known. One that has to look back waits until plan is called.
func (r *Reader) deferLookBacks() (plan func(*model.Snapshot)) {
	for _, p := range r.partitions {
		p.lookBack = r.newLookBack()
	}
	if r.allowance.usedUp() {
		return func(*model.Snapshot) {}
	}
	planning, backlogs := make(chan struct{}), make([]map[string]*backlog, len(r.partitions))
	for i, p := range r.partitions {
		p.lookBack.planning, backlogs[i] = planning, p.lookBack.backlogs
	}
	return func(snapshot *model.Snapshot) {
		defer close(planning)
		placement, remembered := r.placements.likeliest(snapshot.ClusterID), model.WalkPast(snapshot.Past)
		for i := range snapshot.Groups {
			g := &snapshot.Groups[i]
			if backlog := r.backlogToExplain(g, remembered.To(g.Name), snapshot.Time); backlog != nil {
				backlogs[placement.Partition(g.Name, len(backlogs))][g.Name] = backlog
			}
		}
	}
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
			if past := model.FindPast(r.pasts.read, g.Name); past != nil && showsRhythm(&past.Activity) || !backlog.knownUntil.IsZero() {
				p.lookedBack[g.Name] = true
				continue
			}
			p.forgetPosition()
			p.lookBack, p.lateLookBacks = r.newLookBack(), p.lateLookBacks+1
		}
		p.lookBack.backlogs[g.Name] = backlog
	}
}
