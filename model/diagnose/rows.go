package diagnose

import (
	"cmp"
	"slices"

	"lagtop/model"
	"lagtop/model/history"
)

// row is all that is known about one partition. It is valid only while the rules run.
type row struct {
	*model.Row
	*history.Progress
	// Age is that of the progress, which may be an estimate where the row has none.
	Age   *model.Age
	group *Group
}

func (r row) lag() int64 { return r.Lag().Value }

// isLikelyMarker reports whether the lag is one offset that could not be read. That is most often a transaction's marker.
func (r row) isLikelyMarker() bool { return r.lag() == 1 && r.MayBeMarkers }

// rows are some of a group's partitions, in order.
type rows []row

// Scratch is memory that the rules use for one group after another. The zero Scratch is ready.
type Scratch struct {
	rows     rows
	findings []Finding
	// lists has the last list of partitions that began with each topic. Most groups of a topic lag on the same ones.
	lists map[string]partitions
}

// take returns an empty list with room for n rows.
func (s *Scratch) take(n int) rows {
	if cap(s.rows)-len(s.rows) < n {
		s.rows = make(rows, 0, cap(s.rows)+n)
	}
	from := len(s.rows)
	s.rows = s.rows[:from+n]
	return s.rows[from : from : from+n]
}

// rows returns the partitions that accept takes, among those that were read afresh and that the group still subscribes to.
func (g *Group) rows(accept func(row) bool) rows {
	var accepted rows
	all := g.Group.Rows
	for i := range all {
		progress := &g.Observation.Rows[i]
		r := row{&all[i], progress, &progress.Age, g}
		if r.Fresh && !r.Unsubscribed && accept(r) {
			if accepted == nil {
				accepted = g.Scratch.take(len(all) - i)
			}
			accepted = append(accepted, r)
		}
	}
	return accepted
}

func (rs rows) lag() (lag int64) {
	for _, r := range rs {
		lag += r.lag()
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

// gain is by how many offsets a second the backlogs shrink.
func (rs rows) gain() (gain float64) {
	for _, r := range rs {
		gain += r.Gain.Value
	}
	return gain
}

func (rs rows) count(accept func(row) bool) (n int) {
	for _, r := range rs {
		if accept(r) {
			n++
		}
	}
	return n
}

// most is the first of the rows that have the highest value.
func most[V cmp.Ordered](rs rows, value func(row) V) row {
	return slices.MaxFunc(rs, func(a, b row) int { return cmp.Compare(value(a), value(b)) })
}

func (rs rows) longestWait() row {
	return slices.MaxFunc(rs, func(a, b row) int { return cmp.Compare(a.Waited, b.Waited) })
}

// owners lists the ids of the members that own the rows, sorted.
func (rs rows) owners() []string {
	var ids []string
	for _, r := range rs {
		if isRepeat := len(ids) > 0 && ids[len(ids)-1] == r.Owner; r.Owner != "" && !isRepeat {
			ids = append(ids, r.Owner)
		}
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

func (rs rows) are(names partitions) bool {
	return slices.EqualFunc(rs, names, func(r row, p model.TopicPartition) bool { return r.TopicPartition == p })
}

// partitions returns a list that is there already, if it can.
func (rs rows) partitions() partitions {
	if len(rs) == 0 {
		return partitions{}
	}
	g, topic := rs[0].group, rs[0].Topic
	for i := range g.earlier {
		if names := g.earlier[i].Partitions; rs.are(names) {
			return names
		}
	}
	scratch := &g.Scratch
	names := scratch.lists[topic]
	if rs.are(names) {
		return names
	}
	names = make(partitions, len(rs))
	for i, r := range rs {
		names[i] = r.TopicPartition
	}
	if scratch.lists == nil {
		scratch.lists = map[string]partitions{}
	}
	scratch.lists[topic] = names
	return names
}

func (rs rows) backlog() backlog {
	return backlog{rs.partitions(), records(rs.lag()), rs.anyCompacted()}
}

func (rs rows) anyCompacted() bool {
	for i, r := range rs {
		if isNewTopic := i == 0 || r.Topic != rs[i-1].Topic; isNewTopic && r.group.isCompacted(r.Topic) {
			return true
		}
	}
	return false
}

func (rs rows) withWorst(worst row) Scope { return rs.partitions().withWorst(worst.TopicPartition) }
