package offsetlog

import (
	"slices"
	"time"

	"lagtop/model"
)

// minBacklogAge is how long records must have waited for their row's earlier commits to be of interest.
const minBacklogAge = 10 * time.Second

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
	if showsRhythm(remembered) {
		b.knownUntil = remembered.Activity.Last().To
	}
	return b
}

// newIdleBacklog stands for a group whose role matters though no records wait.
func newIdleBacklog() *backlog { return &backlog{needsRole: true} }

// hasBacklog also holds for records that have not been dated yet.
func hasBacklog(r *model.Row, now time.Time) bool {
	age := r.Age(now)
	recordsWait, undated := !r.Shared && r.Lag().Value > 0, !age.Known || age.Skewed
	return recordsWait && (undated || age.Value >= minBacklogAge)
}

func isEmpty(g *model.Group) bool { return g.MembersKnown() && len(g.Members) == 0 }

// backlogToExplain returns nil if there is no reason to look back for the group. remembered may be nil.
func (r *Reader) backlogToExplain(g *model.Group, remembered *model.GroupPast, now time.Time) *backlog {
	backlog := backlogOf(g, remembered, now)
	if r.options.AllIdle && isEmpty(g) && backlog == nil {
		return newIdleBacklog()
	}
	return backlog
}
