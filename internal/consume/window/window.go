// Package window is the consume pane's side of a session: a list of records to scroll through.
//
// Fetched records wait in a queue for each partition. When the user comes near
// the bottom of the list, the queues are merged into it by time. The list is
// capped in bytes, and what leaves it is fetched again when it is wanted. No
// record counts as delivered until the pane calls [Window.Seen].
package window

import (
	"maps"
	"math"
	"slices"
	"sync/atomic"

	"lagtop/internal/consume"
	"lagtop/internal/decode"
	"lagtop/internal/decode/outlier"
	"lagtop/model"
	"lagtop/model/consumer"
)

const (
	// bufferBytes caps the records that a window holds, listed or queued.
	// Only a single record that is larger than its share can exceed it.
	bufferBytes           = 64 << 20
	queueBytes, listBytes = bufferBytes / 4, bufferBytes * 3 / 4
	maxNotes              = 200
)

// Window is a session with its list. Any goroutine may call its methods.
type Window struct {
	*consume.Session
	set       *Set
	client    *consume.Client
	published atomic.Pointer[consumer.State]
	changed   chan struct{}

	// The rest belongs to the loop.
	loop   *consume.Loop
	list   consumer.Buffer
	queues map[*consume.Partition]*queue
	// queued is the weight of the queues.
	queued int
	// stale has the partitions whose entries are still to be taken out of the list, from that Seq down.
	stale map[model.TopicPartition]int64
	view  consumer.View
	notes []consumer.Note

	loads, prepends         int
	markers, loadingEarlier bool

	merge    merge
	search   search
	filter   activeFilter
	formats  *decode.Formats
	outliers *outlier.Detector
}

func newWindow(set *Set, options consume.Options, lead model.Maybe[model.TopicPartition]) *Window {
	options.LeaveWhenIdle = true
	w := &Window{
		set: set, client: consume.NewClient(set.cluster, options), changed: make(chan struct{}, 1),
		queues: map[*consume.Partition]*queue{}, stale: map[model.TopicPartition]int64{}, loads: 1,
		merge: merge{lead: lead}, formats: set.formats, outliers: outlier.NewDetector(set.formats, math.MaxInt),
	}
	w.Session, w.loop = w.client.NewSession(output{w})
	if options.From.Kind != consumer.AtCommit {
		w.loop.SwitchToManual(errFromIsSeek)
	}
	w.client.Start()
	return w
}

// Close is [consume.Session.Close], and frees the records.
func (w *Window) Close() error {
	err := w.Session.Close()
	w.client.Close()
	w.set.remove(w, err)
	return err
}

// State is the latest that was published.
func (w *Window) State() *consumer.State { return w.published.Load() }

// Await waits for a state later than those that it has waited for. It returns false once the window is closed.
func (w *Window) Await() bool {
	select {
	case <-w.changed:
		return true
	case <-w.Done():
		return false
	}
}

// Look tells the window where the user is.
func (w *Window) Look(view consumer.View) { w.loop.Post(func() { w.view = view }) }

// Seen delivers entries that have been on the screen.
func (w *Window) Seen(entries []*consumer.Entry) {
	w.loop.Post(func() {
		for _, e := range entries {
			switch p := w.loop.Partition(e.TopicPartition); {
			case p == nil || p.Incarnation != e.Incarnation || e.Kind.Skipped():
			case w.loop.Ledger.Unseen(e.TopicPartition, e.Offset, e.Offset+1) == 0: // a frame that is drawn again makes no commit due
				w.loop.Ledger.Delivered(e.TopicPartition, e.Offset, e.Offset)
			default:
				w.loop.Delivered(p, e.Offset, e.Offset)
			}
		}
	})
}

// PlanCommit prepares a commit through an entry or, with all, through the last
// entry of each partition that is not below it. It looks at the group first.
func (w *Window) PlanCommit(through *consumer.Entry, all bool) (consumer.CommitPlan, error) {
	return w.PlanCommitThrough(func() []*consumer.Entry {
		last := map[model.TopicPartition]*consumer.Entry{}
		if all {
			for p, q := range w.queues {
				if q.above != nil {
					last[p.TopicPartition] = q.above
				}
			}
			entries := w.list.Entries()
			for _, e := range entries[:consumer.Find(entries, through.Seq)] {
				last[e.TopicPartition] = e
			}
		}
		last[through.TopicPartition] = through
		return slices.SortedFunc(maps.Values(last), func(a, b *consumer.Entry) int { return a.Compare(b.TopicPartition) })
	})
}

func (w *Window) publish() {
	state := w.loop.State()
	state.Entries, state.Loads, state.Prepends, state.Notes = w.list.Entries(), w.loads, w.prepends, w.notes
	state.Markers, state.OutOfOrder = w.markers, w.merge.outOfOrder
	state.Search, state.Filter = w.search.Search, w.filter.FilterProgress
	state.Filter.Scanning = w.filter.on() && w.wantsMore()
	for i, p := range w.loop.Partitions() {
		state.Partitions[i].Position, state.Partitions[i].Slow = w.next(p), w.isSlow(p)
	}
	w.published.Store(state)
	select {
	case w.changed <- struct{}{}:
	default:
	}
}
