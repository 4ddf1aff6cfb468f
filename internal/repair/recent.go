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

// observeActivity gives each plan its first look at whether anything consumes as its group.
func (p *preview) observeActivity(ctx context.Context) {
	// The drafts' entries are from before the views, and lack a change that was made in between.
	var entries []journal.Entry
	if changes, err := p.Journal(ctx); err == nil {
		entries, _, _ = changes.Entries() // without them, nothing is known to be ours
	}
	byGroup := entriesByGroup(entries)
	var stopped []*draft
	for _, d := range p.drafts {
		if d.committedByLagtop(byGroup[d.Group]) {
			d.plan.SeenCommitting = nil
		} else if len(d.view.group.Members) == 0 && len(d.view.commits) > 0 {
			stopped = append(stopped, d)
		}
	}
	log := p.readRecentCommits(ctx, stopped)
	for _, d := range stopped {
		d.plan.Activity.LastCommit = d.lastCommit(log.Group(d.Group))
	}
	for _, d := range p.drafts {
		d.plan.Activity.Observe(&d.plan.Request, d.view.group, d.view.commits, d.view.at)
	}
}

// committedByLagtop reports whether the group stands where lagtop's latest change
// left it, so that a recent commit is no sign of a running consumer.
func (d *draft) committedByLagtop(entries []journal.Entry) bool {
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
func (d *draft) lastCommit(logged *model.GroupCommits) time.Time {
	view := d.view
	times := slices.Concat([]time.Time{{}}, d.SeenCommitting, commitsWithoutMember(logged))
	switch latest := slices.MaxFunc(times, time.Time.Compare); {
	case view.at.Sub(latest) >= plan.Recent:
		return time.Time{}
	case latest.After(view.at): // the broker's clock is ahead, or the commit came after the look
		return view.at
	default:
		return latest
	}
}

// readRecentCommits has as much of the offsets topic as can be read in time.
func (p *preview) readRecentCommits(ctx context.Context, drafts []*draft) *model.OffsetLog {
	if len(drafts) == 0 {
		return &model.OffsetLog{}
	}
	ctx, cancel := context.WithTimeout(ctx, optionalReadTimeout)
	defer cancel()
	metadata, err := p.admin.Metadata(ctx, model.OffsetsTopic)
	if err != nil {
		return &model.OffsetLog{}
	}
	var groups []string
	for _, d := range drafts {
		groups = append(groups, d.Group)
	}
	return offsetlog.RecentCommits(ctx, p.cluster, &model.Snapshot{Time: drafts[0].view.at, Topics: metadata.Topics}, groups, plan.Recent)
}

// commitsWithoutMember has the times of a group's logged commits that were no member's.
func commitsWithoutMember(logged *model.GroupCommits) (times []time.Time) {
	if logged == nil {
		return nil
	}
	for _, trail := range logged.Trails {
		// What was committed before the last member left was that member's.
		if trail.At > logged.EmptySince {
			times = append(times, trail.At.Time())
		}
	}
	return times
}
