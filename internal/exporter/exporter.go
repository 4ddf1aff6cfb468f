// Package exporter serves the monitor's states as Prometheus metrics.
//
// Each cluster's monitor hands its states to a [Cluster], which only stores the
// latest. A scrape reads what is stored, so it never waits for Kafka, and no
// refresh waits for a scrape. Every series is derived from that one state: what
// is unknown or gone is simply not written.
//
// metrics.go has lagtop's own metrics, and there is a file for each other
// exporter whose metrics can be served beside them.
package exporter

import (
	"iter"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"lagtop/internal/monitor"
	"lagtop/internal/recording/flight"
	"lagtop/internal/recording/recorder"
	"lagtop/model"
	"lagtop/model/format"
	"lagtop/model/rebalance"
)

// Compat names another exporter, whose metrics can be served too.
type Compat string

// The other exporters.
const (
	KafkaExporter    Compat = "kafka_exporter"
	KafkaLagExporter Compat = "kafka-lag-exporter"
)

// Options choose the metrics.
type Options struct {
	// Partitions adds series for each partition of each group.
	Partitions bool
	Compat     []Compat
	// Version is lagtop's.
	Version string
}

// NeedsAllPartitions reports whether the monitor's focus must have AllPartitions.
func (o Options) NeedsAllPartitions() bool { return slices.Contains(o.Compat, KafkaExporter) }

// Exporter is the handler of /metrics.
type Exporter struct {
	families []family
	process  prometheus.Gatherer
	clusters []*Cluster
	// published counts the states of all clusters.
	published atomic.Uint64

	// mu is for scrapes only, which take turns to see that the page is up to date.
	mu   sync.Mutex
	page page
}

// New returns an exporter with no clusters.
func New(options Options) *Exporter {
	families := slices.Concat(clusterFamilies(options.Version), groupFamilies(), topicFamilies())
	if options.Partitions {
		families = append(families, partitionFamilies()...)
	}
	if slices.Contains(options.Compat, KafkaExporter) {
		families = append(families, kafkaExporterFamilies()...)
	}
	if slices.Contains(options.Compat, KafkaLagExporter) {
		families = append(families, kafkaLagExporterFamilies()...)
	}
	return &Exporter{families: families, process: processMetrics()}
}

// Cluster takes one monitor's states.
type Cluster struct {
	exporter *Exporter
	log      func(string)
	latest   atomic.Pointer[view]
}

// AddCluster must not be called once scrapes have begun. log takes a line when the cluster or the disk fails
// or returns. recorder may be nil; with one, the alarms that stood when lagtop last ran are held.
func (e *Exporter) AddCluster(name string, started time.Time, recorder *flight.Recorder, log func(string)) *Cluster {
	first := &view{State: &monitor.State{}, cluster: name, started: started}
	if recorder != nil {
		first.keeper = newKeeper(recorder)
		earlier, err := first.keeper.alarms.load()
		if err != nil {
			log("starting without the alarms of the last run: " + err.Error())
		}
		first.alarms = earlier.resumed(started)
	}
	c := &Cluster{exporter: e, log: log}
	c.latest.Store(first)
	e.clusters = append(e.clusters, c)
	return c
}

// Follow serves and records each state until they end, and then closes the recorder.
func (c *Cluster) Follow(states iter.Seq[*monitor.State]) {
	keeper := c.latest.Load().keeper
	if keeper != nil {
		go keeper.run(c.log)
		defer keeper.close()
	}
	for state := range states {
		before, after := c.publish(state)
		if keeper != nil {
			keeper.add(recorder.RefreshOf(state), after.alarms)
		}
		c.logChanges(before, after)
	}
}

func (c *Cluster) publish(state *monitor.State) (before, after *view) {
	before = c.latest.Load()
	after = new(*before)
	after.State, after.current = state, sync.OnceValue(state.Current)
	if state.Err == nil {
		after.alarms = before.alarms.next(state, before.Err != nil)
		after.rebalances = countRebalances(before.rebalances, state, before.started)
	}
	c.latest.Store(after)
	c.exporter.published.Add(1)
	return before, after
}

// logChanges gives the reasons behind lagtop_up and lagtop_problems, which no label may hold.
func (c *Cluster) logChanges(before, after *view) {
	switch {
	case after.Err != nil && before.Err == nil:
		c.log("no answer, retrying: " + after.Err.Error())
	case after.isUp() && !before.isUp():
		c.log("watching " + format.Count(len(after.Groups), "group"))
	}
	if hadProblems := before.isUp() && len(before.Snapshot.Problems) > 0; after.isUp() && !hadProblems {
		for _, problem := range after.Snapshot.Problems {
			c.log(problem.Message)
		}
	}
}

// countRebalances adds a state's new rebalances to the counts, and drops the groups that are gone.
func countRebalances(before map[string]int, state *monitor.State, since time.Time) map[string]int {
	counts := make(map[string]int, len(before))
	exists := func(name string) bool {
		g := state.Group(name)
		return g != nil && g.Status != model.GroupNotFound
	}
	for name, count := range before {
		if exists(name) {
			counts[name] = count
		}
	}
	for _, event := range state.Timeline.Fresh {
		if event.Kind == rebalance.KindRebalance && !event.Time.Before(since) && exists(event.Group) {
			counts[event.Group]++
		}
	}
	return counts
}
