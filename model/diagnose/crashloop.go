package diagnose

import (
	"fmt"

	"lagtop/model/history"
)

// crashLoopTakeovers is how many owners in a row must fail at one commit. It takes twice as
// many where they have backlogs elsewhere, which a crash loop itself brings about.
const crashLoopTakeovers = 3

// crashLoop finds a stall that outlives its owners. It holds through the pauses of the loop, in which the group may be empty.
func crashLoop(e *Evidence) *Finding {
	w := e.Watch
	settled := w.Settled
	if last := len(w.Changes) - 1; last >= 0 {
		settled = min(settled, w.Now.Sub(w.Changes[last].Time))
	}
	if settled >= history.RarestCommit+restartTime {
		return nil
	}
	looping := e.rows(func(r row) bool {
		failed := r.Takeovers >= 2*crashLoopTakeovers || r.Takeovers >= crashLoopTakeovers && r.Excused > restartTime
		return failed && !r.Doubtful && r.Watched >= history.LeastWatch && r.Waited > max(2*restartTime, w.Patience())
	})
	if len(looping) == 0 {
		return nil
	}
	worst := looping.longestWait()
	return &Finding{
		Kind: Stalled, Severity: Critical, Partitions: looping.headedBy(worst), Member: worst.Owner,
		Summary: fmt.Sprintf("%s %d new owners in a row have taken over and got no further: likely a crash loop, perhaps on %s.",
			looping.standstill(), worst.Takeovers, looping.suspect()),
		Next: lastWords(),
	}
}

func lastWords() Step {
	return Step{Advice: "Read the log of a consumer that has just left.", Key: "v", Does: "shows the records from there"}
}
