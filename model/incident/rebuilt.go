package incident

import (
	"sort"
	"time"

	"lagtop/model"
)

// Rebuilt gives a sample for each point at which a group's lag could be rebuilt. r may be nil.
func Rebuilt(r *model.Rebuilt) (samples []Sample) {
	var readings []Reading
	for i := range r.Len() {
		if !r.Lag(i).Known {
			continue
		}
		readings = readings[:0]
		for j := range r.Partitions {
			if p := &r.Partitions[j]; i >= p.Absent {
				readings = append(readings, Reading{TopicPartition: p.TopicPartition, Committed: p.Committed[i].Maybe(), Lag: p.Lag(i), Delay: delayAt(p, i, r.Step)})
			}
		}
		sample := NewSample(r.Time(i), readings)
		sample.Step = r.Step
		samples = append(samples, sample)
	}
	return samples
}

// delayAt is how long before a point the log grew past the commit of that point, taking the input within a step to be even.
func delayAt(p *model.RebuiltPartition, i int, step time.Duration) model.Age {
	if lag := p.Lag(i); lag.Value == 0 {
		return model.Age{Known: lag.Known}
	}
	commit := p.Committed[i].Value()
	written := sort.Search(i, func(k int) bool { return p.End[k].Known() && p.End[k].Value() > commit })
	delay := model.Age{Value: time.Duration(i-written) * step, Known: true, Estimated: true}
	if written == 0 || !p.End[written-1].Known() {
		delay.AtLeast = true
		return delay
	}
	before, after := p.End[written-1].Value(), p.End[written].Value()
	delay.Value += time.Duration(float64(step) * float64(after-commit-1) / float64(after-before))
	return delay
}
