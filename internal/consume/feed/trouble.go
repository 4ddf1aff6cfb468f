package feed

import (
	"errors"
	"fmt"
	"maps"
	"sync"
	"time"

	"lagtop/internal/consume"
	"lagtop/kafka/admin"
	"lagtop/model/consumer"
)

func (o *output) Note(note consumer.Note) { o.notes = append(o.notes, note) }

// Degraded ends the feed. Its error takes the place of the notes that led up to it.
func (o *output) Degraded(err error) {
	if manual, ok := errors.AsType[*consume.ManualError](err); ok {
		err = fmt.Errorf("stopped, since lagtop can no longer commit: %w", manual.Reason)
	}
	o.degraded, o.notes = true, nil
	o.feed.fail(err)
}

func (o *output) passOnNotes() {
	for _, note := range o.notes {
		o.feed.notes.pass(o.index, note)
	}
	o.notes = nil
}

func (o *output) warn(text string) {
	o.feed.notes.pass(o.index, consumer.Note{Time: time.Now(), Severity: consumer.Warning, Text: text})
}

// checkSession tells of a trouble once. A feed with bounds gives up on one that lasts.
func (o *output) checkSession() {
	switch trouble := o.loop.Trouble(); {
	case trouble == nil:
		o.troubledAt = time.Time{}
	case o.troubledAt.IsZero():
		o.troubledAt = time.Now()
		o.warn(trouble.Error() + "; trying again")
	case o.bounds != nil && time.Since(o.troubledAt) > 2*o.feed.client.Timeout():
		o.feed.end(trouble)
	}
}

// checkPartition gives up a partition that cannot be read, unless the feed has no bounds and the problem may pass.
func (o *output) checkPartition(q *queue) {
	bounded := o.bounds != nil
	switch {
	case q.givenUp:
	case bounded && o.bounds.failed[q.TopicPartition] != nil:
		o.giveUp(q, admin.Explain(o.bounds.failed[q.TopicPartition]))
	case bounded && q.Replaced:
		o.giveUp(q, "its log has begun anew, so the place to stop at is gone")
	case q.Problem == nil:
		q.troubledAt = time.Time{}
	case admin.Denied(q.Problem), errors.Is(q.Problem, consume.ErrNoReset):
		o.feed.end(fmt.Errorf("%s: %s", q.TopicPartition, admin.Explain(q.Problem)))
	case q.troubledAt.IsZero():
		q.troubledAt = time.Now()
		o.warn(fmt.Sprintf("%s: %s; trying again", q.TopicPartition, admin.Explain(q.Problem)))
	case bounded && time.Since(q.troubledAt) > o.feed.client.Timeout():
		o.giveUp(q, admin.Explain(q.Problem))
	}
}

func (o *output) giveUp(q *queue, why string) {
	q.givenUp = true
	o.unread = append(o.unread, fmt.Errorf("%s was not read to the end: %s", q.TopicPartition, why))
}

// notifier passes on a note unless another of the feed's sessions has just made the same, as all do for a new topic.
type notifier struct {
	notify func(consumer.Note)

	mu     sync.Mutex
	recent map[string]passedNote // by text
}

type passedNote struct {
	session int
	at      time.Time
}

const repeatWindow = 10 * time.Second

func (n *notifier) pass(session int, note consumer.Note) {
	n.mu.Lock()
	defer n.mu.Unlock()
	maps.DeleteFunc(n.recent, func(_ string, passed passedNote) bool { return note.Time.Sub(passed.at) > repeatWindow })
	if passed, recent := n.recent[note.Text]; recent && passed.session != session {
		return
	}
	n.recent[note.Text] = passedNote{session, note.Time}
	n.notify(note)
}
