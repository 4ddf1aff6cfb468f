package consume

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"lagtop/kafka/fetch"
	"lagtop/model"
	"lagtop/model/consumer"
	"lagtop/model/ledger"
)

// watchTopics keeps finding new topics and partitions, and the ends of those that are not being fetched.
func (s *Session) watchTopics() {
	s.background(func() func() {
		topics, refused, err := s.scout.selected(s.scope, &s.options)
		return func() {
			s.troubles[ofTopics] = err
			for _, name := range s.options.names() {
				if refused[name] != nil {
					s.troubles[ofTopics] = fmt.Errorf("topic %s: %s", name, fetch.Explain(refused[name]))
				}
			}
			if err == nil {
				s.sawTopics(topics)
			}
			s.after(s.options.Interval, s.watchLogs)
		}
	})
}

func (s *Session) sawTopics(topics []model.Topic) {
	if !s.listed {
		s.reads.atStart = map[string]int{}
	}
	for _, topic := range topics {
		before, known := s.topics[topic.Name]
		s.topics[topic.Name] = topic
		switch {
		case !s.listed:
			s.reads.atStart[topic.Name] = len(topic.Leaders)
		case !known:
			s.note(consumer.News, "new topic "+topic.Name)
		case before.ID != topic.ID:
			s.note(consumer.Warning, topic.Name+" was deleted and created again, so it is read anew")
			for _, p := range s.partitions {
				if p.Topic == topic.Name {
					s.renew(p)
				}
			}
		}
	}
	s.listed = true
	if s.membership == nil {
		s.grantSelected()
	}
}

// grantSelected is what a session that is no member has in place of an assignment.
func (s *Session) grantSelected() {
	for _, topic := range s.topics {
		for _, p := range s.options.partitionsOf(&topic) {
			s.grant(p)
		}
	}
}

func (o *Options) partitionsOf(topic *model.Topic) (selected []model.TopicPartition) {
	for number := range int32(len(topic.Leaders)) {
		p := model.TopicPartition{Topic: topic.Name, Partition: number}
		if o.matches(topic) || slices.ContainsFunc(o.Topics, func(in model.Selection) bool { return in.Contains(p) }) {
			selected = append(selected, p)
		}
	}
	return selected
}

func (s *Session) watchLogs() {
	var resting []*partition
	for _, p := range s.partitions {
		if p.granted && !p.busy && p.problem == nil {
			resting = append(resting, p)
		}
	}
	names := namesOf(resting)
	s.background(func() func() {
		logs, _ := s.scout.topics.Logs(s.scope, names) // a fetch will tell what is wrong
		return func() {
			for _, p := range resting {
				if log, ok := logs[p.TopicPartition]; ok && log.End.Value >= p.log.End.Value {
					p.log = log
				}
			}
			s.watchTopics()
		}
	})
}

// subscription describes what the session reads.
func (s *Session) subscription() []string { return s.options.describe(s.membership != nil) }

func (o *Options) describe(wholeTopics bool) []string {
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

// watchGroup keeps looking at who is in the group, and at what it has committed.
func (s *Session) watchGroup() {
	name, mark, m := s.group, s.ledger.Mark(), s.membership
	if name == "" {
		s.after(s.options.Interval, s.watchGroup)
		return
	}
	var before consumer.Membership
	if m != nil {
		before = m.Membership
	}
	s.background(func() func() {
		group, err := s.scout.group(s.scope, name)
		var commits model.Commits
		if err == nil {
			commits, err = s.scout.commitsOf(s.scope, group)
		}
		return func() {
			s.after(s.options.Interval, s.watchGroup)
			if s.troubles[ofGroup] = err; err != nil {
				return
			}
			s.observe(mark, commits)
			switch {
			case m != s.membership:
			case m == nil:
				s.others = group.Members
			case m.Settled && m.Membership == before: // otherwise the rebalance does the looking
				s.sawMembers(m, group, m.identity.ID)
			}
		}
	})
}

// observe takes in the group's offsets, and gives way to anybody else who moves them.
func (s *Session) observe(mark ledger.Mark, commits model.Commits) {
	for _, p := range s.partitions {
		if s.ledger.Observe(mark, p.TopicPartition, offsetAt(commits, p.TopicPartition)) {
			s.foreignCommitAt = time.Now()
			s.toManual("somebody else has moved the commit of " + p.String())
		}
	}
}

const wholeNameBefore, wholeNameAfter = "^(?:", ")$"

// Include compiles a pattern that must match a topic's whole name, as in Kafka's tools.
func Include(pattern string) (*regexp.Regexp, error) {
	if _, err := regexp.Compile(pattern); err != nil {
		return nil, err
	}
	return regexp.Compile(wholeNameBefore + pattern + wholeNameAfter)
}
