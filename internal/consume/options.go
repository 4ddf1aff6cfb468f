package consume

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"lagtop/model"
	"lagtop/model/consumer"
)

// Options say what a session reads, and how.
type Options struct {
	// The session reads Topics, and every topic that Include matches.
	Topics  []model.Selection
	Include *regexp.Regexp
	// Group is empty for browsing.
	Group string
	// Join, if set, is carried out at once. Share lets the member stay beside an application's.
	Join  *consumer.JoinPlan
	Share bool
	// LeaveWhenIdle has a member leave an application's group after max.poll.interval.ms without [Session.Touch].
	LeaveWhenIdle bool
	From          consumer.Start
	// Bulk has a feed fetch much of a few partitions at a time, which is faster, and not a little of each.
	Bulk bool

	Commit consumer.CommitMode
	// Committer, if set, stores the commits in place of the cluster's own writer.
	Committer CommitWriter
	Settings  Settings
	// StateDir holds the journal.
	StateDir string
	// Interval is the time between looks at the group and the topics.
	Interval time.Duration
}

const wholeNameBefore, wholeNameAfter = "^(?:", ")$"

// Include compiles a pattern that must match a topic's whole name, as in Kafka's tools.
func Include(pattern string) (*regexp.Regexp, error) {
	if _, err := regexp.Compile(pattern); err != nil {
		return nil, err
	}
	return regexp.Compile(wholeNameBefore + pattern + wholeNameAfter)
}

// namedTopics leaves out the topics that only Include selects. It is sorted.
func (o *Options) namedTopics() []string {
	names := make([]string, len(o.Topics))
	for i, selection := range o.Topics {
		names[i] = selection.Topic
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (o *Options) isNamed(topic string) bool {
	return slices.ContainsFunc(o.Topics, func(s model.Selection) bool { return s.Topic == topic })
}

func (o *Options) includes(topic *model.Topic) bool {
	return o.Include != nil && !topic.Internal && o.Include.MatchString(topic.Name)
}

func (o *Options) partitionsOf(topic *model.Topic) (selected []model.TopicPartition) {
	whole := o.includes(topic)
	for number := range int32(len(topic.Leaders)) {
		p := model.TopicPartition{Topic: topic.Name, Partition: number}
		if whole || slices.ContainsFunc(o.Topics, func(s model.Selection) bool { return s.Contains(p) }) {
			selected = append(selected, p)
		}
	}
	return selected
}

// describeTopics names what is read, for the user. A member subscribes to whole topics.
func (o *Options) describeTopics(wholeTopics bool) []string {
	var described []string
	for _, selection := range o.Topics {
		text := selection.Topic
		if selection.Partitions != nil && !wholeTopics {
			text += ":" + strings.ReplaceAll(strings.Trim(fmt.Sprint(selection.Partitions), "[]"), " ", ",")
		}
		described = append(described, text)
	}
	if o.Include != nil {
		described = append(described, "/"+strings.TrimSuffix(strings.TrimPrefix(o.Include.String(), wholeNameBefore), wholeNameAfter)+"/")
	}
	return slices.Compact(described)
}
