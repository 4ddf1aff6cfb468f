package simulation

import "time"

// StartAll starts every instance.
func (w *World) StartAll() {
	for slot := range w.Members {
		w.Start(slot)
	}
}

// StopAll shuts every instance down cleanly.
func (w *World) StopAll() {
	for slot := range w.Members {
		w.Stop(slot)
	}
}

// RunJob starts the application, and stops it some time after it has read what was there when it started.
func (w *World) RunJob(linger time.Duration) {
	ends := make([]int64, len(w.partitions))
	for i, p := range w.partitions {
		ends[i] = p.stable
	}
	w.StartAll()
	var check func()
	check = func() {
		for i, p := range w.partitions {
			if p.owner == nil || p.position < ends[i] {
				w.In(time.Second, check)
				return
			}
		}
		w.In(linger, w.StopAll)
	}
	w.In(time.Second, check)
}

// Cron runs the application as a job at a fixed period, unless it is still running, until the function returned is called.
func (w *World) Cron(every, linger time.Duration) (suspend func()) {
	suspended := false
	var run func()
	run = func() {
		if !suspended && w.running(0) == nil {
			w.RunJob(linger)
		}
		w.In(every, run)
	}
	run()
	return func() { suspended = true }
}

// Mirror sets the commits from outside at a fixed period, a little behind the end, until the function returned is called.
func (w *World) Mirror(every time.Duration) (stop func()) {
	stopped := false
	var sync func()
	sync = func() {
		for i := range w.partitions {
			if !stopped {
				w.Reset(i, -w.rand.Int64N(100))
			}
		}
		w.In(every, sync)
	}
	sync()
	return func() { stopped = true }
}
