// Package gate waits until groups have reached a goal, for scripts that must not go on before.
package gate

import (
	"context"
	"errors"
	"slices"
	"time"

	"lagtop/internal/monitor"
	"lagtop/kafka/admin"
	"lagtop/kafka/fetch"
	"lagtop/model"
	"lagtop/model/goal"
)

// Gate is one wait.
type Gate struct {
	Goal   goal.Goal
	Groups []string
	// Limit is how long to wait. With zero there is one look.
	Limit time.Duration
	// Monitor has the groups in its focus. Admin and Records read what its snapshots lack.
	Monitor *monitor.Monitor
	Admin   *admin.Client
	Records *fetch.Reader
	// Progress is told of each look that does not end the wait.
	Progress func(Report)
}

// Report is the latest that is known.
type Report struct {
	// Waiting has the groups that have not reached the goal.
	Waiting []Waiting
	// Err is why the latest refresh failed. Waiting is then from an earlier one, if any.
	Err error
	// Deadline is when the wait ends.
	Deadline time.Time
}

// Waiting is a group that has not reached the goal.
type Waiting struct {
	*monitor.Group
	goal.Status
}

// Reached reports whether all groups were at the goal in one look.
func (r *Report) Reached() bool { return r.Err == nil && len(r.Waiting) == 0 }

var errNoAnswer = errors.New("the cluster has not answered")

// lastLookTime is how long after the limit the last look may end.
const lastLookTime = 2 * time.Second

// Wait returns once the goal is reached or the limit is over. No failure of the cluster ends it; the error is ctx's.
func (g *Gate) Wait(ctx context.Context) (Report, error) {
	report := Report{Err: errNoAnswer, Deadline: time.Now().Add(g.Limit)}
	watching := ctx
	if g.Limit > 0 {
		var cancel context.CancelFunc
		watching, cancel = context.WithDeadline(ctx, report.Deadline.Add(lastLookTime))
		defer cancel()
		defer time.AfterFunc(g.Limit, g.Monitor.Refresh).Stop()
	}
	trackers := map[string]*goal.Tracker{}
	for _, name := range g.Groups {
		trackers[name] = goal.NewTracker(g.Goal)
	}
	for state := range g.Monitor.Watch(watching) {
		report.Err = state.Err
		if state.Err == nil {
			report.Waiting = g.observe(watching, state, trackers)
		} else {
			for _, tracker := range trackers {
				tracker.Missed()
			}
		}
		if report.Reached() || !time.Now().Before(report.Deadline) {
			return report, nil
		}
		g.Progress(report)
	}
	return report, context.Cause(ctx)
}

func (g *Gate) observe(ctx context.Context, state *monitor.State, trackers map[string]*goal.Tracker) (waiting []Waiting) {
	rowless := g.readRowless(ctx, state)
	for _, name := range g.Groups {
		group, tracker := state.Group(name), trackers[name]
		look := &goal.Look{Group: group.Group, Snapshot: state.Snapshot, Rowless: rowless, Ages: make([]model.Age, len(group.Rows))}
		for i := range group.Rows {
			look.Ages[i] = group.Trend.Row(i).Age
		}
		if rebalances := group.History.Rebalances(time.Time{}); len(rebalances) > 0 {
			look.Rebalanced = rebalances[len(rebalances)-1].Time
		}
		if status := tracker.Observe(look); status.Left != "" {
			waiting = append(waiting, Waiting{group, status})
		}
		g.examine(ctx, tracker)
	}
	return waiting
}

// readRowless leaves out the logs that cannot be read, which the goal takes as unknown.
func (g *Gate) readRowless(ctx context.Context, state *monitor.State) map[model.TopicPartition]model.Log {
	var partitions []model.TopicPartition
	for _, group := range state.Groups {
		partitions = append(partitions, goal.Rowless(state.Snapshot, group.Group)...)
	}
	if len(partitions) == 0 || g.Goal.Condition != goal.CaughtUp {
		return nil
	}
	slices.SortFunc(partitions, model.TopicPartition.Compare)
	logs, _ := g.Admin.Logs(ctx, slices.Compact(partitions))
	return logs
}

// examineTime is the longest that one look spends on reading past markers.
const examineTime = 5 * time.Second

// examine reads up to the first record in what is left where the group rests.
func (g *Gate) examine(ctx context.Context, tracker *goal.Tracker) {
	ctx, cancel := context.WithTimeout(ctx, examineTime)
	defer cancel()
	spans := tracker.Unexamined()
	ranges, found := make([]fetch.Range, len(spans)), make([]bool, len(spans))
	for i, span := range spans {
		ranges[i] = fetch.Range{TopicPartition: span.TopicPartition, From: span.From, Until: span.Until, Expected: 1}
	}
	errs := g.Records.Ranges(ctx, ranges, fetch.Limits{ReadCommitted: true}, func(i int, record *model.Record) bool {
		found[i] = !record.Kind.Skipped()
		return !found[i]
	})
	for i, span := range spans {
		if denied := admin.Denied(errs[i]); errs[i] == nil || denied { // brokers log each denial, so it is not asked again
			tracker.Examined(span, found[i] || denied)
		}
	}
}
