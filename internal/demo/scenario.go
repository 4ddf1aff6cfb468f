package demo

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/IBM/sarama"
)

// topic is a stream of records that began before the demo did.
type topic struct {
	name       string
	partitions int32
	// perSecond is each partition's traffic while the demo runs.
	perSecond float64
	// Each partition starts with seeded records, spread evenly over the past span.
	seeded int64
	span   time.Duration
	write  func(*shop) (key, value string)
	source string
}

// offsetAt is the seeded record that was written that long before the start.
func (t *topic) offsetAt(ago time.Duration) int64 {
	return max(0, t.seeded-int64(float64(t.seeded)*float64(ago)/float64(t.span)))
}

// group is an application that reads one topic.
type group struct {
	name  string
	topic *topic
	// members is how many instances the demo runs.
	members  int
	assignor func() sarama.BalanceStrategy
	// client, if set, is its client id, and subnet that of its hosts.
	client string
	subnet int
	// past is when its members ran before the start, and commitEvery how often they committed.
	past        []stay
	commitEvery time.Duration
	// Since slowFor before the start, when it was that far behind, it works on each partition at perSecond. Zero is without limit.
	perSecond       float64
	slowFor, behind time.Duration
	// process does the application's work on a record, if it has any.
	process func(value []byte) error
	// batch, if set, has it commit only after that many records, or at the end of the log.
	batch int64
	// bad, if set, is the one record that it cannot process.
	bad *badRecord
	// comes, if set, makes its last member leave and return again and again.
	comes *rhythm
	// forgotten means that records are deleted whether or not it has read them.
	forgotten bool
}

// badRecord blocks a group, whose commit is at the start of the batch that it is in.
type badRecord struct {
	partition int32
	offset    int64
	write     func(*shop) (key, value string)
}

// blockedAt is the commit that the group cannot get past on its bad record's partition.
func (g *group) blockedAt() int64 { return g.bad.offset - g.bad.offset%max(g.batch, 1) }

// rhythm has a member stay that long, once in every period, and first after a delay.
type rhythm struct{ delay, stay, period time.Duration }

func (g *group) clientID(member int) string {
	return cmp.Or(g.client, fmt.Sprintf("%s-%d", g.name, member))
}

func (g *group) host(member int) clientHost {
	return clientHost(fmt.Sprintf("10.0.%d.%d", g.subnet, 11+member))
}

// scenario is the topics and groups of a small web shop, and their faults.
type scenario struct {
	topics []*topic
	groups []*group
	// A member retries a bad record for crashAfter, and is then away for downFor.
	crashAfter, downFor time.Duration
}

// parkTopic is where skipped orders can be kept.
const parkTopic = "orders.parked"

const (
	day = 24 * time.Hour
	// pastSpan is how long the shop's services have run at the start.
	pastSpan = 15 * time.Minute
	// blockedFor is the age of billing's bad record.
	blockedFor = 4 * time.Minute
)

func newScenario() *scenario {
	const minute, second = time.Minute, time.Second
	var (
		orders    = &topic{"orders", 6, 8, 7200, pastSpan, (*shop).order, "storefront"}
		uploads   = &topic{"uploads", 4, 10, 9000, pastSpan, (*shop).upload, "media-api"}
		views     = &topic{"page-views", 3, 8, 14400, 30 * minute, (*shop).pageView, "edge"}
		catalog   = &topic{"catalog-updates", 6, 4, 3600, pastSpan, (*shop).product, "catalog-api"}
		shipments = &topic{"shipments", 2, 2, 3600, 30 * minute, (*shop).shipment, "warehouse"}
		payments  = &topic{"payments", 2, 0.5, 1800, time.Hour, (*shop).payment, "gateway"}
		invoices  = &topic{sampleTopic, 3, 0.2, 400, 4 * day, (*shop).invoice, "accounts"}
	)
	s := &scenario{crashAfter: 15 * second, downFor: 4 * second, topics: []*topic{orders, uploads, views, catalog, shipments, payments, invoices}}
	crashes, flaps, runs := s.crashAfter+s.downFor, rhythm{0, 6 * second, 10 * second}, rhythm{2 * minute, 20 * second, 5 * minute}
	const restarts, flapped, deployed, replaced = 12, 15, 3 * minute, 10 * minute
	s.groups = []*group{
		{
			name: "billing", topic: orders, members: 1, process: charge, bad: &badRecord{3, orders.offsetAt(blockedFor), (*shop).malformedOrder},
			past: append(together(1, pastSpan, blockedFor-s.crashAfter), repeated(0, restarts, crashes, s.crashAfter, 0)...),
		},
		{name: "checkout", topic: orders, members: 3, assignor: sarama.NewBalanceStrategyCooperativeSticky, past: together(3, pastSpan, 0)},
		{
			name: "thumbnails", topic: uploads, members: 2, perSecond: 6, slowFor: deployed,
			past: []stay{{0, pastSpan, deployed + 12*second}, {1, pastSpan, deployed + 3*second}, {0, deployed + 9*second, 0}, {1, deployed, 0}},
		},
		{name: "analytics-backfill", topic: views, members: 3, perSecond: 40, slowFor: 90 * second, behind: views.span, past: together(3, 90*second, 0)},
		{
			name: "search-indexer", topic: catalog, members: 3, comes: &flaps,
			past: slices.Concat(together(2, pastSpan, 0), []stay{{2, pastSpan, flapped*flaps.period - flaps.stay}}, repeated(2, flapped, flaps.period, flaps.stay, 0)),
		},
		{name: "notifications", topic: shipments, members: 4, past: together(4, replaced, 0)},
		{name: "payouts", topic: payments, members: 1, comes: &runs, past: repeated(0, 11, runs.period, runs.stay, runs.period-runs.delay)},
		{name: "legacy-reports", topic: invoices, commitEvery: 15 * minute, past: together(1, invoices.span, sampleAge)},
		{name: "notifications-old", topic: shipments, forgotten: true, past: together(2, shipments.span, replaced-20*second)},
		{name: "console-consumer-48213", topic: orders, forgotten: true, client: "console-consumer", past: together(1, 12*minute, 11*minute+20*second)},
		{name: "console-consumer-9077", topic: payments, forgotten: true, client: "console-consumer", past: together(1, 41*minute, 40*minute+45*second)},
		{
			name: "tracking", topic: shipments, members: 1, process: track, batch: 20, bad: &badRecord{1, shipments.offsetAt(blockedFor/2) + 7, (*shop).malformedShipment},
			past: append(together(1, pastSpan, blockedFor/2-s.crashAfter), repeated(0, restarts/2, crashes, s.crashAfter, 0)...),
		},
	}
	for i, g := range s.groups {
		g.subnet, g.commitEvery = 4+i, cmp.Or(g.commitEvery, 3*second)
		if g.assignor == nil {
			g.assignor = sarama.NewBalanceStrategyRange
		}
	}
	return s
}

// commitAt is what a group would commit on a partition that long before the start.
func (s *scenario) commitAt(g *group, partition int32, ago time.Duration) int64 {
	switch {
	case g.bad != nil && partition == g.bad.partition:
		return min(g.blockedAt(), g.topic.offsetAt(ago))
	case ago < g.slowFor:
		return g.topic.offsetAt(g.slowFor+g.behind) + int64(g.perSecond*(g.slowFor-ago).Seconds())
	}
	return g.topic.offsetAt(ago)
}

// firstCommit is where a group stands on a partition at the start.
func (s *scenario) firstCommit(g *group, partition int32) int64 {
	return s.commitAt(g, partition, g.lastRan())
}
