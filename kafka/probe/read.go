package probe

import (
	"cmp"
	"math"
	"slices"
	"time"

	"lagtop/kafka/fetch"
	"lagtop/model"
)

// partitionBytes is how much is asked of one partition at first, and after its batch
// did not fit. The first holds a full batch of a Java producer with default settings.
func partitionBytes() [lastSize + 1]int { return [...]int{17 << 10, 128 << 10, 1 << 20} }

const (
	lastSize = 2
	// mostWants is the most partitions in one fetch.
	mostWants = 400
	// retryAfter is how many refreshes a search rests after a failure, and deniedFor a topic that we may not read.
	retryAfter = 5
	deniedFor  = 150
)

// read fetches until the queue is answered or the budget spent.
func (p *Probe) read(b *broker, queue []*head) error {
	var decoder fetch.Decoder
	for {
		p.mu.Lock()
		asked, wants, limits := p.nextFetch(b, queue)
		p.mu.Unlock()
		if len(asked) == 0 {
			return nil
		}
		parts, err := fetch.From(p.scope, p.pool, b.id, wants, limits)
		if err != nil {
			return err
		}
		received := 0
		for i := range parts {
			room := received+int(limits.PartitionBytes) <= int(limits.MaxBytes)
			p.take(asked[i], &parts[i], &decoder, received == 0, room, !limits.ReadCommitted)
			received += parts[i].Bytes
		}
		p.mu.Lock()
		b.bytes -= received
		if p.unlimited(asked[0]) {
			b.bytes = max(b.bytes, 0)
		}
		p.mu.Unlock()
	}
}

// nextFetch takes the most pressing search, and those that can share its request.
func (p *Probe) nextFetch(b *broker, queue []*head) (asked []*head, wants []fetch.Want, limits fetch.Limits) {
	affordable := b.fetches > 0 && b.bytes >= partitionBytes()[0]
	taken := map[*partition]bool{}
	for _, h := range queue {
		switch {
		case !h.unread() || h.retryAt > p.refresh || h.partition.topic.deniedUntil > p.refresh || taken[h.partition]:
		case !affordable && !p.unlimited(h) || len(asked) == mostWants:
		case len(asked) == 0 || h.size == asked[0].size && h.open == asked[0].open:
			taken[h.partition] = true
			asked, wants = append(asked, h), append(wants, fetch.Want{TopicPartition: h.partition.TopicPartition, Offset: h.next})
		}
	}
	if len(asked) == 0 {
		return nil, nil, limits
	}
	b.fetches--
	limits = fetch.Limits{MaxBytes: int32(b.bytes), PartitionBytes: int32(partitionBytes()[asked[0].size]), ReadCommitted: !asked[0].open}
	if p.unlimited(asked[0]) {
		limits.MaxBytes = 4 << 20
	}
	return asked, wants, limits
}

// take records one partition's answer. first means that Kafka would have sent its batch
// whatever the size, and room that the other partitions left it its full share.
func (p *Probe) take(asked *head, part *fetch.Part, decoder *fetch.Decoder, first, room, open bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch {
	case fetch.Denied(part.Err):
		asked.partition.topic.deniedUntil = p.refresh + deniedFor
	case part.Err != nil && first:
		asked.retryAt = p.refresh + retryAfter
	case part.Err != nil: // some brokers leave out what did not fit
	case len(part.Batches) > 0:
		asked.partition.answer(part, decoder, open)
		if asked.unread() {
			asked.open = part.Log.Stable.Known && asked.next >= part.Log.Stable.Value
			asked.size = min(asked.size+1, lastSize) // a long aborted transaction, perhaps
		}
	case !open && part.Log.Stable.Known && asked.next >= part.Log.Stable.Value:
		asked.open = true
	case first:
		asked.retryAt = p.refresh + deniedFor // compaction left nothing there to fetch
	case room:
		asked.size = min(asked.size+1, lastSize)
	}
}

// answer moves on every search that the batches cover, not only the one that asked.
func (part *partition) answer(got *fetch.Part, decoder *fetch.Decoder, open bool) {
	var searches []*head
	for _, h := range part.heads {
		if h.found == nil && got.Offset <= h.next && h.next < got.Next {
			searches = append(searches, h)
		}
	}
	slices.SortFunc(searches, func(a, b *head) int { return cmp.Compare(a.next, b.next) })
	var bytes, offsets float32
	for i := range got.Batches {
		bytes, offsets = bytes+float32(got.Batches[i].Size()), offsets+float32(got.Batches[i].Last-got.Batches[i].First+1)
	}
	found := func(offset int64, at model.Maybe[time.Time]) {
		for ; len(searches) > 0 && searches[0].next <= offset; searches = searches[1:] {
			searches[0].found = &record{offset: offset, time: at, afterGap: offset > searches[0].next, provisional: open, offsetBytes: bytes / offsets}
		}
	}
	for i := 0; i < len(got.Batches) && len(searches) > 0; i++ {
		batch := &got.Batches[i]
		switch {
		case searches[0].next > batch.Last || batch.Count == 0 && batch.Kind == model.KindData:
		case batch.Kind.Skipped():
			for _, h := range searches {
				h.next = max(h.next, batch.Last+1)
			}
		case batch.Whole() && (batch.LogAppendTime || batch.FirstTimestamp == batch.MaxTimestamp):
			at := (&model.Record{Timestamp: batch.MaxTimestamp}).Time()
			for len(searches) > 0 && searches[0].next <= batch.Last {
				found(max(batch.First, searches[0].next), at)
			}
		default:
			for r := range decoder.Records(batch) {
				if r.Kind == model.KindUnreadable {
					for ; len(searches) > 0 && searches[0].next <= batch.Last; searches = searches[1:] {
						searches[0].retryAt = math.MaxInt
					}
				}
				if found(r.Offset, r.Time()); len(searches) == 0 || searches[0].next > batch.Last {
					break
				}
			}
		}
	}
	for _, h := range searches {
		h.next = got.Next
	}
}
