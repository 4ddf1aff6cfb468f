// Package offsets has the dialogs that change a group's offsets: reset, skip, undo and delete.
//
// Each key only builds a request. From there all go the same way: the preview,
// a confirmation, the wait for the group to stop, each partition's answer, and
// a line above the footer on how the group fares afterwards.
package offsets

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"lagtop/internal/monitor"
	"lagtop/internal/repair/confirmed"
	"lagtop/model"
	"lagtop/model/plan"
	"lagtop/theme"
	"lagtop/tui/part"
	"lagtop/tui/widget/layout"
)

// Repairer does the work. Its methods may wait.
type Repairer interface {
	Preview(context.Context, plan.Request) (*plan.Plan, error)
	Apply(ctx context.Context, p *plan.Plan, wait time.Duration, progress func(string)) (*plan.Outcome, error)
}

// Desk holds the changes that are under way on one cluster, and those just made.
type Desk struct {
	scope    context.Context
	repairer Repairer
	// keepDir is where copies of skipped records go, unless the user says otherwise.
	keepDir string

	jobs []*job // at most one a group
	// previous is the state before the latest. committing has, for groups
	// without members, the last two times that their commits were seen to move.
	previous   *model.Snapshot
	committing map[string][]time.Time
}

// New returns a desk whose work ends with scope.
func New(scope context.Context, repairer Repairer, keepDir string) *Desk {
	return &Desk{scope: scope, repairer: repairer, keepDir: keepDir, committing: map[string][]time.Time{}}
}

// Skip moves a group past a record. seen counts the offsets of a range that were on screen, and may wait.
func (d *Desk) Skip(host part.Host, group string, record *model.Record, seen func(from, to int64) int64) {
	c := &change{desk: d, host: host, request: plan.SkipRecord(group, record.TopicPartition, record.Offset), seen: seen}
	c.request.Keep.File = c.defaultFile()
	c.preview()
}

// Undo takes back a group's latest change.
func (d *Desk) Undo(host part.Host, group string) {
	(&change{desk: d, host: host, request: plan.Request{Group: group, Mode: plan.Undo}}).preview()
}

func (c *change) defaultFile() string {
	name := c.host.Now().Format("20060102-150405")
	if r := &c.request; r.Mode == plan.Skip {
		const longestTopic = 100 // well inside any file system's limit on a name
		name += fmt.Sprintf("-%.*s-%d-%d", longestTopic, r.Topics[0].Topic, r.Topics[0].Partitions[0], r.Number)
	}
	return filepath.Join(c.desk.keepDir, name+".jsonl")
}

// Pending returns a function that brings back a group's change that is still under way, or nil.
func (d *Desk) Pending(group string) (show func()) {
	for _, j := range d.jobs {
		if j.plan.Group == group && !j.ended {
			return j.show
		}
	}
	return nil
}

// Observe follows the groups that were changed, and notices commits that come from outside a group.
func (d *Desk) Observe(host part.Host, state *monitor.State) {
	now := state.Snapshot
	if now == nil || now == d.previous {
		return
	}
	for _, j := range d.jobs {
		if g := now.Group(j.plan.Group); g != nil {
			j.observe(g, now.Time)
		}
	}
	d.jobs = slices.DeleteFunc(d.jobs, func(j *job) bool { return j.ended && host.Now().Sub(j.endedAt) > followFor })

	committing := map[string][]time.Time{}
	for i := range now.Groups {
		g := &now.Groups[i]
		if len(g.Members) > 0 || d.previous == nil {
			continue
		}
		seen := d.committing[g.Name]
		if before := d.previous.Group(g.Name); before != nil && before.State == model.StateEmpty && commitsMoved(before, g) {
			seen = append(slices.Clone(seen[max(0, len(seen)-1):]), now.Time)
		}
		if seen != nil {
			committing[g.Name] = seen
		}
	}
	d.previous, d.committing = now, committing
}

func commitsMoved(before, now *model.Group) bool {
	if now.State != model.StateEmpty || len(before.Rows) != len(now.Rows) {
		return false
	}
	for i := range now.Rows {
		if now.Rows[i].Committed != before.Rows[i].Committed {
			return true
		}
	}
	return false
}

// Banner has a line for each change that waits, or that has news.
func (d *Desk) Banner(host part.Host, width int) (lines []string) {
	const most = 3
	t := host.Theme()
	for _, j := range slices.Backward(d.jobs) {
		if role, text := j.news(); text != "" && len(lines) < most {
			name := layout.CutMiddle(t, t.Text(j.plan.Group), width/4)
			lead := " " + mark(t, role) + " " + t.Paint(theme.Strong, name) + "  "
			room := width - layout.Width(lead)
			lines = append(lines, layout.Hang(lead, layout.Clip(t, layout.Prose(t, role, text, room), room, 2))...)
		}
	}
	return lines
}

// OutcomeBanner has the outcomes of confirmed writes that no dialog or pane has shown.
func OutcomeBanner(host part.Host, writes *confirmed.Writes, width int) (lines []string) {
	const maxReports, maxLines = 2, 3
	t := host.Theme()
	for _, report := range writes.Banner(host.Now(), maxReports, false) {
		role := theme.Good
		if report.Failed {
			role = theme.Critical
		}
		text := layout.Paragraph(t, role, report.Title+": "+report.Summary, width-3)
		lines = append(lines, layout.Hang(" "+mark(t, role)+" ", layout.Clip(t, text, width-3, maxLines))...)
	}
	return lines
}

func mark(t *theme.Theme, role theme.Role) string {
	switch role {
	case theme.Good:
		return t.Paint(role, t.OK)
	case theme.Warning:
		return t.Paint(role, t.Warn)
	case theme.Critical:
		return t.Paint(role, t.Fail)
	}
	return t.Paint(role, t.Pending)
}
