package poll

import (
	"cmp"
	"iter"
	"slices"
	"strings"

	"lagtop/kafka/admin"
	"lagtop/model"
)

// partitionTable has each partition that some group reads, once, under its leader.
type partitionTable struct {
	topics  map[string]*topicPlaces
	leaders map[int32]*leaderLogs
	readers []reader
}

// topicPlaces is one topic's part of the table.
type topicPlaces struct {
	id [16]byte
	// places has one for each partition that exists.
	places []place
	// inherited means that all that was read of the topic in the last refresh is again, and unchanged that its logs have turned out the same.
	inherited, unchanged bool
}

// place says where a partition's log is to be found.
type place struct {
	// leader is nil if there is none, and index is that of the partition among the leader's.
	leader *leaderLogs
	index  int32
	// read means that some group has a row for it.
	read          bool
	highestCommit int64
}

// leaderLogs is one leader's part of the table.
type leaderLogs struct {
	broker     int32
	partitions admin.PartitionSet
	// highestCommits and logs have an entry for each of the partitions. logs is nil until the leader has answered.
	highestCommits []int64
	logs           []admin.Log
	// spareLogs is memory for the answer.
	spareLogs []admin.Log
	// readers are all of the table's groups, sorted.
	readers []reader
}

// reader is a group's commits as they were just before the leaders were asked.
type reader struct {
	name   string
	readAt model.Timestamp
	rows   []model.Row
}

// newPartitionTable takes what groups with shared rows read from the last table, which they were in, and so need not look at those.
// It reuses the memory of spare.
func newPartitionTable(s *model.Snapshot, groups []*model.Group, last, spare *partitionTable) *partitionTable {
	t := &partitionTable{topics: make(map[string]*topicPlaces, len(s.Topics)), leaders: map[int32]*leaderLogs{}, readers: slices.Grow(spare.readers[:0], len(groups))}
	for i := range s.Topics {
		topic := &s.Topics[i]
		places := spare.topics[topic.Name]
		if places == nil {
			places = new(topicPlaces)
		}
		*places = topicPlaces{id: topic.ID, places: append(places.places[:0], make([]place, len(topic.Leaders))...)}
		t.topics[topic.Name] = places
	}
	for _, group := range groups {
		t.readers = append(t.readers, reader{group.Name, model.TimestampOf(group.ReadAt), group.Rows})
		if group.SharesRows() && t.inherit(group.Topics(), last) {
			continue
		}
		for j, at := range t.placesOf(group.Rows) {
			if at != nil {
				at.add(group.Rows[j].Committed.Value())
			}
		}
	}
	advertised := map[int32]*leaderLogs{}
	for _, broker := range s.Brokers {
		old := cmp.Or(spare.leaders[broker.ID], &leaderLogs{})
		advertised[broker.ID] = &leaderLogs{
			broker: broker.ID, readers: t.readers, partitions: old.partitions[:0], highestCommits: old.highestCommits[:0], spareLogs: old.logs,
		}
	}
	for i := range s.Topics {
		t.addTopic(&s.Topics[i], advertised)
	}
	return t
}

// asSpare gives the table's memory to a later one, unless a leader has not answered, whose job may still read it.
func (t *partitionTable) asSpare() *partitionTable {
	for _, l := range t.leaders {
		if l.logs == nil {
			return &partitionTable{}
		}
	}
	clear(t.readers) // or it would keep old rows alive
	return t
}

func (p *place) add(commit int64) { p.read, p.highestCommit = true, max(p.highestCommit, commit) }

// log is unknown if the partition was not asked about, or its leader has not answered.
func (p *place) log() model.Maybe[model.Log] {
	if p.leader == nil || p.leader.logs == nil {
		return model.Maybe[model.Log]{}
	}
	return model.Some(p.leader.logs[p.index].Log)
}

// inherit reports false if one of the topics is not the one that the last table had.
func (t *partitionTable) inherit(topics []string, last *partitionTable) bool {
	for _, name := range topics {
		topic := t.topics[name]
		if topic != nil && topic.inherited {
			continue
		}
		was := last.topics[name]
		if !topic.continues(was) {
			return false
		}
		for i := range was.places {
			if was.places[i].read {
				topic.places[i].add(was.places[i].highestCommit)
			}
		}
		topic.inherited = true
	}
	return true
}

// continues is false if either is nil.
func (t *topicPlaces) continues(was *topicPlaces) bool {
	bothExist := t != nil && was != nil
	return bothExist && t.id == was.id && len(t.places) == len(was.places)
}

// compare finds the unchanged topics, once the leaders have answered.
func (t *partitionTable) compare(last *partitionTable) {
	for name, topic := range t.topics {
		topic.unchanged = topic.inherited && slices.EqualFunc(last.topics[name].places, topic.places, func(was, now place) bool {
			return !was.read || was.log() == now.log()
		})
	}
}

// isUnchanged reports whether a group's rows are shared, and have the logs that they should.
func (t *partitionTable) isUnchanged(group *model.Group) bool {
	return group.SharesRows() && !slices.ContainsFunc(group.Topics(), func(name string) bool { return t.topics[name] == nil || !t.topics[name].unchanged })
}

// addTopic gives the partitions that are read to their leaders. Topics must come in order.
func (t *partitionTable) addTopic(topic *model.Topic, advertised map[int32]*leaderLogs) {
	places := t.topics[topic.Name].places
	for number := range places {
		at, l := &places[number], advertised[topic.Leaders[number]]
		if !at.read || l == nil {
			continue
		}
		at.leader, at.index, t.leaders[l.broker] = l, int32(len(l.partitions)), l
		l.partitions = append(l.partitions, model.TopicPartition{Topic: topic.Name, Partition: int32(number)})
		l.highestCommits = append(l.highestCommits, at.highestCommit)
	}
}

// placesOf yields each row's index and place, which is nil if the partition does not exist. It leaves out a row whose commit could not be read.
func (t *partitionTable) placesOf(rows []model.Row) iter.Seq2[int, *place] {
	return func(yield func(int, *place) bool) {
		var places []place
		for i := range rows {
			row := &rows[i]
			if i == 0 || row.Topic != rows[i-1].Topic {
				places = cmp.Or(t.topics[row.Topic], &topicPlaces{}).places
			}
			var at *place
			if row.Partition >= 0 && int(row.Partition) < len(places) {
				at = &places[row.Partition]
			}
			if row.Fault == model.StatusOK && !yield(i, at) {
				return
			}
		}
	}
}

// rowAsAsked is a row with the commit from before the leader was asked, and the log that it then gave. l may be nil.
func (l *leaderLogs) rowAsAsked(group string, p model.TopicPartition) (row model.Row, found bool) {
	if l == nil {
		return row, false
	}
	i, wasRead := slices.BinarySearchFunc(l.readers, group, func(r reader, name string) int { return strings.Compare(r.name, name) })
	at, wasAsked := l.partitions.Index(p)
	if !wasRead || !wasAsked {
		return row, false
	}
	old := (&model.Group{Rows: l.readers[i].rows}).Row(p)
	if old == nil {
		return row, false
	}
	row = *old
	row.Log, row.ReadAt = l.logs[at].Log, cmp.Or(old.ReadAt, l.readers[i].readAt)
	return row, true
}
