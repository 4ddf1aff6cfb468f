// Package offsets has the dialogs that change groups' offsets: reset, skip, undo and delete.
//
// Each key only builds a request. From there all go the same way: the preview,
// a confirmation, the wait for the group to stop, each partition's answer, and
// a line above the footer on how the group does afterwards.
package offsets

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"lagtop/internal/monitor"
	"lagtop/internal/repair/confirmed"
	"lagtop/model"
	"lagtop/model/plan"
	"lagtop/tui/part"
)

// Repairer does the work. Its methods may wait.
type Repairer interface {
	Preview(context.Context, ...plan.Request) (plan.Plans, error)
	Apply(ctx context.Context, plans plan.Plans, wait time.Duration, progress func(string)) (plan.Outcomes, error)
}

// Changes holds the changes that are under way on one cluster, and those just made.
type Changes struct {
	scope    context.Context
	repairer Repairer
	replayer Replayer
	writes   *confirmed.Writes
	// keepDir is where copies of skipped records go, unless the user says otherwise.
	keepDir string

	// offers are by group.
	offers map[string]*sendBack

	jobs []*job // at most one a group
	// previous is the state before the latest. committing has, for groups
	// without members, the last two times that their commits were seen to move.
	previous   *model.Snapshot
	committing map[string][]time.Time
}

// New returns an empty set of changes. Ending scope drops those that are not yet sent.
func New(scope context.Context, repairer Repairer, replayer Replayer, writes *confirmed.Writes, keepDir string) *Changes {
	return &Changes{
		scope: scope, repairer: repairer, replayer: replayer, writes: writes, keepDir: keepDir,
		offers: map[string]*sendBack{}, committing: map[string][]time.Time{},
	}
}

// Skip moves a group past a record. seen counts the offsets of a range that were on screen, and may wait.
func (cs *Changes) Skip(host part.Host, group string, record *model.Record, seen func(from, to int64) int64) {
	d := &draft{changes: cs, host: host, groups: []string{group}, request: plan.SkipRecord(group, record.TopicPartition, record.Offset), seen: seen}
	d.request.Keep.File = d.defaultFile()
	d.preview()
}

// Undo takes back a group's latest change.
func (cs *Changes) Undo(host part.Host, group string) {
	cs.undo(host, []string{group}, 0)
}

// undo takes back a numbered change, or with zero the latest.
func (cs *Changes) undo(host part.Host, groups []string, change int) {
	(&draft{changes: cs, host: host, groups: groups, request: plan.Request{Mode: plan.Undo, Number: int64(change)}}).preview()
}

func (d *draft) defaultFile() string {
	name := d.host.Now().Format("20060102-150405")
	if r := &d.request; r.Mode == plan.Skip {
		const maxTopicLength = 100 // well inside any file system's limit on a name
		name += fmt.Sprintf("-%.*s-%d-%d", maxTopicLength, r.Topics[0].Topic, r.Topics[0].Partitions[0], r.Number)
	}
	return filepath.Join(d.changes.keepDir, name+".jsonl")
}

// Pending returns a function that brings back a change that is still under way for any of the groups, or nil.
func (cs *Changes) Pending(groups ...string) (show func()) {
	for _, j := range cs.jobs {
		if !j.ended && j.concerns(groups) {
			return j.showProgress
		}
	}
	return nil
}

// Observe follows the groups that were changed, and notices commits that come from outside a group.
func (cs *Changes) Observe(host part.Host, state *monitor.State) {
	now := state.Snapshot
	if now == nil || now == cs.previous {
		return
	}
	for _, j := range cs.jobs {
		if g := now.Group(j.plans[0].Group); g != nil {
			j.observe(g, now.Time)
		}
	}
	cs.jobs = slices.DeleteFunc(cs.jobs, func(j *job) bool { return j.ended && host.Now().Sub(j.endedAt) > followFor })

	committing, previous := map[string][]time.Time{}, cmp.Or(cs.previous, &model.Snapshot{}).WalkGroups()
	for i := range now.Groups {
		g := &now.Groups[i]
		if len(g.Members) > 0 {
			continue
		}
		seen := cs.committing[g.Name]
		if before := previous.To(g.Name); before != nil && before.State == model.StateEmpty && commitsMoved(before, g) {
			seen = append(slices.Clone(seen[max(0, len(seen)-1):]), now.Time)
		}
		if seen != nil {
			committing[g.Name] = seen
		}
	}
	cs.previous, cs.committing = now, committing
}

func commitsMoved(before, now *model.Group) bool {
	if now.State != model.StateEmpty || len(before.Rows) != len(now.Rows) || model.Same(before.Rows, now.Rows) {
		return false
	}
	for i := range now.Rows {
		if now.Rows[i].Committed != before.Rows[i].Committed {
			return true
		}
	}
	return false
}
