package history

import (
	"slices"
	"strings"
	"time"

	"lagtop/model"
)

// Input is when one of a group's topics last got records.
type Input struct {
	Topic string
	// Silence is the time since then, if that arrival was Watched. Otherwise it is a lower
	// bound: the time of the watch, or that since the last commit of a group that has caught up.
	Silence time.Duration
	Watched bool
	// UsualGap is the longest recent pause, if the input was steady until then. Rate is the offsets a second, if that was watched.
	UsualGap model.Maybe[time.Duration]
	Rate     model.Maybe[float64]
	// Empty means that the topic holds no record.
	Empty bool
}

// arrivals follows the end of one topic, as the sum of the ends of the group's partitions of it.
type arrivals struct {
	topic      string
	partitions int
	end        int64
	// last is when the end last rose or, while count is zero, since when it has been watched.
	last  instant
	count counter
	// longestGap and rate forget slowly.
	longestGap time.Duration
	rate       float64
}

// observeInputs leaves out the topics that the group has given up, and those of which a partition could not be read.
func (t *Tracker) observeInputs(g *model.Group, log commitLog, o *Observation) {
	var until int
	for from := 0; from < len(g.Rows); from = until {
		readable, empty, end := true, true, int64(0)
		for until = from; until < len(g.Rows) && g.Rows[until].Topic == g.Rows[from].Topic; until++ {
			r := &g.Rows[until]
			readable = readable && o.Rows[until].Fresh && !r.Unsubscribed
			empty = empty && r.Size() == model.Some[int64](0)
			end += r.End.Value()
		}
		if !readable {
			continue
		}
		a := t.arrivalsOf(g.Rows[from].Topic)
		if a.partitions != until-from || end < a.end || a.last < t.watchBegan {
			*a = arrivals{topic: a.topic, partitions: until - from, end: end, last: t.now}
		}
		a.observe(end, t.now)
		in := a.input(t.now)
		in.Empty = empty
		if !in.Watched {
			in.dateByCommits(g.Rows[from:until], log)
		}
		o.Inputs = append(o.Inputs, in)
	}
}

func (t *Tracker) arrivalsOf(topic string) *arrivals {
	i, found := slices.BinarySearchFunc(t.arrivals, topic, func(a arrivals, topic string) int { return strings.Compare(a.topic, topic) })
	if !found {
		t.arrivals = slices.Insert(t.arrivals, i, arrivals{topic: topic})
	}
	return &t.arrivals[i]
}

func (a *arrivals) observe(end int64, now instant) {
	gap := now - a.last
	if end == a.end || gap <= 0 {
		return
	}
	a.count.add()
	weight := max(1/float64(a.count), min(1, gap.Seconds()/rateWindow.Seconds()))
	a.rate += weight * (float64(end-a.end)/gap.Seconds() - a.rate)
	a.longestGap = max(gap, a.longestGap-a.longestGap/gapMemory)
	a.end, a.last = end, now
}

func (a *arrivals) input(now instant) Input {
	in := Input{Topic: a.topic, Silence: now - a.last, Watched: a.count > 0}
	if a.count >= minSteadyArrivals {
		in.UsualGap, in.Rate = model.Some(a.longestGap), model.Some(a.rate)
	}
	return in
}

// dateByCommits takes the last moves of commits that have caught up for the last input.
func (in *Input) dateByCommits(rows []model.Row, log commitLog) {
	var latest *model.CommitTrail
	for i := range rows {
		trail := log.trail(&rows[i])
		if trail == nil || rows[i].Lag().Value > 0 {
			return
		}
		if latest == nil || trail.Since > latest.Since {
			latest = trail
		}
	}
	pace := latest.Pace()
	if steady := pace.Step > 0 && !slices.Contains(pace.MoveGaps[:], 0); steady {
		in.Silence = max(in.Silence, log.ReadAt.Round(0).Sub(latest.Since.Time()))
		in.UsualGap = model.Some(slices.Max(pace.MoveGaps[:]))
	}
}
