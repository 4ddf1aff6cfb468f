// Package simulation plays consumer groups with their topics, for tests of the diagnosis.
//
// It models what producers, consumers and coordinators do, and knows nothing of
// the rules: consumers poll batches, drain one partition's fetch before the next,
// commit in the style of their client library, and stop for rebalances. An
// [Observer] turns the [World] into the snapshots that lagtop would have read.
// A world has one group, and an [Estate] is several.
// The same seed gives the same run.
package simulation

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"time"

	"lagtop/model"
)

// App describes an application. Times are counted from the world's beginning.
type App struct {
	// The names are billing, orders and api unless they are given.
	GroupName, TopicName, ClientPrefix string

	Partitions, Members int
	// Topics is over how many the partitions are spread, if several. Range shares each out by itself.
	Topics           int
	Range, Compacted bool
	// Manual means that the members do not start by themselves.
	Manual bool
	// Traffic is the records that come in a second, over the whole topic.
	Traffic func(at time.Duration) float64
	// Transaction is how long the producer keeps each one open, or zero for none. AbortShare of them abort.
	Transaction time.Duration
	AbortShare  float64
	Retention   model.Retention

	// Capacity is the records that one member processes in a second.
	Capacity float64
	// Quota is the bytes that all members together may fetch in a second, or zero.
	Quota int64
	// KeepsPosition means that the consumers go on from a position of their own, whatever the commit.
	KeepsPosition bool
	// Batch is max.poll.records, and Fetch how many records of one partition are worked through before the next.
	Batch, Fetch int64
	Commit       CommitStyle
	CommitEvery  time.Duration
	// FlushEvery is how long a sink holds a partition's records before it may commit them, or zero.
	FlushEvery time.Duration

	// Standalone consumers assign themselves partitions and never join, as Flink's do.
	Standalone  bool
	Static      bool
	Cooperative bool
	Session     time.Duration
}

// CommitStyle is what a consumer commits, when CommitEvery has passed and it is between two batches.
type CommitStyle int

const (
	// Always is Java's auto-commit: the position of every partition, moved or not.
	Always CommitStyle = iota
	// Changed is the way of librdkafka, sarama and Spring: the offset after the last record, where that moved.
	Changed
)

// tick is the step of the world's clock.
const tick = 100 * time.Millisecond

// World is an [App] at work. Its App may be changed at any time.
type World struct {
	App
	// Now is the time since the beginning.
	Now time.Duration

	rand       *rand.Rand
	agenda     []appointment
	partitions []*partition
	producer   producer
	group      group
	// entries are the group's records in the offsets topic.
	entries []logEntry
	// changes are the journal's.
	changes []model.OffsetChange
	// outage means that the brokers serve nobody.
	outage bool
}

type appointment struct {
	at time.Duration
	do func()
}

// New returns a world at its beginning, with an empty topic and the members just started.
func New(app App, seed uint64) *World {
	app.GroupName, app.TopicName = cmp.Or(app.GroupName, "billing"), cmp.Or(app.TopicName, "orders")
	app.ClientPrefix = cmp.Or(app.ClientPrefix, "api")
	w := &World{App: app, rand: rand.New(rand.NewPCG(seed, 0))}
	w.AddPartitions(app.Partitions)
	w.group.known = app.Partitions
	if !app.Manual {
		w.StartAll()
	}
	return w
}

// In has something happen after a delay.
func (w *World) In(delay time.Duration, do func()) {
	at := w.Now + delay
	i, _ := slices.BinarySearchFunc(w.agenda, at+1, func(a appointment, at time.Duration) int { return cmp.Compare(a.at, at) })
	w.agenda = slices.Insert(w.agenda, i, appointment{at, do})
}

// Run lets time pass.
func (w *World) Run(d time.Duration) {
	for until := w.Now + d; w.Now < until; {
		w.Now += tick
		for len(w.agenda) > 0 && w.agenda[0].at <= w.Now {
			next := w.agenda[0]
			w.agenda = w.agenda[1:]
			next.do()
		}
		if !w.outage {
			w.produce()
			w.coordinate()
			for _, m := range w.group.members {
				w.consume(m)
			}
		}
	}
}

// Outage takes the brokers away for a while, from the application and its observers alike.
func (w *World) Outage(d time.Duration) {
	w.outage = true
	w.In(d, func() {
		w.outage = false
		for _, m := range w.group.members {
			m.busyUntil = max(m.busyUntil, w.Now+w.between(time.Second, 10*time.Second)) // reconnect.backoff.max.ms
		}
	})
}

func (w *World) between(least, most time.Duration) time.Duration {
	return least + time.Duration(w.rand.Int64N(int64(most-least)+1))
}

// wallTime is a time of the world by the clocks of its brokers and producers.
func wallTime(at time.Duration) time.Time { return time.Unix(1_800_000_000, int64(at)) }
