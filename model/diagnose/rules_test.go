package diagnose_test

import (
	"testing"
	"time"

	"lagtop/internal/testkit/simulation"
	"lagtop/model"
	"lagtop/model/diagnose"
)

const minute = time.Minute

func standalone(app *simulation.App) {
	app.Standalone, app.Cooperative, app.CommitEvery = true, true, 10*time.Second
}

func TestStalled(t *testing.T) {
	playAll(t, []scenario{
		{"a partition blocked before the start, then freed", nil, func(s *scene) {
			s.Block(3)
			s.Run(4 * minute)
			s.reaches(atOnce, `^critical: stalled \(critical\): orders/3 has (likely )?not moved for 4m and 12,\d+ records wait. `+
				`Its owner api-1 \(10.0.4.2\) is alive and its other partitions advance, so a record at or after offset [\d,]+ may block it.* ShowRecords shows`)
			s.stays(10*minute, `^critical: stalled`)
			s.Unblock(3)
			s.reaches(atOnce, calm)
			s.stays(10*minute, calm)
			s.stays(minute, ok)
		}},
		{"a stall outlasts a change of owner", nil, func(s *scene) {
			s.Block(3)
			s.reaches(minute, `^critical: stalled`)
			s.Stop(1)
			s.stays(2*minute, `^critical: stalled`)
		}},
		{"a stuck member", nil, func(s *scene) {
			s.Hang(0)
			s.Run(2 * minute)
			if s.NoOffsetsTopic {
				// Nothing tells its own pace, so until then this may be one long batch.
				s.stays(3*minute-atOnce/2, `^learning`)
			}
			s.reaches(atOnce, `^critical: stalled.*orders/0,2 have.*api-0 \(10.0.4.1\) is still in the group but commits nothing, while the other members advance`)
			s.stays(5*minute, `^critical: stalled.*the member is likely stuck`)
		}},
		{"a silent member is given its own session timeout, where that is known", func(app *simulation.App) { app.Session = 10 * time.Second }, func(s *scene) {
			s.stays(minute, calm)
			if s.Hang(0); s.NoOffsetsTopic {
				s.stays(50*time.Second, calm)
			}
			s.reaches(34*time.Second, `^critical: stalled`)
		}},
		{"a stuck group", nil, func(s *scene) {
			s.reaches(atOnce, ok)
			s.stays(minute, ok)
			s.everyMember(s.Hang)
			s.reaches(70*time.Second, `^critical: stalled.*2 members are in the group but commit nothing \(commits usually come within \ds\), so the group is stuck`)
		}},
		{"a group stuck before the start needs its rhythm", nil, func(s *scene) {
			s.everyMember(s.Hang)
			if s.Run(15 * minute); !s.NoOffsetsTopic {
				s.reaches(atOnce, `^critical: stalled.*the group is stuck`)
				return
			}
			s.look()
			s.stays(5*minute, `^learning: .*with no commit in \w+ of watching. That may be a stall, or a group that commits rarely`)
			s.reaches(minute, `^critical: stalled.*the group is stuck`)
		}},
		{"a crash loop", func(app *simulation.App) { app.Members = 1 }, func(s *scene) {
			s.stays(minute, calm)
			s.Poison(0, 10*time.Second, 5*time.Second)
			s.reaches(2*minute, `^critical: .*stalled.*new owners in a row have taken over and got no further: likely a crash loop`)
			s.stays(10*minute, `^critical: .*stalled`)
		}},
		{"not while the owner works off another backlog", func(app *simulation.App) { app.Fetch = 1e6 }, func(s *scene) {
			s.stays(minute, calm)
			s.Write(0, 100_000)
			s.stays(10*minute, calm)
			s.stays(minute, ok)
		}},
		{"not for a group that commits rarely", func(app *simulation.App) { app.CommitEvery = 5 * minute }, func(s *scene) {
			s.Run(2 * minute)
			s.stays(15*minute, calm)
			s.stays(30*minute, ok)
		}},
		{"not for a member with long batches beside quick ones", func(app *simulation.App) { app.Batch, app.Fetch = 12_000, 12_000 }, func(s *scene) {
			// It takes a little less than two minutes for what comes in two.
			s.SetPace(0, 0.22)
			s.Pause(0, 2*minute)
			s.Run(9 * minute)
			s.stays(15*minute, `^(ok|learning)`)
		}},
		{"not for a slow member whose backlog is old", func(app *simulation.App) { app.CommitEvery = time.Second }, func(s *scene) {
			s.SetPace(0, 0.025)
			s.Run(20 * minute)
			s.stays(15*minute, `^(learning|warning: skew|warning: falling-behind)`)
		}},
		{"not for a pause", nil, func(s *scene) {
			s.stays(minute, calm)
			s.Pause(0, 30*time.Second)
			s.stays(5*minute, calm)
		}},
	})
}

