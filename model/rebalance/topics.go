package rebalance

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"lagtop/model"
	"lagtop/model/format"
)

// rememberDeletedFor is how long after its deletion a topic of the same name counts as recreated.
const rememberDeletedFor = 24 * time.Hour

// topicWatch finds topics that were deleted and created again, which only their ids tell.
type topicWatch struct {
	deleted map[string]deletedTopic
}

type deletedTopic struct {
	id         [16]byte
	partitions int
	goneAt     time.Time
	// readers are the groups that had rows for it.
	readers []string
}

// observe returns an event for each group that read a topic which now has another id.
func (w *topicWatch) observe(was, now *model.Snapshot) (events []*Event) {
	if was == nil {
		return nil
	}
	w.noteDeleted(was, now)
	for _, name := range slices.Sorted(maps.Keys(w.deleted)) {
		old, topic := w.deleted[name], now.Topic(name)
		if topic == nil && now.Time.Sub(old.goneAt) < rememberDeletedFor {
			continue
		}
		delete(w.deleted, name)
		if topic == nil || !hasOtherID(topic, old.id) {
			continue
		}
		evidence := []string{fmt.Sprintf("Its topic id is new. It had %s and has %d.", format.Count(old.partitions, "partition"), len(topic.Leaders))}
		if now.Time.After(old.goneAt) {
			evidence = append(evidence, "It was gone for "+ago(old.goneAt, now.Time)+".")
		}
		for _, group := range old.readers {
			events = append(events, &Event{Kind: KindTopicRecreated, Group: group, Time: now.Time, Topic: name, Evidence: evidence})
		}
	}
	return events
}

func (w *topicWatch) noteDeleted(was, now *model.Snapshot) {
	gone := map[string]deletedTopic{}
	for i := range was.Topics {
		old := &was.Topics[i]
		if i < len(now.Topics) && now.Topics[i].ID == old.ID || old.ID == [16]byte{} {
			continue
		}
		if topic := now.Topic(old.Name); topic == nil || hasOtherID(topic, old.ID) {
			gone[old.Name] = deletedTopic{id: old.ID, partitions: len(old.Leaders), goneAt: now.Time}
		}
	}
	if len(gone) == 0 {
		return
	}
	if w.deleted == nil {
		w.deleted = map[string]deletedTopic{}
	}
	for i := range was.Groups {
		for _, name := range was.Groups[i].Topics() {
			if topic, isGone := gone[name]; isGone {
				topic.readers = append(topic.readers, was.Groups[i].Name)
				gone[name], w.deleted[name] = topic, topic
			}
		}
	}
}

func hasOtherID(topic *model.Topic, id [16]byte) bool {
	return topic.ID != id && topic.ID != [16]byte{}
}
