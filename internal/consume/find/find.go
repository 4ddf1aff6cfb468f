// Package find searches topics for records, and says where each group that reads them stands.
//
// A [Search] reads every partition through a [feed.Feed], up to the ends that the logs had when
// it began. The partitions that the usual partitioners give the key come first. Its [Status] says
// what was and was not searched, so that "no match" is said only of what was read.
//
// [Finder.Trace] then gathers what is known of the groups' commits, for [Trace.Standings].
package find

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"sync"

	"lagtop/internal/background/rescue"
	"lagtop/internal/consume"
	"lagtop/internal/consume/feed"
	"lagtop/internal/decode"
	"lagtop/kafka/conn"
	"lagtop/kafka/write"
	"lagtop/model"
	"lagtop/model/consumer"
)

// Finder searches one cluster. It is safe for concurrent use.
type Finder struct {
	cluster *conn.Cluster
	options consume.Options
	formats *decode.Formats
}

// New takes the settings and the state directory from options. It connects to nothing.
func New(cluster *conn.Cluster, options consume.Options, formats *decode.Formats) *Finder {
	options.Bulk, options.Commit, options.Settings.Reset = true, consumer.Manual, consume.Earliest
	return &Finder{cluster, options, formats}
}

// Request is what to look for, and where.
type Request struct {
	Query
	Topics []model.Selection
	// From and Until are no commit, since there is no group.
	From, Until consumer.Start
	// MaxBytes is how much memory the hits may take. The search stops there.
	MaxBytes int
}

// NewRequest asks for all that the logs hold.
func NewRequest(topics []model.Selection, query Query, maxBytes int) Request {
	return Request{query, topics, consumer.Start{Kind: consumer.AtBeginning}, consumer.Start{Kind: consumer.AtEnd}, maxBytes}
}

// Search is a search under way, or ended. Any goroutine may call its methods.
type Search struct {
	finder  *Finder
	request Request
	key     *wantedKey
	stop    context.CancelCauseFunc
	done    chan struct{}

	mu       sync.Mutex
	status   Status
	hits     []Hit
	hitBytes int
	// feed is the one being read, of which status.Left still counts all feedOffsets.
	feed        *feed.Feed
	feedOffsets int64
}

// Start begins a search, which ends by itself, with ctx, or on [Search.Stop].
func (f *Finder) Start(ctx context.Context, request Request) *Search {
	ctx, stop := context.WithCancelCause(ctx)
	s := &Search{finder: f, request: request, stop: stop, done: make(chan struct{})}
	if key, wanted := request.Key.Get(); wanted {
		s.key = newWantedKey(key)
	}
	go func() {
		defer rescue.Terminal()
		defer close(s.done)
		defer stop(nil)
		err := s.run(ctx)
		s.update(func(status *Status) { status.Ended, status.Err = true, err })
	}()
	return s
}

// Stop ends the search early. Its hits stay.
func (s *Search) Stop() { s.stop(nil) }

// Done is closed once the search has ended.
func (s *Search) Done() <-chan struct{} { return s.done }

// Hits lists those so far, in order of time.
func (s *Search) Hits() []Hit {
	s.mu.Lock()
	hits := slices.Clone(s.hits)
	s.mu.Unlock()
	slices.SortFunc(hits, func(a, b Hit) int {
		return cmp.Or(cmp.Compare(a.Timestamp, b.Timestamp), a.Compare(b.TopicPartition), cmp.Compare(a.Offset, b.Offset))
	})
	return hits
}

// Status is how far the search has come.
func (s *Search) Status() Status {
	s.mu.Lock()
	defer s.mu.Unlock()
	status := s.status
	if s.feed != nil {
		if left, known := s.feed.Progress().Left.Get(); known {
			status.Left -= max(0, s.feedOffsets-left)
		}
	}
	return status
}

func (s *Search) update(change func(*Status)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change(&s.status)
}

// stage is the partitions of one topic that are read together.
type stage struct {
	model.Selection
	offsets int64
}

