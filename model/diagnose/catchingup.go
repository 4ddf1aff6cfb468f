package diagnose

import (
	"fmt"
	"time"

	"lagtop/model"
	"lagtop/model/history"
)

// catchingUp: a backlog shrinks.
func catchingUp(g *Group) *Finding {
	if g.Trend.ETA.Outlook != history.CatchingUp || g.has(FallingBehind, Stalled, Stopped) {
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
		Kind: CatchingUp, Severity: Info, Partitions: behind.headedBy(worst),
		Evidence: &recovery{records(behind.lag()), max(0, behind.gain()), worst.TopicPartition, g.Trend.ETA.Left},
	}
}

func (g *Group) recoveryIsWorthTelling(behind rows) bool {
	_, out := behind.rates()
	soonOver := g.Trend.ETA.Left < minBacklogAge || isRecent(g.Trend.Age)
	return !soonOver && behind.gain() >= minGainShare*out
}

// recovery is the evidence of catchingUp.
type recovery struct {
	lag  records
	gain float64
	last model.TopicPartition
	left time.Duration
}

func (r *recovery) Sentence() string {
	return fmt.Sprintf("%s, and the backlog shrinks by %s. At this pace the last partition, %s, catches up in %s.",
		r.lag.wait(), perSecond(r.gain), r.last, about(r.left))
}

func (r *recovery) Step() Step { return Step{Advice: "Nothing needs doing."} }
