package diagnose

import (
	"fmt"
	"time"

	"lagtop/model"
	"lagtop/model/format"
	"lagtop/model/history"
)

// catchingUp: a backlog shrinks.
func catchingUp(g *Group) *Finding {
	if g.Trend.ETA.Outlook != history.CatchingUp || g.has(FallingBehind, Stalled, Stopped, Misassigned) {
		return nil
	}
	if len(g.rows(mayGrowUnread)) > 0 {
		return nil
	}
	behind := g.backlogs()
	if len(behind) == 0 || !g.had(CatchingUp) && !g.recoveryIsWorthTelling(behind) {
		return nil
	}
	worst := behind[0]
	for _, r := range behind {
		if r.ETA.Worse(worst.ETA) {
			worst = r
		}
	}
	return &Finding{
		Kind: CatchingUp, Severity: Info, Scope: behind.withWorst(worst),
		Evidence: &recovery{behind.backlog(), max(0, behind.gain()), worst.TopicPartition, g.Trend.ETA, g.quotaHolding(behind)},
	}
}

// mayGrowUnread reports whether a partition has no commit yet, and may lose more than the others gain.
func mayGrowUnread(r row) bool {
	return !r.Lag().Known && !r.Committed.Known() && r.In != model.Some(0.0)
}

func (g *Group) recoveryIsWorthTelling(behind rows) bool {
	_, out := behind.rates()
	soonOver := g.Trend.ETA.Left < minBacklogAge || isRecent(g.Trend.Age)
	return !soonOver && behind.gain() >= minGainShare*out
}

// recovery is the evidence of catchingUp.
type recovery struct {
	backlog
	gain  float64
	last  model.TopicPartition
	eta   history.ETA
	quota *heldByQuota
}

func (r *recovery) Sentence() string {
	return fmt.Sprintf("%s, and the backlog shrinks by %s. At this pace the last partition, %s, catches up in %s.%s",
		capital(r.wait()), perSecond(r.gain), r.last, r.timeLeft(), r.quota)
}

// timeLeft is a range while the estimates disagree.
func (r *recovery) timeLeft() string {
	if r.eta.Margin < wideMargin {
		return about(r.eta.Left)
	}
	factor := 1 + float64(r.eta.Margin)
	soonest, latest := max(time.Second, time.Duration(float64(r.eta.Left)/factor)), time.Duration(float64(r.eta.Left)*factor)
	if format.Duration(soonest) == format.Duration(latest) {
		return about(r.eta.Left)
	}
	return format.Duration(soonest) + " to " + format.Duration(latest)
}

func (r *recovery) Step() Step { return Step{Advice: "Nothing needs doing."} }
