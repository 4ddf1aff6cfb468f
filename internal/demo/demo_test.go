package demo

import (
	"runtime"
	"testing"
	"time"

	"lagtop/internal/testkit/kafkatest"
)

func start(t testing.TB) (*Demo, *kafkatest.Cluster) {
	if testing.Short() {
		t.Skip("runs the demo for seconds")
	}
	s := newScenario()
	s.crashAfter = 2 * time.Second
	d, err := startScenario(t.Context(), s)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(d.Close)
	c, err := kafkatest.Attach(d.Addr())
	if err != nil {
		t.Fatal(err)
	}
	return d, c
}

func TestBillingIsBlockedByOneRecordAndCuredBySkippingIt(t *testing.T) {
	t.Parallel()
	d, c := start(t)
	bad := d.scenario.group("billing").bad
	for _, r := range c.Read(t, "orders", bad.partition) {
		if failed := charge(r.Value) != nil; failed != (r.Offset == bad.offset) {
			t.Fatalf("offset %d fails: %v, value %s", r.Offset, failed, r.Value)
		}
		if age := time.Since(r.Timestamp); r.Offset == bad.offset && (age < 4*time.Minute || age > 7*time.Minute) {
			t.Errorf("the bad record is %v old, want 4m", age)
		}
	}
	seeded := d.scenario.group("billing").topic.seeded
	kafkatest.Until(t, "other partitions advance", func() bool { return c.Committed(t, "billing", "orders", 0) > seeded })
	c.AwaitState(t, "billing", "Empty")
	if got := c.Committed(t, "billing", "orders", bad.partition); got != bad.offset {
		t.Fatalf("billing is at %d, want %d", got, bad.offset)
	}
	c.Commit(t, "billing", "orders", -1, -1, -1, bad.offset+1)
	kafkatest.Until(t, "billing catches up", func() bool { return c.Committed(t, "billing", "orders", bad.partition) > seeded })
}

func TestACooperativeGroupWithALateMemberHasFormedAtTheStart(t *testing.T) {
	t.Parallel()
	s := newScenario()
	checkout := s.group("checkout")
	checkout.comes = &rhythm{delay: 1500 * time.Millisecond, stay: time.Hour, period: 2 * time.Hour}
	s.groups = []*group{checkout}
	d, err := startScenario(t.Context(), s)
	if err != nil {
		t.Fatal(err)
	}
	defer d.Close()
	for _, m := range d.cluster.GroupInfo("checkout").Members {
		if got := m.Assignment["orders"]; len(got) != 2 {
			t.Errorf("%s owns %v, want two partitions", m.ClientID, got)
		}
	}
}

// idle is a seeded cluster with no workloads running, whose time the test can pass.
func idle(t testing.TB) (*producer, *kafkatest.Cluster) {
	d, c := start(t)
	d.cancel()
	d.running.Wait()
	return &producer{demo: d, shop: newShop()}, c
}

// pass writes hours of traffic, all of which the readers commit.
func pass(t testing.TB, p *producer, c *kafkatest.Cluster, hours int, readers ...*group) {
	for range hours * 12 {
		p.write(5 * time.Minute)
		for _, g := range readers {
			var ends []int64
			for _, log := range p.demo.cluster.PartitionInfos(g.topic.name) {
				ends = append(ends, log.HighWatermark)
			}
			c.Commit(t, g.name, g.topic.name, ends...)
		}
		for _, topic := range p.demo.scenario.topics {
			p.demo.trim(topic)
		}
	}
}

func TestLogsStayBoundedAndNothingUnreadIsDeleted(t *testing.T) {
	t.Parallel()
	p, c := idle(t)
	s := p.demo.scenario
	s.topics = []*topic{s.group("billing").topic, s.group("notifications").topic}
	pass(t, p, c, 2, s.group("checkout"), s.group("notifications"), s.group("tracking"))
	if start, end := c.Start(t, "orders", 3), c.End(t, "orders", 3); start > s.group("billing").bad.offset || end-start != maxRecords {
		t.Errorf("the blocked partition holds %d to %d", start, end)
	}
	if start, end := c.Start(t, "shipments", 0), c.End(t, "shipments", 0); end-start != keptRead {
		t.Errorf("a partition that is read holds %d to %d", start, end)
	}
}

// BenchmarkMemoryOverTime compares the heap after 2 and 8 hours of traffic.
func BenchmarkMemoryOverTime(b *testing.B) {
	p, c := idle(b)
	s := p.demo.scenario
	readers := []*group{s.group("checkout"), s.group("notifications"), s.group("search-indexer"), s.group("analytics-backfill")}
	heapAfter := func(hours int) float64 {
		pass(b, p, c, hours, readers...)
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return float64(stats.HeapAlloc) / 1e6
	}
	b.ReportMetric(heapAfter(2), "MB-after-2h")
	b.ReportMetric(heapAfter(6), "MB-after-8h")
}

func (s *scenario) group(name string) *group {
	for _, g := range s.groups {
		if g.name == name {
			return g
		}
	}
	panic("no group " + name)
}
