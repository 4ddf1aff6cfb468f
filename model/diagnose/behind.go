package diagnose

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"lagtop/model"
	"lagtop/model/format"
	"lagtop/model/history"
)

// fallingBehind: the group consumes, but the lag that its commits leave keeps rising.
func fallingBehind(g *Group) *Finding {
	suspected := g.LagRise.Known || g.had(FallingBehind)
	if !suspected || g.has(Stopped) {
		return nil
	}
	behind := g.backlogs()
	if len(behind) == 0 || !g.keepsLosing(behind) {
		return nil
	}
	worst := slices.MaxFunc(behind, func(a, b row) int {
		return cmp.Or(cmp.Compare(a.Age.Value, b.Age.Value), cmp.Compare(a.lag(), b.lag()))
	})
	if isRecent(*worst.Age) && !g.had(FallingBehind) {
		return nil
	}
	_, out := behind.rates()
	return &Finding{
		Kind: FallingBehind, Severity: Warning, Scope: behind.withWorst(worst),
		Evidence: &shortfall{
			backlog: behind.backlog(), rise: g.LagRise, out: out, missing: -behind.gain(), capacity: g.capacityFor(behind),
			quota: g.quotaHolding(behind), quotaUnchecked: g.quotaIsUnchecked(behind),
		},
	}
}

// backlogs are the partitions that are being consumed, or wait their turn, and are not keeping up.
func (g *Group) backlogs() rows {
	return g.rows(func(r row) bool { return r.Behind || r.Gain.Known })
}

// keepsLosing reports whether more comes in than goes out. A moment's gain does not end a rise that has been reported.
func (g *Group) keepsLosing(behind rows) bool {
	return behind.gain() < 0 || g.LagRise.Known && g.had(FallingBehind)
}

// isRecent reports whether a backlog is known to be too young to be worth a word.
func isRecent(age model.Age) bool { return age.Known && age.Value < minBacklogAge }

// capacity is how the partitions that are behind are shared out.
type capacity struct {
	// owners are the members that are behind, and partitions all that they own.
	owners, partitions int
	// rangeIsFull means that the assignor would give a further member nothing.
	rangeIsFull bool
	assignor    assignor
}

func (g *Group) capacityFor(behind rows) capacity {
	owners := behind.owners()
	c := capacity{owners: len(owners), rangeIsFull: g.rangeIsFull(behind), assignor: g.assignor()}
	for _, id := range owners {
		if m := g.Member(id); m != nil {
			c.partitions += len(m.Assigned)
		}
	}
	if g.Type == model.TypeShare { // any number of members can share a partition
		c.partitions = math.MaxInt
	}
	return c
}

// shortfall is the evidence of fallingBehind.
type shortfall struct {
	backlog
	rise model.Maybe[history.Rise]
	// out is what is consumed in a second, and missing how much more comes in.
	out, missing float64
	capacity     capacity
	// quota is nil unless one likely holds the group back. quotaUnchecked means that one may, unseen.
	quota          *heldByQuota
	quotaUnchecked bool
}

func (s *shortfall) Sentence() string {
	sentence := fmt.Sprintf("The lag keeps rising, and %s.", s.backlog)
	if rise, known := s.rise.Get(); known && !rise.Inferred {
		sentence = fmt.Sprintf("The lag that commits leave behind has risen from %s to %s in %s, in %s.",
			format.Number(rise.From), format.Number(rise.To), format.Duration(rise.For), s.partitions)
	}
	if s.missing > 0 {
		sentence += fmt.Sprintf(" %s come in and %s go out, a shortfall of %s.", perSecond(s.out+s.missing), perSecond(s.out), perSecond(s.missing))
	}
	return sentence + s.quota.String()
}

func (s *shortfall) Step() Step {
	advice := s.advice()
	switch {
	case s.quota != nil:
		advice = s.quota.advice()
	case s.quotaUnchecked:
		advice += " A fetch quota would look the same, and could not be checked: the consumer's fetch-throttle-time-avg is then above 0."
	}
	return Step{Advice: advice, Action: ShowPartitions, Does: "shows each partition's rates"}
}

// advice says whether more members could help, which they can only while one has several partitions.
func (s *shortfall) advice() string {
	c := s.capacity
	switch {
	case c.owners == 0:
		return "Give the consumer more capacity."
	case c.partitions <= c.owners:
		return "More members cannot help, since each of these partitions has a member to itself: speed the consumer up, or add partitions."
	case c.rangeIsFull:
		return "More members can help only with " + c.assignor.even() + ", since the range assignor would give them nothing."
	case s.out <= 0 || s.missing <= 0:
		return "More members could help."
	}
	needed := int(min(math.Ceil(s.missing/(s.out/float64(c.owners))), 1e6))
	if room := c.partitions - c.owners; needed > room {
		return fmt.Sprintf("More members could help, but there are partitions for only %d more and about %d are needed: speed the consumer up too.", room, needed)
	}
	return fmt.Sprintf("More members could help: about %d more at the present pace.", needed)
}
