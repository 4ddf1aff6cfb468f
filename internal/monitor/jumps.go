package monitor

import (
	"slices"
	"time"

	"lagtop/model"
	"lagtop/model/format"
	"lagtop/model/jump"
	"lagtop/model/rebalance"
)

const (
	// Jumps that are at most sameResetWithin apart, on different partitions, are one event.
	sameResetWithin = 5 * time.Second
	// maxDatingGap is how far apart two sources may date one jump.
	maxDatingGap = 10 * time.Minute
)

// jumpWatch puts those of a group's jumps on the timeline that its own comparison of refreshes
// does not show: the ones from before the watch, and those that a consumer made good in between.
type jumpWatch struct {
	told map[jumpKey]bool
}

type jumpKey struct {
	model.TopicPartition
	at       int64
	from, to int64
}

func (w *jumpWatch) observe(g *Group, state *State) (events []*rebalance.Event) {
	if len(g.Jumps) == 0 && len(w.told) == 0 {
		return nil
	}
	var fresh []jump.Jump
	told := make(map[jumpKey]bool, len(g.Jumps))
	for _, j := range g.Jumps {
		key := jumpKey{j.TopicPartition, j.At.UnixNano(), j.From, j.To}
		// A jump that is later than the commits were read is for the next refresh to see first.
		if j.At.After(state.Snapshot.Time) || j.At.Before(state.Snapshot.OffsetLog.Horizon) {
			continue
		}
		told[key] = true
		if !w.told[key] {
			fresh = append(fresh, j)
		}
	}
	w.told = told
	if len(fresh) == 0 {
		return nil
	}
	timeline := state.Timeline.Of(g.Name)
	fresh = slices.DeleteFunc(fresh, func(j jump.Jump) bool {
		return slices.ContainsFunc(timeline, func(e *rebalance.Event) bool {
			return e.Kind == rebalance.KindOffsetsReset && e.Time.Sub(j.At).Abs() < maxDatingGap && e.Has(offsetChange(&j))
		})
	})
	slices.SortStableFunc(fresh, func(a, b jump.Jump) int { return a.At.Compare(b.At) })
	for len(fresh) > 0 {
		n := oneReset(fresh)
		events, fresh = append(events, resetEvent(g.Name, fresh[:n])), fresh[n:]
	}
	return events
}

// oneReset counts the jumps that go with the first.
func oneReset(jumps []jump.Jump) int {
	moved := map[model.TopicPartition]bool{}
	for i, j := range jumps {
		if moved[j.TopicPartition] || j.At.Sub(jumps[0].At) > sameResetWithin || j.Change != jumps[0].Change {
			return i
		}
		moved[j.TopicPartition] = true
	}
	return len(jumps)
}

func resetEvent(group string, jumps []jump.Jump) *rebalance.Event {
	last := jumps[len(jumps)-1]
	e := &rebalance.Event{Kind: rebalance.KindOffsetsReset, Group: group, Time: last.At, Logged: last.Source == jump.Logged, Change: last.Change}
	var deleted int64
	for i := range jumps {
		e.Offsets, deleted = append(e.Offsets, offsetChange(&jumps[i])), deleted+jumps[i].Deleted
	}
	slices.SortFunc(e.Offsets, func(a, b rebalance.OffsetChange) int { return a.Compare(b.TopicPartition) })
	if last.Outside {
		e.Evidence = append(e.Evidence, "The group had no members.")
	}
	if deleted > 0 {
		e.Evidence = append(e.Evidence, "The log no longer held "+format.Count(deleted, "offset")+" of these.")
	}
	return e
}

func offsetChange(j *jump.Jump) rebalance.OffsetChange {
	return rebalance.OffsetChange{TopicPartition: j.TopicPartition, From: j.From, To: model.Some(j.To)}
}
