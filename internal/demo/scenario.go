package demo

import (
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
	return t.seeded - int64(float64(t.seeded)*float64(ago)/float64(t.span))
}

// group is an application that reads one topic.
type group struct {
	name     string
	topic    *topic
	members  int
	assignor func() sarama.BalanceStrategy
	// behind is how old its first unread records are at the start.
	behind time.Duration
	// perSecond is how fast it works on each partition. Zero is without limit.
	perSecond float64
	// process does the application's work on a record, if it has any.
	process func(value []byte) error
	// flaps makes its last member leave and return again and again.
	flaps bool
}

// scenario is the topics and groups of a small web shop, and their faults.
type scenario struct {
	topics []*topic
	groups []*group
	// A member retries a bad record for crashAfter, or stays for flapAfter if it flaps, and is then away for downFor.
	crashAfter, flapAfter, downFor time.Duration
	// bad is the one record that billing cannot read. Billing's commit starts on it.
	bad struct {
		group     *group
		partition int32
		offset    int64
	}
}

// parkTopic is where skipped orders can be kept.
const parkTopic = "orders.parked"

func newScenario() *scenario {
	const day = 24 * time.Hour
	var (
		orders    = &topic{"orders", 6, 8, 4800, 10 * time.Minute, (*shop).order, "storefront"}
		uploads   = &topic{"uploads", 4, 10, 1800, 3 * time.Minute, (*shop).upload, "media-api"}
		views     = &topic{"page-views", 3, 8, 12000, 25 * time.Minute, (*shop).pageView, "edge"}
		catalog   = &topic{"catalog-updates", 6, 4, 480, 2 * time.Minute, (*shop).product, "catalog-api"}
		shipments = &topic{"shipments", 2, 2, 600, 5 * time.Minute, (*shop).shipment, "warehouse"}
		invoices  = &topic{sampleTopic, 3, 0.2, 400, 4 * day, (*shop).invoice, "accounts"}
	)
	ranged, cooperative := sarama.NewBalanceStrategyRange, sarama.NewBalanceStrategyCooperativeSticky
	billing := &group{name: "billing", topic: orders, members: 1, assignor: ranged, process: charge}
	s := &scenario{
		crashAfter: 15 * time.Second, flapAfter: 6 * time.Second, downFor: 4 * time.Second,
		topics: []*topic{orders, uploads, views, catalog, shipments, invoices},
		groups: []*group{
			billing,
			{name: "checkout", topic: orders, members: 3, assignor: cooperative},
			{name: "thumbnails", topic: uploads, members: 2, assignor: ranged, behind: 45 * time.Second, perSecond: 6},
			{name: "analytics-backfill", topic: views, members: 3, assignor: ranged, behind: 24 * time.Minute, perSecond: 40},
			{name: "search-indexer", topic: catalog, members: 3, assignor: ranged, flaps: true},
			{name: "notifications", topic: shipments, members: 4, assignor: ranged},
			{name: "legacy-reports", topic: invoices, behind: sampleAge},
		},
	}
	s.bad.group, s.bad.partition, s.bad.offset = billing, 3, orders.offsetAt(4*time.Minute)
	return s
}

// firstCommit is where a group stands on a partition at the start.
func (s *scenario) firstCommit(g *group, partition int32) int64 {
	if g == s.bad.group && partition == s.bad.partition {
		return s.bad.offset
	}
	return g.topic.offsetAt(g.behind)
}
