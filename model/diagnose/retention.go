package diagnose

import (
	"fmt"
	"time"

	"lagtop/model"
	"lagtop/model/format"
	"lagtop/model/history"
)

// urgentLoss is how near a loss must be to be a risk however little of the retention is used, and to be critical.
const urgentLoss = time.Hour

// retentionRisk finds unread records that the topic's own settings will delete, at the present rates.
func retentionRisk(e *Evidence) *Finding {
	if !e.has(Stalled, Stopped, FallingBehind, Unassigned) {
		return nil
	}
	var worst row
	var soonest loss
	threatened := e.rows(func(r row) bool {
		topic := e.Snapshot.Topic(r.Topic)
		if r.ETA.Outlook != history.Never || r.Lost() > 0 || r.Doubtful || topic == nil {
			return false
		}
		atRisk := false
		for _, l := range [...]loss{lossByTime(r, topic.Retention), lossBySize(r, topic.Retention)} {
			if l.setting != "" && (l.in < urgentLoss || l.used >= 0.5 && l.in < 2*inactiveAfter) {
				if atRisk = true; soonest.setting == "" || l.in < soonest.in {
					worst, soonest = r, l
				}
			}
		}
		return atRisk
	})
	if len(threatened) == 0 {
		return nil
	}
	when := "in " + about(soonest.in)
	if soonest.in <= 0 {
		when = "at any moment"
	}
	f := &Finding{
		Kind: RetentionRisk, Severity: Warning, Partitions: threatened.headedBy(worst),
		Summary: fmt.Sprintf("Kafka may start to delete unread records of %s %s: %s.", worst.TopicPartition, when, soonest.why),
		Next:    Step{Advice: fmt.Sprintf("Raise %s on %s until the group has caught up.", soonest.setting, worst.Topic)},
	}
	if soonest.in < urgentLoss {
		f.Severity = Critical
	}
	return f
}

// loss is when one setting will reach a row's commit. The zero loss never comes.
type loss struct {
	setting, why string
	in           time.Duration
	// used is the share of the retention that the backlog takes up.
	used float64
}

func lossByTime(r row, retention model.Retention) loss {
	if retention.Time <= 0 || r.Age.Value <= 0 {
		return loss{}
	}
	// The first unread record ages by a second a second, less what the consumer gets through.
	ageing := 1 - r.Out.Value*r.Age.Value.Seconds()/float64(r.Lag().Value)
	left := retention.Time - r.Age.Value
	if left > 0 && ageing < 0.01 || left > 100*inactiveAfter {
		return loss{}
	}
	return loss{
		setting: "retention.ms", in: time.Duration(float64(left) / max(ageing, 0.01)), used: float64(r.Age.Value) / float64(retention.Time),
		why: fmt.Sprintf("the oldest is %s old, and the topic keeps them for %s", r.Age, format.Duration(retention.Time)),
	}
}

func lossBySize(r row, retention model.Retention) loss {
	size := float64(r.Head.OffsetBytes)
	growth := (r.In.Value - r.Out.Value) * size
	if retention.Bytes <= 0 || growth <= 0 {
		return loss{}
	}
	backlog := float64(r.Lag().Value) * size
	seconds := min((float64(retention.Bytes)-backlog)/growth, 100*inactiveAfter.Seconds())
	return loss{
		setting: "retention.bytes", in: time.Duration(max(0, seconds) * float64(time.Second)), used: backlog / float64(retention.Bytes),
		why: fmt.Sprintf("they take about %sB and grow, and the topic keeps %sB of a partition", format.Compact(backlog), format.Compact(retention.Bytes)),
	}
}
