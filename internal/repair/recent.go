package repair

import (
	"context"
	"slices"
	"time"

	"lagtop/internal/repair/journal"
	"lagtop/kafka/offsetlog"
	"lagtop/model"
	"lagtop/model/plan"
)

// observeActivity gives the plan its first look at whether anything consumes as the group.
func (d *draft) observeActivity(ctx context.Context, p *plan.Plan) {
	if d.committedByLagtop(ctx) {
		p.SeenCommitting = nil
	} else {
		p.Activity.LastCommit = d.lastCommit(ctx)
	}
	p.Activity.Observe(&p.Request, d.view.group, d.view.commits, d.view.at)
}

// committedByLagtop reports whether the group stands where lagtop's latest change
// left it, so that a recent commit is no sign of a running consumer.
func (d *draft) committedByLagtop(ctx context.Context) bool {
	changes, err := d.Journal(ctx)
	if err != nil {
		return false
	}
	// The draft's entries are from before the view, and lack a change that was made in between.
	entries, _, _ := changes.EntriesOf(d.Group) // without them, nothing is known to be ours
	latest := latestChange(entries)
	if latest == nil || d.view.at.Sub(latest.Time) >= plan.Recent {
		return false
	}
	return !slices.ContainsFunc(latest.Changes, func(c journal.Change) bool {
		commit := d.view.commits.At(c.TopicPartition)
		return c.Left(commit) != commit
	})
}

// lastCommit is the time of the latest commit to a group without members, or zero if none is known to be recent.
func (d *draft) lastCommit(ctx context.Context) time.Time {
	view := d.view
	if len(view.group.Members) > 0 || len(view.commits) == 0 {
		return time.Time{}
	}
	times := slices.Concat([]time.Time{{}}, d.SeenCommitting, d.loggedCommits(ctx))
	switch latest := slices.MaxFunc(times, time.Time.Compare); {
	case view.at.Sub(latest) >= plan.Recent:
		return time.Time{}
	case latest.After(view.at): // the broker's clock is ahead, or the commit came after the look
		return view.at
	default:
		return latest
	}
}

// loggedCommits has the times of recent commits by no member, as far as the offsets topic can be read.
func (d *draft) loggedCommits(ctx context.Context) (times []time.Time) {
	ctx, cancel := context.WithTimeout(ctx, optionalReadTimeout)
	defer cancel()
	metadata, err := d.admin.Metadata(ctx, model.OffsetsTopic)
	if err != nil {
		return nil
	}
	logged := offsetlog.RecentCommits(ctx, d.cluster, &model.Snapshot{Time: d.view.at, Topics: metadata.Topics}, d.Group, plan.Recent)
	if logged == nil {
		return nil
	}
	for _, trail := range logged.Trails {
		// What was committed before the last member left was that member's.
		if trail.At.After(logged.EmptySince.Value) {
			times = append(times, trail.At)
		}
	}
	return times
}
