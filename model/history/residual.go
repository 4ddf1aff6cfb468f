package history

import (
	"time"

	"lagtop/model"
)

// Rise describes a floor of the lag that keeps rising.
type Rise struct {
	// For is how long it has been seen to rise, from one floor to another.
	For      time.Duration
	From, To int64
	// Inferred means that the backlog is older than the watch. It is so large
	// that the present shortfall must have lasted for longer than a burst.
	Inferred bool
}

// longestBurst is for how long more may come in than goes out before that is a trend.
const longestBurst = 3 * narrowestWindow

const narrowestWindow = 30 * time.Second

// floors keeps the lowest floor in each of the last few windows of time, at several widths.
// Wide windows see through rare commits, and through producers that write in batches.
type floors struct {
	scales  [5]scale
	started bool
}

type scale struct {
	began instant
	// lows are those of the last whole windows, oldest first, and low that of the present one.
	lows [4]int64
	low  int64
}

func scaleWidth(i int) time.Duration {
	return [...]time.Duration{narrowestWindow, 70 * time.Second, 150 * time.Second, RarestCommit + 20*time.Second, 15 * time.Minute}[i]
}

func (f *floors) add(now instant, floor int64) {
	for i := range f.scales {
		s := &f.scales[i]
		switch {
		case !f.started:
			s.began, s.low = now, floor
		case now-s.began >= scaleWidth(i):
			s.lows = [...]int64{s.lows[1], s.lows[2], s.lows[3], s.low}
			s.began, s.low = now, floor
		}
		s.low = min(s.low, floor)
	}
	f.started = true
}

const (
	// leastShortfall is the share of the input that must go unconsumed to count.
	leastShortfall = 0.02
	// recovered is the share of its lasting input at which a consumer is surely gaining.
	recovered = 1.25
)

// rising looks for a width at which every window's low is above the one before. The first is
// above zero too, so a burst shorter than three windows cannot do that.
func (f *floors) rising(usual time.Duration, in float64, floor int64) model.Maybe[Rise] {
	for i := range f.scales {
		s, width := &f.scales[i], scaleWidth(i)
		rises := width >= usual && s.lows[0] > 0 && s.low >= s.lows[3]
		for j := 1; rises && j < len(s.lows); j++ {
			rises = float64(s.lows[j]-s.lows[j-1]) > leastShortfall*in*width.Seconds()
		}
		if rises {
			return model.Some(Rise{For: time.Duration(len(s.lows)) * width, From: s.lows[0], To: floor})
		}
	}
	return model.Maybe[Rise]{}
}

func (t *Tracker) rise(g *model.Group, w *Watch, figures []Figures) model.Maybe[Rise] {
	var floor int64
	behind := false
	for i := range t.rows {
		if !g.Rows[i].Unsubscribed {
			floor += t.rows[i].floor
			behind = behind || w.Rows[i].Behind
		}
	}
	t.floors.add(t.now, floor)
	if !behind {
		return model.Maybe[Rise]{}
	}
	var in, out float64
	for i := range t.rows {
		if w.Rows[i].Behind {
			in += t.rows[i].ends.rate(t.now-2*RarestCommit, t.now).Value
			out += figures[i].Out.Value
		}
	}
	// Commits that drift against bursts or transactions leave more and more behind, but less than one commit's worth.
	if float64(floor) < in*w.Usual.Value.Seconds() {
		return model.Maybe[Rise]{}
	}
	// Wide windows would take long to show that the consumer has recovered.
	if rise := t.floors.rising(w.Usual.Value, in, floor); rise.Known && out < in*recovered {
		return rise
	}
	return t.inheritedRise(w)
}

// inheritedRise judges a backlog that was there when the watch began. It must grow through
// each third of the watch, by more than the timing of the commits can explain.
func (t *Tracker) inheritedRise(w *Watch) model.Maybe[Rise] {
	disturbed := t.changed != longAgo || w.UsualHold > max(backlogTime, w.Watched/3)
	if disturbed || w.Watched < LeastWatch || w.Watched > 5*max(narrowestWindow, w.Usual.Value) {
		return model.Maybe[Rise]{}
	}
	var floor int64
	var thirds [3]float64
	var in, out, mostOut float64
	for i := range t.rows {
		m, p := &t.rows[i], &w.Rows[i]
		switch {
		case !p.Behind && m.excused != t.now:
			continue
		case !p.Gain.Known || p.Behind && !m.bornBehind && m.excused == longAgo:
			return model.Maybe[Rise]{}
		}
		from, to := m.commits.first().at, m.commits.last().at
		// A commit is seen up to a step late. One that moves at every step is late by less.
		late := t.step
		if w.Usual.Known && w.Usual.Value < t.step*3/2 {
			late /= 2
		}
		if to-from <= 2*late {
			return model.Maybe[Rise]{}
		}
		rate := m.commits.rate(from, to).Value
		in += m.ends.rate(from, to).Value
		out += rate
		mostOut += rate * float64(to-from) / float64(to-from-late)
		floor += m.floor
		for j := range thirds {
			third := w.Watched / 3
			thirds[j] += m.ends.rate(t.began+time.Duration(j)*third, t.began+time.Duration(j+1)*third).Value
		}
	}
	grows := min(thirds[0], thirds[1], thirds[2]) > out && in*(1-leastShortfall) > mostOut
	burst := (max(thirds[0], thirds[1], thirds[2]) - out) * longestBurst.Seconds()
	if !grows || float64(floor) < max(burst, in*w.Usual.Value.Seconds()) {
		return model.Maybe[Rise]{}
	}
	return model.Some(Rise{For: w.Watched, From: max(0, floor-int64((in-out)*w.Watched.Seconds())), To: floor, Inferred: true})
}