func TestStoppedAndInactive(t *testing.T) {
	playAll(t, []scenario{
		{"stopped before the start, then started", nil, func(s *scene) {
			s.everyMember(s.Stop)
			s.Run(3 * minute)
			const facts = `3\d,\d+ records wait in orders/0-3, the oldest for 3m, and nobody is consuming`
			if s.NoOffsetsTopic {
				s.reaches(atOnce, `^warning: stopped \(warning\): `+facts+`.* not known whether this is an outage`)
				s.stays(minute, `^warning: stopped`)
			} else {
				s.reaches(atOnce, `^critical: stopped \(critical\): `+facts)
				s.stays(minute, `^critical: stopped`)
			}
			s.everyMember(s.Start)
			s.reaches(30*time.Second, `^ok: catching-up \(info\): .*shrinks by [678]\d\d/s.*catches up in about \d+s`)
			s.stays(5*minute, calm)
			s.stays(minute, ok)
		}},
		{"a restart is no stop", nil, func(s *scene) {
			s.stays(minute, calm)
			s.everyMember(s.Stop)
			s.stays(20*time.Second, calm)
			s.everyMember(s.Start)
			s.stays(5*minute, calm)
		}},
		{"no members and nothing to read", nil, func(s *scene) {
			s.Traffic = steady(0)
			s.Run(minute)
			s.everyMember(s.Stop)
			s.Run(minute)
			s.stays(30*minute, ok)
		}},
		{"no members and no offsets may be a missing right", func(app *simulation.App) { app.Members = 0 }, func(s *scene) {
			s.stays(minute, `^unknown: +It has no members, and no offsets on any topic that this user may describe`)
		}},
		{"commits without members are healthy while they advance", standalone, func(s *scene) {
			s.reaches(atOnce, ok)
			s.stays(10*minute, ok)
			s.everyMember(s.Kill)
			s.reaches(90*time.Second, `^critical: stopped.*no members, and its last commit was \w+ ago`)
		}},
		{"a leftover, unless it must run", func(app *simulation.App) { app.Partitions = 1 }, func(s *scene) {
			s.everyMember(s.Stop)
			s.Run(minute)
			s.Traffic = steady(0)
			s.Run(25 * time.Hour)
			s.stays(minute, calm)
			s.stays(minute, `^ok: inactive \(info\): No members and no sign of life for 25h`)
			s.policy, s.memory = diagnose.Policy{{Pattern: "*", MustRun: true}}, nil
			s.reaches(0, `^critical: stopped`)
		}},
		{"caught up on a topic that has been quiet for a day, then a burst", func(app *simulation.App) { app.Partitions, app.Members = 1, 1 }, func(s *scene) {
			s.Traffic = steady(0)
			s.Run(25 * time.Hour)
			s.stays(20*minute, ok)
			s.Write(0, 2000)
			s.stays(minute, calm)
		}},
	})
}

func TestFallingBehindAndSkew(t *testing.T) {
	slow := func(app *simulation.App) {
		app.Capacity, app.Batch, app.Fetch, app.CommitEvery = 60, 20, 20, time.Second
	}
	playAll(t, []scenario{
		{"behind since before the start", slow, func(s *scene) {
			s.reaches(atOnce, `^warning: falling-behind \(warning\): .*a shortfall of [78]\d/s. More members could help: about 2 more`)
			s.stays(30*minute, `^warning: falling-behind`)
			s.Capacity = 300
			s.reaches(minute, `^ok: catching-up`)
			s.stays(15*minute, calm)
		}},
		{"through the saw-tooth of rare commits", func(app *simulation.App) { app.CommitEvery, app.Batch = minute, 50 }, func(s *scene) {
			s.stays(5*minute, calm)
			s.Capacity = 70
			s.reaches(8*minute, `^warning: falling-behind.*has risen from`)
			s.stays(20*minute, `^warning: falling-behind`)
		}},
		{"a member for each partition already", func(app *simulation.App) { slow(app); app.Members, app.Capacity = 4, 30 }, func(s *scene) {
			s.reaches(atOnce, `falling-behind.*More members cannot help`)
		}},
		{"a burst is no trend", nil, func(s *scene) {
			s.stays(minute, calm)
			s.Traffic = steady(3000)
			s.stays(minute, calm)
			s.Traffic = steady(200)
			s.stays(10*minute, calm)
		}},
		{"a hot partition", func(app *simulation.App) { slow(app); app.Members, app.Capacity = 4, 200 }, func(s *scene) {
			s.SetShare(2, 8)
			s.Run(5 * minute)
			s.reaches(atOnce, `^warning: skew \(warning\): orders/2 is a hot partition: it takes \d+/s, 7\d% of the topic`)
			s.stays(10*minute, `^warning: skew`)
		}},
		{"a slow member", func(app *simulation.App) { slow(app); app.Capacity = 400 }, func(s *scene) {
			s.SetPace(1, 0.1)
			s.Run(5 * minute)
			s.reaches(atOnce, `^warning: skew \(warning\): api-1 \(10.0.4.2\) is a slow member: it consumes [34]\d/s and falls behind on orders/1,3`)
			s.stays(10*minute, `^warning: skew`)
		}},
	})
}

