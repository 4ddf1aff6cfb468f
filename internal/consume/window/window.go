package consume

import (
	"context"
	"math"
	"slices"
	"sync/atomic"
	"time"

	"lagtop/internal/decode"
	"lagtop/internal/decode/outlier"
	"lagtop/kafka/conn"
	"lagtop/kafka/fetch"
	"lagtop/model"
	"lagtop/model/consumer"
)

const (
	// BufferBytes caps the records that a window holds, listed or waiting.
	// Only a single record that is larger than its share can exceed it.
	BufferBytes = 64 << 20
	// A quarter of it is for the records that wait to be listed.
	queueBytes, listBytes = BufferBytes / 4, BufferBytes * 3 / 4
	// leastShare is worth a partition's place in a fetch, however many there are.
	leastShare = 32 << 10
	// parcelRecords bounds the work that one answer makes for the session's goroutine.
	parcelRecords = 20_000
	// mergePatience is how long the list waits for a slow partition before it gives up on time order.
	mergePatience = 2 * time.Second
)

// Window is a session whose records are a list for the pane to scroll through.
//
// Fetched records wait in a queue for each partition. A poll moves some of them
// to the list, oldest first, when the user comes near its bottom. None counts as
// delivered until the pane calls [Window.Seen].
type Window struct {
	*Session
	published atomic.Pointer[consumer.State]
	changed   chan struct{}
	formats   *decode.Formats

	// The rest belongs to the session's goroutine.
	list    consumer.Buffer
	queues  map[*partition]*queue
	waiting int // the weight of the queues
	// stale has the partitions whose entries are still to be taken out of the list, below that Seq.
	stale           map[model.TopicPartition]int64
	view            consumer.View
	loads, prepends int
	markers         bool
	// lead is the partition whose record is to come first, whatever its time.
	lead                      model.Maybe[model.TopicPartition]
	loadingEarlier, reminding bool
	hunt                      hunt
	outliers                  *outlier.Detector
	sieve                     sieve
}

// queue is a window's hold on one partition.
type queue struct {
	entries []*consumer.Entry
	// dryAt is when it last ran empty.
	dryAt time.Time
	// low is the offset from which the list has the partition's records.
	low model.Maybe[int64]
	// above is the last record that has left the list by the top, without its bytes.
	above *consumer.Entry
}

// OpenWindow starts a session, which the caller must close. If lead is known,
// the list begins with that partition's record.
func OpenWindow(cluster *conn.Cluster, options Options, formats *decode.Formats, lead model.Maybe[model.TopicPartition]) *Window {
	w := &Window{
		Session: newSession(cluster, options), changed: make(chan struct{}, 1), formats: formats, outliers: outlier.NewDetector(formats, math.MaxInt),
		queues: map[*partition]*queue{}, stale: map[model.TopicPartition]int64{}, lead: lead, loads: 1,
	}
	if options.From.Kind != consumer.AtCommit {
		w.toManual("--from is a seek")
	}
	w.start(w)
	return w
}

// State is the latest that was published.
func (w *Window) State() *consumer.State { return w.published.Load() }

// Await waits for a state later than those that it has waited for. It returns false once the window is closed.
func (w *Window) Await() bool {
	select {
	case <-w.changed:
		return true
	case <-w.stopped:
		return false
	}
}

// Look tells the window where the user is.
func (w *Window) Look(view consumer.View) { w.post(func() { w.view = view }) }

// Seen delivers entries that have been on the screen.
func (w *Window) Seen(entries []*consumer.Entry) {
	w.post(func() {
		for _, e := range entries {
			switch p := w.partition(e.TopicPartition); {
			case p.era != e.Era || e.Kind.Skipped():
			case w.ledger.Unseen(e.TopicPartition, e.Offset, e.Offset+1) == 0: // a frame that is drawn again is no new batch
				w.ledger.Delivered(e.TopicPartition, e.Offset, e.Offset)
			default:
				w.delivered(p, e.Offset, e.Offset)
			}
		}
	})
}

func (w *Window) publish() {
	state := w.state()
	state.Entries, state.Loads, state.Prepends = w.list.Entries(), w.loads, w.prepends
	state.Markers, state.Search, state.Filter = w.markers, w.hunt.Search, w.sieve.FilterProgress
	state.Filter.Scanning = w.sieve.Filter != nil && w.hungry()
	for i, p := range w.partitions {
		state.Partitions[i].Position = w.next(p)
	}
	w.published.Store(state)
	select {
	case w.changed <- struct{}{}:
	default:
	}
}

