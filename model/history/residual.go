package history

import (
	"time"

	"lagtop/model"
)

// Rise describes a residual lag that keeps rising.
type Rise struct {
	// For is how long it has been seen to rise, From one lag To another.
	For      time.Duration
	From, To int64
	// Inferred means that the backlog is older than the watch. It is so large
	// that the present shortfall must have lasted for longer than a burst.
	Inferred bool
}

// residualWindows keeps the lowest residual lag in each of the last few windows of time, at several widths.
// Wide windows are for groups that commit rarely, and for producers that write in batches.
type residualWindows struct {
	// byWidth is nil while every residual has been zero, from startedAt to addedAt.
	byWidth            *[5]windows
	startedAt, addedAt instant
	latest             int64
	started            bool
}

// windows are those of one width.
type windows struct {
	began instant
	// lows are those of the last whole windows, oldest first, and low that of the present one.
	lows [4]int64
	low  int64
}

func windowWidth(i int) time.Duration {
	return [...]time.Duration{shortestWindow, 70 * time.Second, 150 * time.Second, AssumedCommitInterval + 20*time.Second, 15 * time.Minute}[i]
}

func (r *residualWindows) add(now instant, residual int64) {
	if !r.started {
		r.started, r.startedAt, r.addedAt, r.latest = true, now, now, residual
	}
	if r.byWidth == nil && residual != 0 {
		r.byWidth = new([5]windows)
		for i := range r.byWidth {
			r.byWidth[i] = windows{began: r.addedAt - (r.addedAt-r.startedAt)%windowWidth(i), low: r.latest}
		}
	}
	for i := range r.widths() {
		w, width := &r.byWidth[i], windowWidth(i)
		for now-w.began >= width {
			w.lows = [...]int64{w.lows[1], w.lows[2], w.lows[3], w.low}
			w.began, w.low = w.began+width, residual
		}
		w.low = min(w.low, residual)
	}
	r.latest, r.addedAt = residual, now
}

func (r *residualWindows) widths() []windows {
	if r.byWidth == nil {
		return nil
	}
	return r.byWidth[:]
}

// rising looks for a width, no less than the commit interval, at which the lag rises from window to window.
func (r *residualWindows) rising(interval time.Duration, in float64, residual int64) model.Maybe[Rise] {
	for i := range r.widths() {
		if w, width := &r.byWidth[i], windowWidth(i); width >= interval && w.eachRisesBy(minShortfall*in*width.Seconds()) {
			return model.Some(Rise{For: time.Duration(len(w.lows)) * width, From: w.lows[0], To: residual})
		}
	}
	return model.Maybe[Rise]{}
}

// eachRisesBy reports whether every window's low is that much above the one before. The first
// must be above zero too, so a burst shorter than three windows cannot do that.
func (w *windows) eachRisesBy(step float64) bool {
	for i := 1; i < len(w.lows); i++ {
		if float64(w.lows[i]-w.lows[i-1]) <= step {
			return false
		}
	}
	return w.lows[0] > 0 && w.low >= w.lows[len(w.lows)-1]
}

func (t *Tracker) rise(g *model.Group, o *Observation) model.Maybe[Rise] {
	var residual int64
	behind := false
	for i := range t.partitions {
		if !g.Rows[i].Unsubscribed {
			residual += t.partitions[i].residual
			behind = behind || o.Rows[i].Behind
		}
	}
	t.residuals.add(t.now, residual)
	if !behind {
		return model.Maybe[Rise]{}
	}
	var in, out float64
	for i := range t.partitions {
		if o.Rows[i].Behind {
			in += t.partitions[i].ends.rate(t.now-2*AssumedCommitInterval, t.now).Value
			out += o.Rows[i].Out.Value
		}
	}
	// Commits that drift against bursts or transactions leave more and more unread, but less than one commit's worth.
	if float64(residual) < in*o.CommitInterval.Value.Seconds() {
		return model.Maybe[Rise]{}
	}
	// Wide windows would take long to show that the consumer has recovered.
	recovered := out >= in*recoveredShare
	if rise := t.residuals.rising(o.CommitInterval.Value, in, residual); rise.Known && !recovered {
		return rise
	}
	if rise := t.riseInPast(o, residual); rise.Known {
		return rise
	}
	return t.riseOfOldBacklog(o)
}

// riseOfOldBacklog judges a backlog that was there when the watch began, until the windows can.
// It must grow through each third of the watch, by more than the timing of the commits can explain.
func (t *Tracker) riseOfOldBacklog(o *Observation) model.Maybe[Rise] {
	disturbed := t.changedAt != longAgo || o.LongestTransaction > max(backlogTime, o.WatchedFor/3)
	windowsAreFull := o.WatchedFor > 5*max(shortestWindow, o.CommitInterval.Value)
	if disturbed || o.WatchedFor < MinWatch || windowsAreFull {
		return model.Maybe[Rise]{}
	}
	f, known := t.oldBacklogFlow(o)
	if !known {
		return model.Maybe[Rise]{}
	}
	lowestIn, highestIn := min(f.inByThird[0], f.inByThird[1], f.inByThird[2]), max(f.inByThird[0], f.inByThird[1], f.inByThird[2])
	grows := lowestIn > f.out && f.in*(1-minShortfall) > f.maxOut
	burst, oneCommit := (highestIn-f.out)*longestBurst.Seconds(), f.in*o.CommitInterval.Value.Seconds()
	if !grows || float64(f.residual) < max(burst, oneCommit) {
		return model.Maybe[Rise]{}
	}
	from := max(0, f.residual-int64((f.in-f.out)*o.WatchedFor.Seconds()))
	return model.Some(Rise{For: o.WatchedFor, From: from, To: f.residual, Inferred: true})
}

// flow is what has gone into and out of some backlogs during the watch, in offsets a second.
type flow struct {
	residual int64
	in, out  float64
	// maxOut is out at its highest, given that a commit is seen up to a refresh late.
	maxOut    float64
	inByThird [3]float64
}

// oldBacklogFlow is unknown if any backlog began during the watch, or has had too few commits.
func (t *Tracker) oldBacklogFlow(o *Observation) (f flow, known bool) {
	// A commit that moves at every refresh is seen late by less than one.
	late := t.step
	if o.CommitInterval.Known && o.CommitInterval.Value < t.step*3/2 {
		late /= 2
	}
	for i := range t.partitions {
		p, progress := &t.partitions[i], &o.Rows[i]
		if !progress.Behind && !t.waitsItsTurn(p) {
			continue
		}
		isNew := progress.Behind && !p.backlogPredatesWatch && p.ownerBusyAt == longAgo
		if isNew || !progress.Gain.Known {
			return flow{}, false
		}
		from, to := p.commits.first().at, p.commits.last().at
		if to-from <= 2*late {
			return flow{}, false
		}
		out := p.commits.rate(from, to).Value
		f.residual += p.residual
		f.in += p.ends.rate(from, to).Value
		f.out += out
		f.maxOut += out * float64(to-from) / float64(to-from-late)
		third := o.WatchedFor / 3
		for j := range f.inByThird {
			began := t.watchBegan + time.Duration(j)*third
			f.inByThird[j] += p.ends.rate(began, began+third).Value
		}
	}
	return f, true
}
