package diagnose

import (
	"fmt"
	"math"
	"time"

	"lagtop/model"
	"lagtop/model/format"
	"lagtop/model/history"
)

// leastBacklogAge is how old a backlog must be to be worth a word.
const leastBacklogAge = 10 * time.Second

// backlogs are the partitions that are being consumed, or wait their turn, and are not keeping up.
func (e *Evidence) backlogs() rows {
	return e.rows(func(r row) bool { return r.Behind || r.Gain.Known })
}

func (rs rows) gain() (gain float64) {
	for _, r := range rs {
		gain += r.Gain.Value
	}
	return gain
}

// fallingBehind finds a floor of the lag that keeps rising although the group consumes.
func fallingBehind(e *Evidence) *Finding {
	rise, rising := e.Watch.Rise.Get()
	earlier := findKind(e.earlier, FallingBehind)
	if !rising && earlier == nil || e.has(Stopped) {
		return nil
	}
	behind := e.backlogs()
	if len(behind) == 0 || behind.gain() >= 0 && (!rising || earlier == nil) {
		return nil
	}
	worst := behind[0]
	for _, r := range behind {
		if r.Age.Value > worst.Age.Value || r.Age.Value == worst.Age.Value && r.Lag().Value > worst.Lag().Value {
			worst = r
		}
	}
	if earlier == nil && worst.Age.Known && worst.Age.Value < leastBacklogAge {
		return nil
	}

	_, out := behind.rates()
	shortfall := -behind.gain()
	summary := fmt.Sprintf("The lag keeps rising, and %s in %s.", recordsWait(behind.lag()), behind.name())
	if rising && !rise.Inferred {
		summary = fmt.Sprintf("The lag that commits leave behind has risen from %s to %s in %s, in %s.",
			format.Number(rise.From), format.Number(rise.To), format.Duration(rise.For), behind.name())
	}
	if shortfall > 0 {
		summary += fmt.Sprintf(" %s come in and %s go out, a shortfall of %s.", perSecond(out+shortfall), perSecond(out), perSecond(shortfall))
	}
	return &Finding{
		Kind: FallingBehind, Severity: Warning, Summary: summary, Partitions: behind.headedBy(worst),
		Next: Step{Advice: e.scalingAdvice(behind, out, shortfall), Key: "enter", Does: "shows each partition's rates"},
	}
}

// scalingAdvice says whether more members could help, which they can only while one has several partitions.
func (e *Evidence) scalingAdvice(behind rows, out, shortfall float64) string {
	owners := behind.owners()
	if len(owners) == 0 {
		return "Give the consumer more capacity."
	}
	partitions := 0
	for _, id := range owners {
		if m := e.Group.Member(id); m != nil {
			partitions += len(m.Assigned)
		}
	}
	if e.Group.Type == model.TypeShare {
		partitions = math.MaxInt
	}
	if partitions <= len(owners) {
		return "More members cannot help, since each of these partitions has a member to itself: speed the consumer up, or add partitions."
	}
	if _, hot := e.hotPartition(behind); hot {
		return "More members can help only by giving that partition a member to itself."
	}
	if out <= 0 || shortfall <= 0 {
		return "More members could help."
	}
	more := int(min(math.Ceil(shortfall/(out/float64(len(owners)))), 1e6))
	if room := partitions - len(owners); more > room {
		return fmt.Sprintf("More members could help, but there are partitions for only %d more and about %d are needed: speed the consumer up too.", room, more)
	}
	return fmt.Sprintf("More members could help: about %d more at the present pace.", more)
}

// catchingUp tells the time left while a backlog shrinks.
func catchingUp(e *Evidence) *Finding {
	eta := e.Trend.ETA
	if eta.Outlook != history.CatchingUp || e.has(FallingBehind, Stalled, Stopped) {
		return nil
	}
	if findKind(e.earlier, CatchingUp) == nil && (eta.Left < leastBacklogAge || e.Trend.Age.Known && e.Trend.Age.Value < leastBacklogAge) {
		return nil
	}
	behind := e.backlogs()
	if len(behind) == 0 {
		return nil
	}
	worst := behind[0]
	for _, r := range behind {
		if r.ETA.Worse(worst.ETA) {
			worst = r
		}
	}
	_, out := behind.rates()
	gain := behind.gain()
	// A backlog that barely shrinks is as likely to be a steady delay.
	if gain < out/10 && findKind(e.earlier, CatchingUp) == nil {
		return nil
	}
	return &Finding{
		Kind: CatchingUp, Severity: Info, Partitions: behind.headedBy(worst),
		Summary: fmt.Sprintf("%s, and the backlog shrinks by %s. At this pace the last partition, %s, catches up in %s.",
			recordsWait(behind.lag()), perSecond(max(0, gain)), worst.TopicPartition, about(eta.Left)),
		Next: Step{Advice: "Nothing needs doing."},
	}
}