// run returns an error only if the search could not begin.
func (s *Search) run(ctx context.Context) error {
	cluster, options := s.finder.cluster, s.finder.options
	options.Topics, options.From = s.request.Topics, s.request.From
	if err := s.finder.formats.Check(options.Topics); err != nil {
		return err
	}
	topics, err := consume.Selected(ctx, cluster, &options)
	if err != nil {
		return err
	}
	bounds, err := feed.FindBounds(ctx, cluster, &options, s.request.Until)
	if err != nil {
		return err
	}
	starts, err := consume.Locate(ctx, cluster, &options, s.request.From)
	if err != nil {
		return err
	}
	for _, stage := range s.plan(topics, starts, bounds) {
		if ctx.Err() == nil {
			options.Topics = []model.Selection{stage.Selection}
			s.read(ctx, options, bounds, stage)
		}
	}
	if cause := context.Cause(ctx); cause != nil && !errors.Is(cause, context.Canceled) {
		s.update(func(status *Status) { status.fail(cause.Error()) })
	}
	return nil
}

// plan orders the partitions into stages, and notes what lies outside them.
func (s *Search) plan(topics []model.Topic, starts map[model.TopicPartition]consume.Position, bounds *feed.Bounds) []stage {
	partitions, likely := slices.SortedFunc(maps.Keys(starts), model.TopicPartition.Compare), s.likelyPartitions(topics)
	var first, later []stage
	var shortened []model.TopicPartition
	var total int64
	for _, p := range partitions {
		stages := &later
		if slices.Contains(likely, p) {
			stages = &first
		}
		if len(*stages) == 0 || (*stages)[len(*stages)-1].Topic != p.Topic {
			*stages = append(*stages, stage{Selection: model.Selection{Topic: p.Topic}})
		}
		last, start := &(*stages)[len(*stages)-1], starts[p]
		offsets := max(0, bounds.End(p)-start.Offset)
		last.Partitions, last.offsets, total = append(last.Partitions, p.Partition), last.offsets+offsets, total+offsets
		if start.Offset > 0 && start.Offset == start.Log.Start.Value() {
			shortened = append(shortened, p)
		}
	}
	s.update(func(status *Status) {
		status.Partitions, status.Unfinished, status.Shortened = partitions, partitions, shortened
		status.Total, status.Left, status.Held = total, total, bounds.Remarks
	})
	return slices.Concat(first, later)
}

// likelyPartitions are those that the usual partitioners choose for the key. The last N records
// have none, since a later stage would count them from a later end.
func (s *Search) likelyPartitions(topics []model.Topic) (likely []model.TopicPartition) {
	if s.key == nil || s.request.From.Kind == consumer.AtLast {
		return nil
	}
	decoder := s.finder.formats.NewDecoder().Only(decode.Key)
	for _, topic := range topics {
		for _, key := range s.key.likelyBytes(decoder, topic.Name) {
			for _, number := range write.UsualPartitions(key, int32(len(topic.Leaders))) {
				likely = append(likely, model.TopicPartition{Topic: topic.Name, Partition: number})
			}
		}
	}
	return likely
}

// maxWorkers is as many as one feed can keep busy.
const maxWorkers = 4

func (s *Search) read(ctx context.Context, options consume.Options, bounds *feed.Bounds, stage stage) {
	notify := func(note consumer.Note) {
		s.update(func(status *Status) { status.Notes = append(slices.Clip(status.Notes), note.Text) })
	}
	source, err := feed.Open(ctx, s.finder.cluster, options, 1, bounds, notify)
	if err != nil {
		s.stop(fmt.Errorf("reading %s: %w", stage.Topic, err))
		return
	}
	s.update(func(*Status) { s.feed, s.feedOffsets = source, stage.offsets })
	var workers sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), maxWorkers) {
		workers.Go(func() {
			defer rescue.Terminal()
			s.newWorker().work(ctx, source)
		})
	}
	workers.Wait()
	stopped := ctx.Err() != nil
	err = source.Close()
	s.update(func(status *Status) {
		s.feed = nil
		switch {
		case stopped:
		case err != nil:
			status.fail(err.Error())
		default:
			status.Unfinished = slices.DeleteFunc(slices.Clone(status.Unfinished), stage.Contains)
		}
		status.Left -= stage.offsets
	})
}
