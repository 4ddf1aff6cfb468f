package monitor

import (
	"runtime"

	"lagtop/internal/background/parallel"
	"lagtop/model/diagnose"
	"lagtop/model/history"
)

const groupsPerWorker, maxWorkers = 500, 4

// worker is the memory in which one goroutine judges one group after another.
type worker struct {
	observation history.Observation
	facts       diagnose.Group
	ahead       lookAhead
}

// release keeps an idle worker from holding on to an old snapshot.
func (w *worker) release() { w.facts, w.ahead = diagnose.Group{}, lookAhead{} }

// forEachDue shares out the groups that are not carried over. do must change nothing but the one with that index.
func (f *fold) forEachDue(do func(i int, w *worker)) {
	var due []int
	for i, kept := range f.groups {
		if !kept.carry.active {
			due = append(due, i)
		}
	}
	shares := make([]func(), min(runtime.GOMAXPROCS(0), maxWorkers, 1+len(due)/groupsPerWorker))
	for n := range shares {
		shares[n] = func() {
			for _, i := range due[n*len(due)/len(shares) : (n+1)*len(due)/len(shares)] {
				do(i, &f.workers[n])
			}
		}
	}
	parallel.Run(shares...)
}
