// Package goal decides whether a group has reached the state that a script waits for.
//
// A [Tracker] is given one look after another, and says each time what is left. What is unknown is always left.
package goal

import (
	"fmt"
	"slices"
	"time"

	"lagtop/model"
	"lagtop/model/format"
)

// Condition is what is waited for.
type Condition string

// The conditions.
const (
	CaughtUp Condition = "caught-up"
	Stable   Condition = "stable"
	Empty    Condition = "empty"
)

// Conditions lists them all.
func Conditions() []Condition { return []Condition{CaughtUp, Stable, Empty} }

// Goal is a condition with its figures.
type Goal struct {
	Condition
	// Members is the least that the group must have.
	Members int
	// MaxLag and MaxAge, if either is known, are what caught up means.
	MaxLag model.Maybe[int64]
	MaxAge model.Maybe[time.Duration]
}

// Look is one refresh of a group.
type Look struct {
	*model.Group
	Snapshot *model.Snapshot
	// Ages are those of the group's rows.
	Ages []model.Age
	// Rowless has the logs of the [Rowless] partitions, as far as they could be read.
	Rowless map[model.TopicPartition]model.Log
	// Rebalanced is when the latest rebalance ended, which may have been between two looks.
	Rebalanced time.Time
}

// Status is what one look shows.
type Status struct {
	// Left says in a phrase what keeps the group from its goal. It is empty if nothing does.
	Left string
	// Remaining is an estimate of the time to the goal.
	Remaining model.Maybe[time.Duration]
}

// Tracker follows one group.
type Tracker struct {
	goal    Goal
	existed bool
	ends    ends
	calm    calm
}

// NewTracker returns one that has seen nothing.
func NewTracker(goal Goal) *Tracker {
	return &Tracker{goal: goal, ends: ends{positions: map[model.TopicPartition]*position{}}}
}

// Missed says that a refresh failed, so that anything may have happened unseen.
func (t *Tracker) Missed() { t.calm = calm{} }

// Observe takes in the next look.
func (t *Tracker) Observe(l *Look) Status {
	// Kafka removes an empty group that has no commits. One that was never there may be a mistyped name.
	if l.Status == model.GroupNotFound && t.existed && t.goal.Condition == Empty {
		return Status{}
	}
	if unknown := whyUnknown(l.Group); unknown != "" {
		t.Missed()
		return Status{Left: unknown}
	}
	t.existed = true
	var status Status
	switch {
	case t.goal.Condition == Empty:
		return Status{Left: membersLeft(l.Group)}
	case t.goal.Condition == Stable:
		return t.calm.observe(l, t.goal.Members)
	case len(l.rows()) == 0:
		status.Left = "it has no commit and no partition"
	case t.goal.MaxLag.Known || t.goal.MaxAge.Known:
		status.Left = overLimits(l, &t.goal)
	default:
		status = t.ends.observe(l)
	}
	if status.Left == "" {
		status.Left = tooFewMembers(l.Group, t.goal.Members)
	}
	return status
}

func whyUnknown(g *model.Group) string {
	switch {
	case g.Status == model.GroupNotFound:
		return "there is no such group"
	case g.Status == model.GroupDenied:
		return "the ACLs do not let you describe it"
	case g.Status != model.GroupOK:
		return "its coordinator does not answer"
	case g.MembersHidden:
		return "it has members that read a topic which you may not describe"
	}
	return ""
}

func membersLeft(g *model.Group) string {
	var names []string
	for _, m := range g.Members {
		names = append(names, fmt.Sprintf("%s (%s)", m.Name(), m.Host))
	}
	switch {
	case len(names) > 0:
		return fmt.Sprintf("it has %s: %s", format.Count(len(names), "member"), format.List(names, 3))
	case g.State != model.StateEmpty && g.State != model.StateDead:
		return "it is in state " + string(g.State)
	}
	return ""
}

func tooFewMembers(g *model.Group, least int) string {
	if len(g.Members) >= least {
		return ""
	}
	return fmt.Sprintf("it has %d of %s", len(g.Members), format.Count(least, "member"))
}

// Rowless lists the partitions of the group's topics that it has neither committed nor been assigned.
func Rowless(s *model.Snapshot, g *model.Group) (partitions []model.TopicPartition) {
	var topics []string
	for _, selection := range g.Reads() {
		topics = append(topics, selection.Topic)
	}
	for _, m := range g.Members {
		topics = append(topics, m.Topics...)
	}
	slices.Sort(topics)
	for _, name := range slices.Compact(topics) {
		topic := s.Topic(name)
		for i := 0; topic != nil && i < len(topic.Leaders); i++ {
			if p := (model.TopicPartition{Topic: name, Partition: int32(i)}); g.Row(p) == nil {
				partitions = append(partitions, p)
			}
		}
	}
	return partitions
}

// rows has one for every partition that the group is to read, sorted.
func (l *Look) rows() []model.Row {
	rows := slices.DeleteFunc(slices.Clone(l.Rows), func(r model.Row) bool { return r.Unsubscribed })
	for _, p := range Rowless(l.Snapshot, l.Group) {
		rows = append(rows, model.Row{TopicPartition: p, Log: l.Rowless[p]})
	}
	slices.SortFunc(rows, func(a, b model.Row) int { return a.Compare(b.TopicPartition) })
	return rows
}

// name names sorted partitions, or counts them if that would be long.
func name(partitions []model.TopicPartition) string {
	const maxLength = 60
	if text := model.FormatPartitions(partitions); len(text) <= maxLength || len(partitions) == 1 {
		return text
	}
	return format.Count(len(partitions), "partition")
}
