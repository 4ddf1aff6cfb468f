package diagnose_test

import (
	"strings"
	"testing"
	"time"

	"lagtop/internal/testkit/simulation"
	"lagtop/model"
	"lagtop/model/diagnose"
)

// Each scenario names the cause, follows the advice, and sees the finding clear.

func tooSlow(app *simulation.App) {
	app.Capacity, app.Batch, app.Fetch, app.CommitEvery = 60, 20, 20, time.Second
}

func (s *scene) restartAll() {
	s.everyMember(s.Stop)
	s.stays(4*time.Second, ``)
	s.everyMember(s.Start)
}

// whileDown stops the members, does something, and starts them again.
func (s *scene) whileDown(do func()) {
	s.everyMember(s.Stop)
	s.stays(6*time.Second, ``)
	do()
	s.stays(4*time.Second, ``)
	s.everyMember(s.Start)
}

func (s *scene) recovers(within time.Duration) {
	s.t.Helper()
	s.reaches(within, `^ok:`)
	s.stays(5*minute, calm)
}

func TestPendingCommit(t *testing.T) {
	playAll(t, []scenario{
		{"is no stall, until its consumer is restarted", nil, func(s *scene) {
			s.stays(minute, calm)
			s.HangCommit(0)
			s.reaches(2*minute, `^critical`)
			s.stays(5*minute, `^critical: open-transaction \(critical\): The commit of orders/0,2 is pending in a transaction: api-0 .* no record is at fault. `+
				`The transactional id is tx-0, open for \w+ with a timeout of 15m\. .*aborts it in about \w+\.$`)
			s.restartAll()
			s.recovers(minute)
		}},
		{"without the right to name it", nil, func(s *scene) {
			s.NoClusterRights = true
			s.stays(minute, calm)
			s.HangCommit(0)
			s.reaches(2*minute, `^critical: open-transaction .*at fault\. [\d,]+ records wait.*after its transaction.timeout.ms\.$`)
		}},
		{"hides no other member's stall", nil, func(s *scene) {
			s.stays(minute, calm)
			s.HangCommit(0)
			s.Block(3)
			s.reaches(2*minute, `^critical: stalled \(critical\): orders/3 has .*; open-transaction \(critical\): The commit of orders/0,2`)
		}},
	})
}

func TestQuota(t *testing.T) {
	held := func(app *simulation.App) { tooSlow(app); app.Capacity, app.Quota = 500, 120_000 }
	playAll(t, []scenario{
		{"more members add nothing, and a higher quota does", held, func(s *scene) {
			const named = `^warning: falling-behind .*It reads 1\d\dkB/s from broker 0, near the consumer_byte_rate quota of 120kB/s for user billing.* Raise the quota`
			s.reaches(atOnce, named)
			s.Start(2)
			s.Start(3)
			s.stays(2*minute, `^warning: falling-behind`)
			s.stays(5*minute, named)
			s.Quota = 2_000_000
			s.recovers(2 * minute)
		}},
		{"is named where large fetches stay under it", func(app *simulation.App) { tooSlow(app); app.Quota = 200_000 }, func(s *scene) {
			s.reaches(atOnce, `It reads 1\d\dkB/s from broker 0, near the consumer_byte_rate quota of 200kB/s`)
		}},
		{"that may not be described is named beside the other cause", held, func(s *scene) {
			s.NoClusterRights = true
			s.reaches(atOnce, `More members could help.* A fetch quota would look the same.*fetch-throttle-time-avg`)
		}},
		{"far above the pace is not blamed, and the members that are asked for help", func(app *simulation.App) { tooSlow(app); app.Quota = 1_000_000 }, func(s *scene) {
			s.reaches(atOnce, `falling-behind`)
			s.stays(2*minute, `shortfall of \d+/s\. More members could help: about 2 more at the present pace\. Show`)
			s.Start(2)
			s.Start(3)
			s.recovers(3 * minute)
		}},
	})
}

func TestNoBacklogIsSaidToShrinkBesideAPartitionThatIsNotReadYet(t *testing.T) {
	s := newScene(t, nil)
	s.Write(0, 200_000)
	s.Run(minute)
	s.reaches(minute, `catching-up`)
	s.memory, s.amend = nil, func(g *model.Group) { g.Rows[3].Committed = model.Offset{} }
	s.stays(minute, `^unknown: +[A-Z]`)
}

