package diagnose

import (
	"fmt"
	"time"

	"lagtop/model"
	"lagtop/model/format"
	"lagtop/model/history"
)

// retentionRisk: the group is not catching up, and its topic's own settings will soon delete unread records.
func retentionRisk(g *Group) *Finding {
	if !g.has(Stalled, Stopped, Overdue, FallingBehind, Unassigned, Misassigned, OpenTransaction) && !g.isBetweenRuns() {
		return nil
	}
	var worst row
	var soonest *loss
	threatened := g.rows(func(r row) bool {
		l := g.nearestLoss(r)
		if l != nil && (soonest == nil || l.in < soonest.in) {
			worst, soonest = r, l
		}
		return l != nil
	})
	if len(threatened) == 0 {
		return nil
	}
	f := &Finding{Kind: RetentionRisk, Severity: Warning, Scope: threatened.withWorst(worst), Evidence: soonest}
	if soonest.in < urgentLoss {
		f.Severity = Critical
	}
	return f
}

// nearestLoss is the first of a row's losses that is near, or nil.
func (g *Group) nearestLoss(r row) (nearest *loss) {
	topic := g.topic(r.Topic)
	notCatchingUp := r.ETA.Outlook == history.Never || g.has(Stopped, Overdue) || g.isBetweenRuns()
	hasRecordsToLose := r.lag() > 0 && r.Lost() == 0 && !r.MayBeMarkers
	if topic == nil || !notCatchingUp || !hasRecordsToLose {
		return nil
	}
	for _, l := range [...]*loss{lossByTime(r, topic.Retention), lossBySize(r, topic.Retention)} {
		threatens := l.isNear() && !g.nextRunComesBefore(l.in)
		if threatens && (nearest == nil || l.in < nearest.in) {
			nearest = l
		}
	}
	return nearest
}

// nextRunComesBefore reports whether a batch job is due to have run again within that time.
func (g *Group) nextRunComesBefore(d time.Duration) bool {
	return g.isBetweenRuns() && d > max(0, g.schedule().LongestGap-g.idleFor())
}

func lossByTime(r row, retention model.Retention) *loss {
	if retention.Time <= 0 || r.Age.Value <= 0 {
		return nil
	}
	// The first unread record ages by a second a second, less what the consumer gets through.
	ageing := 1 - r.Out.Value*r.Age.Value.Seconds()/float64(r.lag())
	left := retention.Time - r.Age.Value
	if holdsItsAge := left > 0 && ageing < minAgeing; holdsItsAge || left > maxForecast {
		return nil
	}
	return &loss{
		TopicPartition: r.TopicPartition, retention: retention, age: *r.Age,
		in: time.Duration(float64(left) / max(ageing, minAgeing)), used: float64(r.Age.Value) / float64(retention.Time),
	}
}

func lossBySize(r row, retention model.Retention) *loss {
	size := float64(r.Head.OffsetBytes)
	growth := (r.In.Value - r.Out.Value) * size
	if retention.Bytes <= 0 || growth <= 0 {
		return nil
	}
	bytes := float64(r.lag()) * size
	seconds := min((float64(retention.Bytes)-bytes)/growth, maxForecast.Seconds())
	return &loss{
		TopicPartition: r.TopicPartition, retention: retention, bySize: true, bytes: bytes,
		in: time.Duration(max(0, seconds) * float64(time.Second)), used: bytes / float64(retention.Bytes),
	}
}

// loss is when one retention setting will reach a commit. It is the evidence of retentionRisk.
type loss struct {
	model.TopicPartition
	retention model.Retention
	bySize    bool
	in        time.Duration
	// used is the share of the retention that the backlog takes up, by its age or by its bytes.
	used  float64
	age   model.Age
	bytes float64
}

// isNear is false for a nil loss, which never comes.
func (l *loss) isNear() bool {
	if l == nil {
		return false
	}
	return l.in < urgentLoss || l.used >= usedShare && l.in < nearLoss
}

func (l *loss) Sentence() string {
	when := "in " + about(l.in)
	if l.in <= 0 {
		when = "at any moment"
	}
	why := fmt.Sprintf("the oldest is %s old, and the topic keeps them for %s", l.age, format.Duration(l.retention.Time))
	if l.bySize {
		why = fmt.Sprintf("they take about %sB and grow, and the topic keeps %sB of a partition", format.Compact(l.bytes), format.Compact(l.retention.Bytes))
	}
	return fmt.Sprintf("Kafka may start to delete unread records of %s %s: %s.", l.TopicPartition, when, why)
}

func (l *loss) Step() Step {
	setting := "retention.ms"
	if l.bySize {
		setting = "retention.bytes"
	}
	return Step{Advice: fmt.Sprintf("Raise %s on %s until the group has caught up.", setting, l.Topic)}
}
