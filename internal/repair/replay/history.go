package replay

import (
	"context"
	"fmt"
	"math"
	"time"

	"lagtop/internal/background/wait"
	"lagtop/internal/repair/journal"
	"lagtop/kafka/admin"
	"lagtop/kafka/fetch"
	"lagtop/model"
	"lagtop/model/format"
)

// history is what the journal says of earlier replays and skips.
type history struct {
	// sent and doubted are by the topic that records went to.
	sent, doubted map[string][]*earlier
	skipped       []journal.Skipped
	// settled are the entries in which a batch is no longer unconfirmed, and that have yet to be saved.
	settled []journal.Entry
}

// earlier is one replay's records for one topic.
type earlier struct {
	change  int
	records model.RecordSet
	// doubt is why it is unknown whether they arrived.
	doubt string
}

func find(replays []*earlier, id model.RecordID) *earlier {
	for _, e := range replays {
		if e.records.Contains(id) {
			return e
		}
	}
	return nil
}

// readHistory finds out what became of unconfirmed batches. Unless records are to be sent again, it needs every entry.
func (r *Replayer) readHistory(ctx context.Context, changes *journal.Journal, again bool, progress func(string)) (*history, error) {
	entries, unreadable, err := changes.Entries()
	if err != nil {
		return nil, err
	}
	if len(unreadable) > 0 && !again {
		return nil, fmt.Errorf("%w\nit may be a replay of these records; remove it, or give --again to send them all the same", unreadable[0])
	}
	h := &history{sent: map[string][]*earlier{}, doubted: map[string][]*earlier{}, skipped: journal.SkippedBy(entries)}
	for _, entry := range entries {
		sending := entry.Sending
		if sending == nil {
			continue
		}
		unconfirmed := sending.Unconfirmed
		sending.Unconfirmed = nil
		for _, batch := range unconfirmed {
			switch arrived, err := r.hasArrived(ctx, &entry, batch, progress); {
			case ctx.Err() != nil:
				return nil, context.Cause(ctx)
			case err != nil:
				sending.Unconfirmed = append(sending.Unconfirmed, batch)
				addEarlier(h.doubted, entry.ID, batch.Records, fmt.Sprintf("%s/%d: %s", batch.Topic, batch.Partition, admin.Explain(err)))
			case arrived:
				sending.Sent = append(sending.Sent, batch.Records...)
			}
		}
		if len(sending.Unconfirmed) < len(unconfirmed) {
			h.settled = append(h.settled, entry)
		}
		addEarlier(h.sent, entry.ID, sending.Sent, "")
	}
	return h, nil
}

func addEarlier(byTopic map[string][]*earlier, change int, records []journal.Sent, doubt string) {
	added := map[string]*earlier{}
	for _, sent := range records {
		if added[sent.To] == nil {
			added[sent.To] = &earlier{change: change, doubt: doubt}
			byTopic[sent.To] = append(byTopic[sent.To], added[sent.To])
		}
		added[sent.To].records.AddSpan(sent.Span())
	}
}

// hasArrived looks for a batch in its log. One that was sent less than the timeout ago is given until then.
func (r *Replayer) hasArrived(ctx context.Context, entry *journal.Entry, batch journal.Unconfirmed, progress func(string)) (bool, error) {
	log := fetch.Range{
		TopicPartition: model.TopicPartition{Topic: batch.Topic, Partition: batch.Partition},
		From:           batch.From, Until: math.MaxInt64, Producer: model.Some(entry.Sending.ProducerID),
	}
	look := func() (found bool, _ error) {
		errs := r.reader.Ranges(ctx, []fetch.Range{log}, fetch.Limits{}, func(int, *model.Record) bool {
			found = true
			return false
		})
		return found, errs[0]
	}
	timeout := r.cluster.Timeout()
	left := min(timeout, time.Until(entry.Sending.SentAt.Add(timeout)))
	if found, err := look(); found || err != nil || left <= 0 {
		return found, err
	}
	progress(fmt.Sprintf("waiting %s for records of change %d that may still arrive", format.Duration(left), entry.ID))
	if err := wait.For(ctx, left); err != nil {
		return false, err
	}
	return look()
}