func TestAssignments(t *testing.T) {
	cooperative := func(app *simulation.App) { app.Cooperative = true }
	playAll(t, []scenario{
		{"more members than partitions", func(app *simulation.App) { app.Members = 5 }, func(s *scene) {
			s.reaches(atOnce, `^ok: idle-members \(info\): api-4 \(10.0.4.5\) has no partition: the group has 5 members for 4 partitions`)
		}},
		{"a partition that nobody has noticed for long", nil, func(s *scene) {
			s.AddPartitions(1)
			s.reaches(atOnce, `^warning: unassigned \(warning\): No member owns orders/4`)
		}},
		{"a first look between the rounds of a cooperative rebalance", cooperative, func(s *scene) {
			s.Revoke()
			s.stays(8*time.Second, calm)
			if !s.NoOffsetsTopic {
				s.lacks(minute, diagnose.Unassigned)
			}
			s.reaches(5*minute, `unassigned \(warning\): No member owns orders/0`)
		}},
		{"a second round that is slow to come", cooperative, func(s *scene) {
			s.stays(minute, calm)
			s.Revoke()
			s.lacks(4*minute, diagnose.Unassigned)
			s.reaches(2*minute, `unassigned \(warning\): No member owns orders/0`)
		}},
		{"a cooperative group's partition that nobody has noticed", cooperative, func(s *scene) {
			s.AddPartitions(1)
			s.reaches(atOnce, `^warning: unassigned \(warning\): No member owns orders/4`)
		}},
		{"a topic that the group gave up does not count, even with records lost", nil, func(s *scene) {
			s.policy = diagnose.Policy{{Pattern: "*", MaxLag: model.Some[int64](5000), MaxAge: model.Some(minute)}}
			s.amend = func(g *model.Group) {
				end := model.OffsetOf(int64(s.Now.Seconds()) * 100)
				g.Rows = append(g.Rows, model.Row{
					TopicPartition: model.TopicPartition{Topic: "refunds"}, Unsubscribed: true, Committed: model.OffsetOf(100),
					Log: model.Log{Start: model.OffsetOf(500), Stable: end, End: end}, Head: model.Head{Time: model.TimestampOf(g.ReadAt.Add(-time.Hour))},
				})
			}
			s.reaches(atOnce, ok)
			s.stays(20*minute, ok)
		}},
		{"members get time to notice a new partition", nil, func(s *scene) {
			s.stays(minute, calm)
			s.AddPartitions(1)
			s.stays(5*minute, `^ok: unassigned \(info\)`)
			s.RefreshMetadata()
			s.stays(minute, calm)
			s.stays(minute, ok)
		}},
	})
}

func TestTheLog(t *testing.T) {
	playAll(t, []scenario{
		{"retention by time", func(app *simulation.App) { app.Retention.Time = 2 * time.Hour }, func(s *scene) {
			s.everyMember(s.Stop)
			s.Run(90 * minute)
			s.reaches(atOnce, `retention-risk \(critical\): Kafka may start to delete unread records of orders/\d in about 29m.*Raise retention.ms`)
		}},
		{"retention by size", func(app *simulation.App) { app.Retention.Bytes = 90e6 }, func(s *scene) {
			s.everyMember(s.Stop)
			s.Run(10 * minute)
			s.reaches(atOnce, `retention-risk \(critical\): .* in about (18|19|20)m: they take about 30.\dMB.*Raise retention.bytes`)
		}},
		{"a short retention is no risk to a group that keeps up", func(app *simulation.App) { app.Retention.Time = 5 * minute }, func(s *scene) {
			s.stays(10*minute, calm)
		}},
		{"records deleted unread", nil, func(s *scene) {
			s.everyMember(s.Stop)
			s.Run(minute)
			s.DeleteRecords(1, 400)
			s.reaches(0, `^critical: data-lost \(critical\): 400 records of orders/1 were deleted unread.* ResetOffsets resets`)
		}},
		{"a commit beyond the end", nil, func(s *scene) {
			s.Reset(2, 8000)
			s.reaches(0, `^critical: past-end \(critical\): The commit of orders/2, [\d,]+, is beyond the end`)
		}},
		{"records have not waited while their transaction was open", func(app *simulation.App) { app.Transaction = 2 * minute }, func(s *scene) {
			for range 120 {
				s.memory = nil // a first look
				s.stays(refresh, calm)
			}
		}},
		{"an open transaction is no stall", nil, func(s *scene) {
			s.HangTransaction()
			s.Run(minute)
			s.stays(8*minute, `^ok: open-transaction \(info\): .*rests at the last stable offset.*open for \w+, probably`)
			s.reaches(2*minute, `^warning: open-transaction`)
			s.stays(20*minute, `^warning: open-transaction.*abort end the transaction.$`)
		}},
	})
}