func TestABurstOfReadingIsNotTakenForCatchingUp(t *testing.T) {
	for begins := 0; begins < 12; begins++ {
		s := newScene(t, func(app *simulation.App) {
			app.Partitions, app.Members, app.Batch, app.CommitEvery = 1, 1, 50, time.Second
		})
		s.NoOffsetsTopic = true
		var burst func()
		burst = func() {
			s.Pause(0, 12*time.Second)
			s.In(16*time.Second, burst)
		}
		burst()
		s.Run(5*minute + time.Duration(begins)*time.Second)
		for range 10 {
			if got := s.look(); strings.Contains(got, "catching-up") {
				t.Fatalf("from second %d: %s", begins, got)
			}
		}
	}
}

func TestLopsidedAssignment(t *testing.T) {
	ranged := func(topics, partitions, members int) func(*simulation.App) {
		return func(app *simulation.App) {
			tooSlow(app)
			app.Topics, app.Partitions, app.Members, app.Range, app.Capacity = topics, partitions, members, true, 90
		}
	}
	playAll(t, []scenario{
		{"one member owns all", ranged(6, 6, 3), func(s *scene) {
			s.reaches(atOnce, `^warning`)
			s.stays(5*minute, `^warning: skew \(warning\): api-0 .* owns 6 of the 6 partitions .* has none. The range assignor is the cause.*round-robin.*; `+
				`falling-behind \(warning\): [^;]*shortfall of \d+/s\. ShowPartitions [^;]*; idle-members \(info\): [^;]* 6 partitions\.$`)
			s.Range = false
			s.restartAll()
			s.recovers(3 * minute)
		}},
		{"one member owns twice its share", ranged(3, 12, 3), func(s *scene) {
			s.reaches(atOnce, `^warning: skew \(warning\): api-0 .* owns 6 of the 12 partitions .* has 3. The range assignor`)
			s.Range = false
			s.restartAll()
			s.recovers(3 * minute)
		}},
		{"even, but with nothing for another member", ranged(3, 6, 2), func(s *scene) {
			s.reaches(atOnce, `^warning: falling-behind .*More members can help only with partition.assignment.strategy`)
			s.Range, s.Members = false, 3
			s.restartAll()
			s.recovers(3 * minute)
		}},
	})
}

func TestHotKey(t *testing.T) {
	four := func(app *simulation.App) { tooSlow(app); app.Members, app.Capacity = 4, 200 }
	hot := func(s *scene, keyShare float64) {
		s.SetShare(2, 8)
		s.SetKeyShare(2, keyShare)
		s.Run(5 * minute)
	}
	const noAdviceBelow = `; falling-behind \(warning\): [^;]*/s\. ShowPartitions`
	playAll(t, []scenario{
		{"is named, until the producer spreads it", four, func(s *scene) {
			hot(s, 0.9)
			s.reaches(atOnce, `^warning: skew .*The key "acme" has 90% of 1,000 unread records sampled from orders/2\. More partitions cannot help.*`+noAdviceBelow)
			s.SetShare(2, 1)
			s.recovers(3 * minute)
		}},
		{"is not blamed where the keys are many", four, func(s *scene) {
			hot(s, 0.02)
			s.reaches(atOnce, `No one key dominates: the commonest has 2%.*look at its partitioner.*`+noAdviceBelow)
		}},
		{"is one of two causes where records may not be read", four, func(s *scene) {
			s.NoRecords = true
			hot(s, 0.9)
			s.reaches(minute, `Either one key dominates or the producer's partitioner is uneven; the keys of its records tell which`)
		}},
		{"on a topic's only partition", func(app *simulation.App) { tooSlow(app); app.Partitions, app.Members = 1, 1 }, func(s *scene) {
			s.SetKeyShare(0, 0.9)
			s.reaches(atOnce, `^warning: skew .*The key "acme" has 90%.*`+noAdviceBelow)
			s.Capacity = 400
			s.recovers(3 * minute)
		}},
	})
}

