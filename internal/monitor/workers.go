package monitor

import (
	"runtime"
	"sync/atomic"

	"lagtop/internal/background/parallel"
	"lagtop/model/diagnose"
	"lagtop/model/history"
)

// Workers take groupsPerTurn at a time, since neighbours often cost the same, and share their topics.
const groupsPerWorker, groupsPerTurn, maxWorkers = 500, 100, 4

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
	var taken atomic.Int64
	shares := make([]func(), min(runtime.GOMAXPROCS(0), maxWorkers, 1+len(due)/groupsPerWorker))
	for n := range shares {
		shares[n] = func() {
			for {
				until := int(taken.Add(groupsPerTurn))
				if until-groupsPerTurn >= len(due) {
					return
				}
				for _, i := range due[until-groupsPerTurn : min(until, len(due))] {
					do(i, &f.workers[n])
				}
			}
		}
	}
	parallel.Run(shares...)
}
