package part

// minBackgroundRows is the number of rows that take about a millisecond to go through.
const minBackgroundRows = 4000

// Job is a computation on published state that is repeated as that changes, and of which only the latest counts.
type Job struct {
	started, finished int
}

// Run is [Host.Go] for work that goes through many rows. For few, it does it all at once.
func (j *Job) Run(host Host, rows int, work func() (then func())) {
	j.started++
	run := j.started
	if rows < minBackgroundRows {
		work()()
		j.finished = run
		return
	}
	host.Go(func() func() {
		then := work()
		return func() {
			if run > j.finished {
				then()
				j.finished = run
			}
		}
	})
}

// Ready reports whether any run has finished.
func (j *Job) Ready() bool { return j.finished > 0 }