func TestRewoundAndSkipped(t *testing.T) {
	playAll(t, []scenario{
		{"a rewind warns until the group is back", nil, func(s *scene) {
			s.stays(minute, calm)
			s.whileDown(func() { s.Rewind(15 * minute) })
			s.reaches(0, `^warning: rewound \(warning\): The commits of orders/0-3 jumped back \ds ago, orders/\d from [\d,]+ to [\d,]+: 17\d,\d+ records are processed twice\. The group had no members`)
			s.reaches(minute, `^warning: rewound .* still to come.*; catching-up \(info\): [^;]* (about|to) \w+\.$`)
			s.stays(minute, `^warning: rewound`)
			s.recovers(4 * minute)
			s.stays(minute, ok)
		}},
		{"a running consumer starts again from the earliest", nil, func(s *scene) {
			s.stays(minute, calm)
			s.Reset(1, -1e9)
			s.reaches(refresh, `^warning: rewound .*The commit of orders/1 jumped back .* to 0: .*auto.offset.reset=earliest, or else a seek`)
		}},
		{"a rewind from before the start", nil, func(s *scene) {
			s.Rewind(15 * minute)
			if s.Run(minute); !s.NoOffsetsTopic {
				s.reaches(0, `^warning: rewound \(warning\): The commits of orders/0-3 jumped back (60s|1m) ago`)
			}
		}},
		{"putting a rewind back is no skip", nil, func(s *scene) {
			s.Traffic = steady(0)
			s.stays(30*time.Second, calm)
			s.whileDown(func() {
				s.Reset(0, -40_000)
				s.reaches(atOnce, `^warning: rewound`)
				s.Reset(0, 0)
			})
			s.stays(2*minute, calm)
		}},
		{"a late commit is no rewind", nil, func(s *scene) {
			s.stays(minute, calm)
			s.Reset(0, -s.Lag(0)-30)
			s.stays(minute, ok)
		}},
		{"a skip warns until it is put back", nil, func(s *scene) {
			s.Block(0)
			s.reaches(minute, `^critical: stalled`)
			var lag int64
			s.whileDown(func() { lag = s.Lag(0); s.Traffic = steady(0); s.Reset(0, 0); s.Unblock(0) })
			s.reaches(minute, `^warning: skipped \(warning\): The commit of orders/0 jumped forward \w+ ago, from [\d,]+ to [\d,]+: [\d,]+ records were skipped unread`)
			s.stays(30*time.Second, `^warning: skipped`)
			s.whileDown(func() { s.Reset(0, -lag-100) })
			s.recovers(minute)
		}},
		{"a skip warns for an hour", nil, func(s *scene) {
			s.stays(minute, calm)
			s.whileDown(func() { s.Reset(0, 0) })
			s.stays(59*minute, `^warning: skipped`)
			s.reaches(2*minute, ok)
		}},
		{"a consumer resumes after records were deleted", nil, func(s *scene) {
			s.everyMember(s.Stop)
			s.Run(minute)
			s.DeleteRecords(1, 400)
			s.reaches(atOnce, `^critical: data-lost.* and then start it\. .*; stopped \(\w+\): [^;]*\. ShowEvents`)
			s.everyMember(s.Start)
			s.reaches(minute, `^warning: skipped .*past 400 records that had been deleted unread.* were read if its auto.offset.reset is earliest`)
		}},
		{"a reset to the earliest, as advised, skips nothing more", nil, func(s *scene) {
			s.everyMember(s.Stop)
			s.Run(minute)
			s.DeleteRecords(1, 400)
			s.reaches(atOnce, `^critical: data-lost`)
			s.Reset(1, -1e9)
			s.stays(4*time.Second, ``)
			s.everyMember(s.Start)
			s.recovers(minute)
		}},
		{"our own changes only inform", nil, func(s *scene) {
			s.stays(minute, calm)
			s.whileDown(func() { s.ResetWithLagtop(0, -30_000); s.ResetWithLagtop(1, 0) })
			s.reaches(30*time.Second, `^ok: rewound \(info\): Change 1 \(reset by ana\) moved orders/0 back .*undo change 1.*skipped \(info\): Change 2`)
			s.stays(10*minute, calm)
			s.stays(minute, ok)
		}},
	})
}

