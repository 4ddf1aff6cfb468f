package rebalance_test

import (
	"strings"
	"testing"
	"time"

	"lagtop/model/rebalance"
)

// Members commit every 5 s. Then b falls silent, and is removed.
func TestCauseOfADeparture(t *testing.T) {
	const session, maxPoll = 45 * time.Second, 5 * time.Minute
	for _, c := range []struct {
		name string
		// before is how long b committed, and traffic whether each commit had a new offset.
		before, silence time.Duration
		traffic         bool
		// othersQuiet stops a's commits too.
		othersQuiet, static bool
		maxPoll             time.Duration
		want                rebalance.Cause
		evidence            string
	}{
		{name: "commits to the end", before: time.Minute, want: rebalance.CauseMemberLeft},
		{name: "silent for a session", before: time.Minute, silence: session, want: rebalance.CauseMemberTimedOut,
			evidence: "b last committed 45s before it was removed, having committed every 5s until then, and its session timeout is 45s."},
		{name: "silent for a session while records flow", before: time.Minute, silence: session, traffic: true, want: rebalance.CauseMemberTimedOut},
		{name: "silent for a poll interval", before: time.Minute, silence: maxPoll, want: rebalance.CausePollIntervalExceeded, evidence: "its max.poll.interval.ms is 5m"},
		{name: "a static member then waits out its session", before: time.Minute, silence: maxPoll + session, static: true, want: rebalance.CausePollIntervalExceeded},
		{name: "silent for neither", before: time.Minute, silence: 2 * time.Minute, want: rebalance.CauseMemberLeft},
		{name: "both timeouts are the same", before: time.Minute, silence: session, maxPoll: session, want: rebalance.CauseMemberLeft},
		{name: "too few commits to show a rhythm", before: 10 * time.Second, silence: session, want: rebalance.CauseMemberLeft},
		{name: "never committed", silence: session, want: rebalance.CauseMemberLeft},
		{name: "the topic went quiet", before: time.Minute, silence: session, traffic: true, othersQuiet: true, want: rebalance.CauseMemberLeft, evidence: "; but "},
	} {
		for _, assignor := range []string{"range", "uniform"} {
			t.Run(c.name+"/"+assignor, func(t *testing.T) {
				w := newWorld(assignor, true)
				if c.maxPoll > 0 {
					w.maxPoll = c.maxPoll
				}
				w.begin(map[bool]string{false: "a:0 b:1", true: "a:0 b@seat:1"}[c.static])
				w.commitFor(c.before, "01", c.traffic)
				w.commitFor(c.silence, map[bool]string{false: "0"}[c.othersQuiet], c.traffic)
				w.settle("a:01")
				if e := w.lastRebalance(); e.Cause != c.want || !strings.Contains(strings.Join(e.Evidence, " "), c.evidence) {
					t.Errorf("got %s: %q", e.Cause, e.Evidence)
				}
			})
		}
	}
}

func TestPollingAloneNeverClaimsATimeout(t *testing.T) {
	w := newWorld("range", false)
	w.begin("a:0 b:1")
	w.commitFor(time.Minute, "01", true)
	w.commitFor(w.session, "0", true)
	w.settle("a:01")
	expect(t, w, "member-left -b 1:b>a")
}
