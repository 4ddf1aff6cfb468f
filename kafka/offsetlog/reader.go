// Package offsetlog reads __consumer_offsets, where coordinators record every
// commit and every change of membership, and adds what it finds to snapshots.
//
// Reading happens in the background, in one errand a broker for each refresh, and
// a snapshot gets whatever has arrived; so no lag figure ever waits for it. The
// topic can be huge. Each partition has a byte budget for getting to its end,
// and skips ahead when that will not do; its [model.Coverage] says from when on
// nothing is missing. Commits are boiled down to a trail for each partition.
package offsetlog

import (
	"context"
	"maps"
	"slices"
	"time"

	"lagtop/kafka/conn"
	"lagtop/kafka/fetch"
	"lagtop/model"
)

// retryClosed is how long a refusal stands. Brokers log each one.
const retryClosed = 10 * time.Minute

// Options say how much to read, and whether to wait for it.
type Options struct {
	// Since is how far before the first snapshot the timeline should begin.
	Since time.Duration
	// Budget is the bytes to spend on the past of a named group's partition, and on all others together.
	Budget int64
	// Wait is how long the first snapshot may wait for the past: that of the named
	// groups, or with All of every group. With neither, nothing is read before the second.
	Wait time.Duration
	All  bool
}

// Reader follows the offsets topic of one cluster. Its calls must not overlap.
type Reader struct {
	pool    *conn.Pool
	options Options
	scope   context.Context
	end     context.CancelFunc
	*progress
}

// progress is how far the reading of one topic has got.
type progress struct {
	topicID    [16]byte
	horizon    time.Time
	previous   time.Time
	partitions []*partition
	inbox      inbox
	ledger     ledger
	// away has the errand that each broker is on, and reached those whose last one succeeded.
	away    map[int32]*errand
	reached map[int32]bool
	back    chan outcome
	turn    int
	closed  string
	// closedAt is when the topic was refused, and askedRetention whether that setting was looked up.
	closedAt       time.Time
	askedRetention bool
}

type outcome struct {
	*errand
	err error
}

// New returns a reader that the caller must close. It connects only once there is something to read.
func New(cluster *conn.Cluster, options Options) *Reader {
	scope, end := context.WithCancel(context.Background())
	return &Reader{pool: cluster.NewPool(0), options: options, scope: scope, end: end}
}

// Close ends the reading and closes the connections.
func (r *Reader) Close() {
	r.end()
	r.pool.Close()
}

// Annotate fills in a snapshot's OffsetLog and its rows' CommittedAt with what
// has been read, and starts reading for the next. It waits only as [Options] say.
func (r *Reader) Annotate(ctx context.Context, snapshot *model.Snapshot, focus model.Focus) {
	topic := snapshot.Topic(model.OffsetsTopic)
	if topic == nil || len(topic.Leaders) == 0 {
		if slices.ContainsFunc(snapshot.Groups, func(g model.Group) bool { return g.Described() }) {
			snapshot.OffsetLog.Closed = "the cluster does not show it to this user"
		}
		return
	}
	first := r.progress == nil
	if first || r.topicID != topic.ID || len(r.partitions) != len(topic.Leaders) {
		r.progress = newProgress(topic, snapshot.Time.Add(-r.options.Since))
	}
	r.collect(snapshot.Time)
	waits := first && r.options.Wait > 0
	switch {
	case waits && !r.options.All && len(focus.Named) == 0:
		return
	case waits:
		r.dispatch(topic, focus, r.options.All)
		r.await(ctx, snapshot.Time)
	default:
		defer r.dispatch(topic, focus, false)
	}

	deliveries, retention := r.inbox.empty()
	records := r.ledger.take(deliveries, snapshot, !waits)
	snapshot.OffsetLog = model.OffsetLog{Closed: r.closed, Horizon: r.horizon}
	if r.closed == "" {
		snapshot.OffsetLog = model.OffsetLog{
			Horizon: r.horizon, Coverage: r.ledger.coverage, Records: records,
			Skipped: r.ledger.skipped, Commits: r.ledger.sorted, Retention: retention,
		}
	}
	dateCommits(snapshot, r.previous)
	r.previous = snapshot.Time
}

func newProgress(topic *model.Topic, horizon time.Time) *progress {
	p := &progress{
		topicID: topic.ID, horizon: horizon, away: map[int32]*errand{}, reached: map[int32]bool{},
		back:   make(chan outcome, len(topic.Leaders)),
		ledger: ledger{coverage: make([]model.Coverage, len(topic.Leaders)), commits: map[string]model.GroupCommits{}},
	}
	for number := range topic.Leaders {
		p.partitions = append(p.partitions, &partition{number: int32(number)})
	}
	return p
}

// dispatch sends an errand to each broker that is not on one. With hurry, every partition is read to its end.
func (r *Reader) dispatch(topic *model.Topic, focus model.Focus, hurry bool) {
	if r.closed != "" && time.Since(r.closedAt) < retryClosed {
		return
	}
	wanted := filter{horizon: r.horizon}
	named := map[int32]bool{}
	for _, group := range focus.Named {
		named[model.OffsetsPartition(group, len(r.partitions))] = true
	}
	if focus.Only {
		wanted.only = map[string]bool{}
		for _, group := range focus.Named {
			wanted.only[group] = true
		}
	}

	errands := map[int32]*errand{}
	r.turn++ // a fetch serves partitions in order, so each takes its turn at the front
	for i := range r.partitions {
		p := r.partitions[(i+r.turn)%len(r.partitions)]
		leader := topic.Leaders[p.number]
		if p.busy || leader == model.NoLeader || r.away[leader] != nil || focus.Only && !named[p.number] {
			continue
		}
		e := errands[leader]
		if e == nil {
			e = &errand{pool: r.pool, inbox: &r.inbox, broker: leader, wanted: wanted, introduce: !r.reached[leader], sessions: map[string]time.Duration{}}
			errands[leader] = e
		}
		if p.busy, p.budget = true, r.options.Budget/int64(len(r.partitions)); named[p.number] {
			p.deepen(r.options.Budget, r.horizon)
		}
		if named[p.number] || hurry {
			e.partitions, e.urgent = slices.Insert(e.partitions, 0, p), e.urgent+1
		} else {
			e.partitions = append(e.partitions, p)
		}
	}
	for _, broker := range slices.Sorted(maps.Keys(errands)) {
		e := errands[broker]
		e.askRetention, r.askedRetention, r.away[broker] = !r.askedRetention, true, e
		go func(back chan<- outcome) { back <- outcome{e, e.run(r.scope)} }(r.back)
	}
}

// collect takes back the errands that have ended.
func (r *Reader) collect(now time.Time) {
	for {
		select {
		case o := <-r.back:
			r.settle(o, now)
		default:
			return
		}
	}
}

func (r *Reader) await(ctx context.Context, now time.Time) {
	ctx, cancel := context.WithTimeout(ctx, r.options.Wait)
	defer cancel()
	for len(r.away) > 0 {
		select {
		case o := <-r.back:
			r.settle(o, now)
		case <-ctx.Done():
			return
		}
	}
}

func (r *Reader) settle(o outcome, now time.Time) {
	delete(r.away, o.broker)
	for _, p := range o.partitions {
		p.busy = false
	}
	switch r.reached[o.broker] = o.err == nil; {
	case o.err == nil:
		r.closed = ""
	case isRefusal(o.err):
		r.closed, r.closedAt = fetch.Explain(o.err), now
	case o.askRetention:
		r.askedRetention = false
	}
}