func TestLimits(t *testing.T) {
	playAll(t, []scenario{
		{"a lag that saws through its limit does not flicker", nil, func(s *scene) {
			s.policy = diagnose.Policy{{Pattern: "bill*", MaxLag: model.Some[int64](700)}}
			s.reaches(atOnce, `^critical: threshold \(critical\): The lag is [\d,]+, over the limit of 700`)
			s.stays(5*minute, `^critical: threshold`)
			s.Traffic = steady(10)
			s.reaches(30*time.Second, ok)
		}},
		{"an age", func(app *simulation.App) { app.CommitEvery = 5 * minute }, func(s *scene) {
			s.policy = diagnose.Policy{{Pattern: "*", MaxAge: model.Some(150 * time.Second)}}
			s.reaches(3*minute, `threshold \(critical\): The oldest unread record has waited 2m3\ds, over the limit of 2m30s`)
		}},
		{"a limit holds for a leftover", func(app *simulation.App) { app.Partitions = 1 }, func(s *scene) {
			s.Traffic = steady(0)
			s.Run(minute)
			s.everyMember(s.Stop)
			s.Write(0, 114)
			s.Run(25 * time.Hour)
			s.policy = diagnose.Policy{{Pattern: "billing", MaxLag: model.Some[int64](50)}}
			s.stays(minute, `^critical: threshold \(critical\): The lag is 114, over the limit of 50`)
		}},
		{"a limit holds for a muted group", nil, func(s *scene) {
			s.policy = diagnose.Policy{{Pattern: "billing", Mute: model.Some(true), MaxAge: model.Some(minute)}}
			s.Block(0)
			s.reaches(2*minute, `^critical: threshold \(critical\).* stalled \(info\)`)
		}},
		{"a muted group only informs", nil, func(s *scene) {
			s.policy = diagnose.Policy{{Pattern: "billing", Mute: model.Some(true)}}
			s.Block(0)
			s.reaches(minute, `^ok: stalled \(info\)`)
		}},
	})
}

func TestTheObserversOwnTroubles(t *testing.T) {
	mishap := func(happen func(*scene)) func(*scene) {
		return func(s *scene) {
			s.stays(5*minute, calm)
			happen(s)
			s.stays(10*minute, calm)
			s.stays(minute, ok)
		}
	}
	playAll(t, []scenario{
		{"an hour asleep", nil, mishap(func(s *scene) { s.Run(time.Hour) })},
		{"a clock set forward", nil, mishap(func(s *scene) { s.ClockError = time.Hour })},
		{"a clock set back", nil, mishap(func(s *scene) { s.ClockError = -time.Hour })},
		{"a clock set forward by days, with no members", standalone, mishap(func(s *scene) { s.ClockError = 72 * time.Hour })},
		{"a clock that was wrong from the start", nil, func(s *scene) {
			s.ClockError = time.Hour
			s.stays(10*minute, calm)
		}},
		{"a silent coordinator", nil, mishap(func(s *scene) {
			s.NoCoordinator = true
			s.stays(5*minute, `^unknown: +Its coordinator has not answered for`)
			s.NoCoordinator = false
		})},
		{"a commit that is seen late says nothing of the rhythm", func(app *simulation.App) { app.CommitEvery = 5 * minute }, func(s *scene) {
			s.stays(minute, calm)
			s.NoLeader = true
			s.stays(8*minute+50*time.Second, calm)
			s.NoLeader = false
			s.stays(20*minute, calm)
		}},
		{"a silent leader neither makes nor clears a finding", nil, func(s *scene) {
			s.stays(minute, calm)
			s.NoLeader = true
			s.stays(5*minute, `^unknown: +The lag of orders/0-3 is unknown: the leader does not answer`)
			s.NoLeader = false
			s.Block(0)
			s.reaches(minute, `^critical: stalled`)
			s.NoLeader = true
			s.stays(5*minute, `^critical: stalled`)
		}},
	})
}
