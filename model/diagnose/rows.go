package diagnose

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"lagtop/model"
	"lagtop/model/format"
	"lagtop/model/history"
)

// row is all the evidence about one partition.
type row struct {
	*model.Row
	*history.Progress
	*history.Figures
	// Age is the figures', which may be an estimate where the row has none.
	Age *model.Age
}

// rows are some of a group's partitions, in order.
type rows []row

// rows returns the partitions that accept takes, among those that were read afresh and that the group still subscribes to.
func (e *Evidence) rows(accept func(row) bool) rows {
	var accepted rows
	for i := range e.Group.Rows {
		r := row{&e.Group.Rows[i], &e.Watch.Rows[i], &e.Trend.Rows[i], &e.Trend.Rows[i].Age}
		if r.Fresh && !r.Unsubscribed && accept(r) {
			if accepted == nil {
				accepted = make(rows, 0, len(e.Group.Rows)-i)
			}
			accepted = append(accepted, r)
		}
	}
	return accepted
}

// deserted reports whether the group is known to have no members.
func (e *Evidence) deserted() bool { return e.Group.MembersKnown() && len(e.Group.Members) == 0 }

func (rs rows) lag() (lag int64) {
	for _, r := range rs {
		lag += r.Lag().Value
	}
	return lag
}

// rates adds up what is known of the offsets that come in and go out in a second.
func (rs rows) rates() (in, out float64) {
	for _, r := range rs {
		in, out = in+r.In.Value, out+r.Out.Value
	}
	return in, out
}

func (rs rows) longestWait() row {
	return slices.MaxFunc(rs, func(a, b row) int { return cmp.Compare(a.Waited, b.Waited) })
}

// owners lists the ids of the members that own the rows, sorted.
func (rs rows) owners() []string {
	var ids []string
	for _, r := range rs {
		if r.Owner != "" {
			ids = append(ids, r.Owner)
		}
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

func (rs rows) partitions() []model.TopicPartition {
	partitions := make([]model.TopicPartition, len(rs))
	for i, r := range rs {
		partitions[i] = r.TopicPartition
	}
	return partitions
}

// headedBy lists the partitions with the worst one first.
func (rs rows) headedBy(worst row) []model.TopicPartition {
	partitions := rs.partitions()
	at := slices.Index(partitions, worst.TopicPartition)
	copy(partitions[1:at+1], partitions[:at])
	partitions[0] = worst.TopicPartition
	return partitions
}

// name writes sorted partitions for a sentence: "orders/0-2", or "37 partitions of orders and refunds".
func name(partitions []model.TopicPartition) string {
	const longest = 60
	if len(partitions) == 1 {
		return partitions[0].String()
	}
	if text := model.FormatPartitions(partitions); len(text) <= longest {
		return text
	}
	var topics []string
	for _, p := range partitions {
		topics = append(topics, p.Topic)
	}
	return format.Count(len(partitions), "partition") + " of " + format.List(slices.Compact(topics), 2)
}

func (rs rows) name() string { return name(rs.partitions()) }

// memberLabel gives "api-7 (10.0.4.2)".
func (e *Evidence) memberLabel(id string) string {
	m := e.Group.Member(id)
	if m == nil {
		return id
	}
	return fmt.Sprintf("%s (%s)", m.Name(), m.Host)
}

func (e *Evidence) memberLabels(ids []string) string {
	labels := make([]string, len(ids))
	for i, id := range ids {
		labels[i] = e.memberLabel(id)
	}
	return format.List(labels, 2)
}

// recordsWait gives "12,400 records wait".
func recordsWait(n int64) string {
	return format.Count(n, "record") + format.Agree(n, " waits", " wait")
}

// perSecond gives "1.1k/s".
func perSecond(rate float64) string { return format.Compact(rate) + "/s" }

// about gives a length of time that is only a forecast.
func about(d time.Duration) string { return "about " + format.Duration(max(d, time.Second)) }
