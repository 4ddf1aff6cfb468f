package repair

import (
	"context"
	"slices"
	"time"

	"lagtop/internal/repair/journal"
	"lagtop/kafka/offsetlog"
	"lagtop/model/plan"
)

// committedByUs reports whether the group stands where lagtop's latest change
// left it, so that a recent commit is no sign of a running consumer.
func (r *Repairer) committedByUs(s *sight) bool {
	entries, _, _ := journal.New(r.options.StateDir, s.snapshot.ClusterID).Entries() // without a journal, nothing is known to be ours
	for _, entry := range slices.Backward(entries) {
		if entry.Group == s.group.Name && !entry.Refused() {
			return s.at.Sub(entry.Time) < plan.Recent &&
				!slices.ContainsFunc(entry.Changes, func(c journal.Change) bool { return c.Stored != s.commits.At(c.TopicPartition) })
		}
	}
	return false
}

// lastCommit is the time of the latest commit to a group without members, or zero if none is known to be recent.
func (r *Repairer) lastCommit(ctx context.Context, s *sight, seen []time.Time) time.Time {
	if len(s.group.Members) > 0 || len(s.commits) == 0 {
		return time.Time{}
	}
	ctx, cancel := context.WithTimeout(ctx, illustrating)
	defer cancel()
	times := append([]time.Time{{}}, seen...)
	if logged := offsetlog.RecentCommits(ctx, r.cluster, s.snapshot, s.group.Name, plan.Recent); logged != nil {
		for _, trail := range logged.Trails {
			// What was committed before the last member left was that member's.
			if trail.At.After(logged.EmptySince.Value) {
				times = append(times, trail.At)
			}
		}
	}
	switch latest := slices.MaxFunc(times, time.Time.Compare); {
	case s.at.Sub(latest) >= plan.Recent:
		return time.Time{}
	case latest.After(s.at): // the broker's clock is ahead, or the commit came after the look
		return s.at
	default:
		return latest
	}
}