func TestOverwritten(t *testing.T) {
	flink := func(app *simulation.App) { standalone(app); app.KeepsPosition = true }
	playAll(t, []scenario{
		{"a rewind, until the job starts without its state", flink, func(s *scene) {
			s.stays(minute, calm)
			s.whileDown(func() { s.ResetWithLagtop(0, -30_000) })
			s.reaches(30*time.Second, `^warning: overwritten \(warning\): Change 1 \(reset by ana\) moved orders/0 from .* went straight to .*Flink in its checkpoint[^;]*$`)
			s.stays(5*minute, `^warning: overwritten`)
			s.KeepsPosition = false
			s.whileDown(func() { s.ResetWithLagtop(0, -30_000) })
			s.recovers(minute)
		}},
		{"a rewind that was overwritten before the start", flink, func(s *scene) {
			s.ResetWithLagtop(0, -30_000)
			s.Run(minute)
			s.reaches(0, `^warning: overwritten`)
		}},
		{"a skip, by a member that seeks", func(app *simulation.App) { app.KeepsPosition = true }, func(s *scene) {
			s.Block(0)
			s.reaches(minute, `^critical: stalled`)
			s.whileDown(func() { s.ResetWithLagtop(0, 1-s.Lag(0)) })
			s.reaches(30*time.Second, `overwritten \(warning\): .*but the commit went back to`)
			s.memory = nil
			s.reaches(0, `overwritten \(warning\)`)
		}},
		{"not for a member that reads a little again at once", nil, func(s *scene) {
			s.stays(minute, calm)
			s.whileDown(func() { s.ResetWithLagtop(0, -1000) })
			s.stays(2*minute, calm)
			s.stays(minute, ok)
		}},
	})
}

func TestMisassigned(t *testing.T) {
	playAll(t, []scenario{
		{"is no stall on a record", func(app *simulation.App) { app.Topics = 2 }, func(s *scene) {
			s.stays(minute, calm)
			s.Subscribe(1, "orders-0")
			s.reaches(30*time.Second, `^critical`)
			s.stays(10*minute, `^critical: misassigned \(critical\): api-1 .* owns partitions of orders-1 but subscribes only to orders-0, so nobody reads orders-1/1: the members' subscriptions differ[^;]*$`)
			s.restartAll()
			s.recovers(minute)
		}},
	})
}

func TestNoInput(t *testing.T) {
	limit := diagnose.Policy{{Pattern: "*", MaxSilence: model.Some(5 * minute)}}
	playAll(t, []scenario{
		{"informs, warns past the limit, and ends with the next record", nil, func(s *scene) {
			s.policy = limit
			s.stays(minute, calm)
			s.Traffic = steady(0)
			s.stays(55*time.Second, ok)
			s.reaches(atOnce, `^ok: no-input \(info\): orders has had no input for \w+; before that it took (19|20)\d/s`)
			s.reaches(5*minute, `^warning: no-input \(warning\): orders has had no input for 5m, over the limit of 5m`)
			s.Traffic = steady(200)
			s.reaches(atOnce, ok)
		}},
		{"from before the start", nil, func(s *scene) {
			s.Traffic = steady(0)
			if s.Run(20 * minute); !s.NoOffsetsTopic {
				s.reaches(0, `^ok: no-input \(info\): orders has had no input for 20m; before that it took`)
			}
			s.policy, s.memory = limit, nil
			s.reaches(0, `^warning: no-input \(warning\): orders has had no input for 20m, over`)
		}},
		{"not for a topic that gets a record now and then", func(app *simulation.App) { app.Traffic = steady(0) }, func(s *scene) {
			for range 15 {
				s.Write(0, 3)
				s.stays(4*minute, `^(ok:$|learning)`)
			}
		}},
	})
}

func TestMinMembers(t *testing.T) {
	playAll(t, []scenario{
		{"before anything waits", func(app *simulation.App) { app.Traffic = steady(0) }, func(s *scene) {
			s.policy = diagnose.Policy{{Pattern: "billing", MinMembers: model.Some[int64](2)}}
			s.stays(minute, ok)
			s.Stop(1)
			s.reaches(atOnce, `^critical: threshold \(critical\): The group has 1 member, and should have at least 2`)
			s.Start(1)
			s.reaches(30*time.Second, ok)
		}},
	})
}

func TestFindingsAddUp(t *testing.T) {
	playAll(t, []scenario{
		{"a cause stands above a graver symptom", tooSlow, func(s *scene) {
			s.policy = diagnose.Policy{{Pattern: "*", MaxLag: model.Some[int64](1000)}}
			s.reaches(atOnce, `^critical: falling-behind \(warning\).*; threshold \(critical\)`)
		}},
		{"a compacted topic's lag is an upper bound", func(app *simulation.App) { app.Compacted = true }, func(s *scene) {
			s.Block(0)
			s.reaches(minute, `^critical: stalled.* and up to [\d,]+ records wait`)
			s.everyMember(s.Stop)
			s.reaches(2*minute, `stopped \(critical\): Up to [\d,]+ records wait`)
		}},
		{"a healthy group costs no further request", nil, func(s *scene) {
			if s.stays(10*minute, calm); s.Questions > 0 {
				s.t.Errorf("%d questions", s.Questions)
			}
		}},
	})
}
