package exporter

import (
	"iter"
	"strings"
	"time"

	"lagtop/internal/monitor"
	"lagtop/internal/terminal/printable"
	"lagtop/model"
)

// view is all that is served of one cluster. It is not changed once stored.
type view struct {
	*monitor.State
	cluster string
	started time.Time
	alarms  Alarms
	// rebalances counts those since the start, for the groups that have had any.
	rebalances map[string]int
	// keeper is nil unless the cluster is recorded.
	keeper *keeper
	// current is [monitor.State.Current]. It is worked out for the first scrape, as most states get none.
	current func() []*monitor.Group
}

// isUp reports whether the latest refresh was answered. Otherwise nothing is known of the cluster as it is now.
func (v *view) isUp() bool { return v.Snapshot != nil && v.Err == nil }

// isStarting reports whether the first refresh is still under way.
func (v *view) isStarting() bool { return v.Snapshot == nil && v.Err == nil }

// maxStale is how long figures are served after they were read. A slow broker then leaves no gap, and a dead one no flat line.
const maxStale = time.Minute

func (v *view) isCurrent(readAt time.Time) bool { return v.Snapshot.Time.Sub(readAt) <= maxStale }

func (v *view) rowIsCurrent(r *model.Row) bool { return !r.Stale || v.isCurrent(r.ReadAt.Time()) }

// groups yields each group that may exist, with its label.
func (v *view) groups() iter.Seq2[*monitor.Group, string] {
	return func(yield func(*monitor.Group, string) bool) {
		if !v.isUp() {
			return
		}
		for _, g := range v.current() {
			if !yield(g, v.groupLabel(g.Name)) {
				return
			}
		}
	}
}

// currentGroups yields those that have figures to serve.
func (v *view) currentGroups() iter.Seq2[*monitor.Group, string] {
	return func(yield func(*monitor.Group, string) bool) {
		for g, label := range v.groups() {
			if g.Described() && v.isCurrent(g.ReadAt) && !yield(g, label) {
				return
			}
		}
	}
}

// groupLabel differs for any two groups, as Prometheus would drop the series of one.
func (v *view) groupLabel(name string) string {
	label := labelText(name)
	for label != name && v.Group(label) != nil {
		label += `\`
	}
	return label
}

// labelText escapes what the text format does not: control characters other than a newline, and invalid UTF-8.
func labelText(text string) string {
	if rest := strings.ReplaceAll(text, "\n", ""); printable.Text(rest) == rest {
		return text
	}
	return printable.Text(strings.ReplaceAll(text, `\`, `\\`))
}

// topicRows is the rows that a group has on one topic.
type topicRows struct {
	topic string
	// first is the index of the first among the group's rows.
	first int
	rows  []model.Row
}

func topicsOf(g *monitor.Group) iter.Seq[topicRows] {
	return func(yield func(topicRows) bool) {
		for first, next := 0, 0; first < len(g.Rows); first = next {
			for next < len(g.Rows) && g.Rows[next].Topic == g.Rows[first].Topic {
				next++
			}
			if !yield(topicRows{g.Rows[first].Topic, first, g.Rows[first:next]}) {
				return
			}
		}
	}
}