func (w *Window) queue(p *partition) *queue {
	q := w.queues[p]
	if q == nil {
		q = &queue{dryAt: time.Now()}
		w.queues[p] = q
	}
	return q
}

// next is the offset after those of a partition that have reached the list.
func (w *Window) next(p *partition) model.Maybe[int64] {
	if q := w.queue(p); len(q.entries) > 0 {
		return model.Some(q.entries[0].Offset)
	}
	return w.ledger.Standing(p.TopicPartition).Position
}

func (w *Window) share() int { return max(leastShare, queueBytes/max(1, len(w.partitions))) }

func (w *Window) appetite(p *partition) int {
	if len(w.queue(p).entries) > 0 || w.waiting >= queueBytes || w.sieve.Filter != nil && !w.hungry() {
		return 0
	}
	return w.share()
}

func (w *Window) digester(p *partition) digester {
	markers, share, era, sift := w.markers, w.share(), p.era, w.newSift()
	return func(ctx context.Context, decoder *fetch.Decoder, part *fetch.Part) parcel {
		var entries []*consumer.Entry
		got, weight, last := parcel{next: part.Next}, 0, int64(0)
	batches:
		for i := range part.Batches {
			if part.Batches[i].Kind.Skipped() && !markers {
				continue
			}
			for record := range decoder.Records(&part.Batches[i]) {
				if weight >= share || max(len(entries), len(got.records)) >= parcelRecords {
					got.next = last + 1
					break batches
				}
				if sift.keeps(ctx, record) {
					entry := &consumer.Entry{Record: record.Clone(), Era: era}
					entries, weight = append(entries, entry), weight+entry.Weight()
				}
				got.records, last = appendOffsets(got.records, record, &part.Batches[i]), record.Offset
			}
		}
		from := part.Offset
		got.accept = func() {
			q := w.queue(p)
			if !q.low.Known {
				q.low = model.Some(from)
			}
			q.entries, w.waiting = append(q.entries, entries...), w.waiting+weight
			if sift != nil {
				w.sifted(p, sift, from, got.next)
			}
		}
		return got
	}
}

// appendOffsets adds the offsets at which a consumer would be handed something.
// An unreadable batch counts whole, so that a commit past it is known to skip records.
func appendOffsets(offsets []int64, record *model.Record, batch *fetch.Batch) []int64 {
	if record.Kind == model.KindUnreadable {
		first := max(batch.First, batch.Offset, record.Offset-parcelRecords)
		if len(offsets) > 0 {
			first = max(first, offsets[len(offsets)-1]+1)
		}
		for offset := first; offset < record.Offset; offset++ {
			offsets = append(offsets, offset)
		}
	}
	if record.Kind.Skipped() {
		return offsets
	}
	return append(offsets, record.Offset)
}

func (w *Window) restart(p *partition) {
	w.empty(p)
	delete(w.queues, p)
	delete(w.sieve.began, p)
	delete(w.sieve.reached, p)
	w.stale[p.TopicPartition] = everything
}

// revoked keeps what the user may be reading, and lets go of what lies below the screen.
func (w *Window) revoked(p *partition) {
	w.rewind(p, w.next(p))
	if _, restarting := w.stale[p.TopicPartition]; !restarting {
		entries := w.list.Entries()
		if bottom := w.index(w.view.First) + w.view.Rows; bottom < len(entries) {
			w.stale[p.TopicPartition] = entries[bottom].Seq
		}
	}
}

// rewind empties a partition's queue, and has it fetched again from an offset.
func (w *Window) rewind(p *partition, to model.Maybe[int64]) {
	w.empty(p)
	if to.Known && w.ledger.Standing(p.TopicPartition).Position.Known {
		w.ledger.Seek(p.TopicPartition, to.Value)
	}
}

func (w *Window) empty(p *partition) {
	q := w.queue(p)
	for _, e := range q.entries {
		w.waiting -= e.Weight()
	}
	q.entries, q.dryAt = nil, time.Now()
}

// unlist has entries, which have left the list by the bottom, fetched again when they are wanted.
func (w *Window) unlist(entries []*consumer.Entry) {
	for _, e := range slices.Backward(entries) {
		w.rewind(w.partition(e.TopicPartition), model.Some(e.Offset))
	}
}
