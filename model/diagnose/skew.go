package diagnose

import (
	"fmt"
	"slices"

	"lagtop/model/format"
)

const (
	// hotFactor is how many times its topic's median input a hot partition takes.
	hotFactor = 3
	// slowShare is the most that a slow member consumes, as a share of what the others typically do.
	slowShare = 0.7
)

// skew explains a group that falls behind in one place only.
func skew(e *Evidence) *Finding {
	if !e.has(FallingBehind) {
		return nil
	}
	behind := e.backlogs()
	if f, hot := e.hotPartition(behind); hot {
		return f
	}
	owners := behind.owners()
	if len(owners) != 1 {
		return nil
	}
	paces := map[string]float64{}
	for _, r := range e.rows(func(r row) bool { return r.Owner != "" && r.Out.Known }) {
		paces[r.Owner] += r.Out.Value
	}
	slow := paces[owners[0]]
	var others []float64
	for id, pace := range paces {
		if id != owners[0] {
			others = append(others, pace)
		}
	}
	if len(others) == 0 || slow >= slowShare*median(others) {
		return nil
	}
	return &Finding{
		Kind: Skew, Severity: Warning, Member: owners[0], Partitions: findKind(e.found, FallingBehind).Partitions,
		Summary: fmt.Sprintf("%s is a slow member: it consumes %s and falls behind on %s, while the %s up at %s.",
			e.memberLabel(owners[0]), perSecond(slow), behind.name(), format.Agree(len(others), "other keeps", "others keep"), perSecond(median(others))),
		Next: Step{Advice: "Look at that member's host: CPU, garbage collection, network.", Key: "enter", Does: "shows each partition's rates"},
	}
}

// hotPartition finds a partition that takes far more than its siblings, and whose owner alone is behind.
func (e *Evidence) hotPartition(behind rows) (*Finding, bool) {
	hot := behind[0]
	for _, r := range behind {
		if r.In.Value > hot.In.Value {
			hot = r
		}
	}
	siblings := e.rows(func(r row) bool { return r.Topic == hot.Topic && r.Row != hot.Row && r.In.Known })
	if len(siblings) == 0 || len(behind.owners()) > 1 {
		return nil, false
	}
	rates := make([]float64, len(siblings))
	for i, r := range siblings {
		rates[i] = r.In.Value
	}
	if hot.In.Value <= hotFactor*median(rates) || hot.In.Value < 2*slices.Max(rates) {
		return nil, false
	}
	in, _ := siblings.rates()
	return &Finding{
		Kind: Skew, Severity: Warning, Member: hot.Owner, Partitions: rows{hot}.partitions(),
		Summary: fmt.Sprintf("%s is a hot partition: it takes %s, %.0f%% of the topic, where the others take %s each, and %s there.",
			hot.TopicPartition, perSecond(hot.In.Value), 100*hot.In.Value/(in+hot.In.Value), perSecond(median(rates)), recordsWait(hot.Lag().Value)),
		Next: Step{Advice: "One key likely dominates, and only the producer can spread it.", Key: "v", Does: "shows its records and their keys"},
	}, true
}

func median(values []float64) float64 {
	slices.Sort(values)
	return values[len(values)/2]
}
