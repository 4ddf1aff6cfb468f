package exporter

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/prometheus/client_golang/prometheus/testutil/promlint"
	"github.com/prometheus/common/expfmt"
	prommodel "github.com/prometheus/common/model"

	"lagtop/internal/monitor"
	"lagtop/internal/testkit/parttest"
	"lagtop/model"
	"lagtop/model/diagnose"
)

var start = time.Unix(1_800_000_000, 0)

func ignore(string) {}

func scrapeText(t testing.TB, e *Exporter) string {
	t.Helper()
	answer := httptest.NewRecorder()
	e.ServeHTTP(answer, httptest.NewRequest(http.MethodGet, "/metrics", nil))
	if answer.Code != http.StatusOK {
		t.Fatalf("got %d: %s", answer.Code, answer.Body)
	}
	return answer.Body.String()
}

// scrape returns the series whose names have the prefix, each as its name and label values.
func scrape(t testing.TB, e *Exporter, prefix string) map[string]float64 {
	t.Helper()
	parser := expfmt.NewTextParser(prommodel.LegacyValidation)
	families, err := parser.TextToMetricFamilies(strings.NewReader(scrapeText(t, e)))
	if err != nil {
		t.Fatal(err)
	}
	all := map[string]float64{}
	for name, family := range families {
		if !strings.HasPrefix(name, prefix) {
			continue
		}
		for _, series := range family.Metric {
			key := name
			for _, label := range series.Label {
				key += " " + label.GetValue()
			}
			if _, twice := all[key]; twice {
				t.Fatalf("%q is there twice", key)
			}
			all[key] = series.Gauge.GetValue() + series.Counter.GetValue()
		}
	}
	return all
}

func expect(t *testing.T, e *Exporter, prefix string, want map[string]float64) {
	t.Helper()
	if diff := cmp.Diff(want, scrape(t, e, prefix)); diff != "" {
		t.Errorf("%s (-want +got):\n%s", prefix, diff)
	}
}

// serving is an exporter of a cluster "c" with these groups.
func serving(options Options, groups ...model.Group) (*Exporter, *Cluster) {
	e := New(options)
	c := e.AddCluster("c", start, nil, ignore)
	c.publish(monitor.NewMemory(nil).Fold(parttest.Snapshot(start, groups...)))
	return e, c
}

func TestUnknownIsAbsentAndAPartialTotalIsFlagged(t *testing.T) {
	half := parttest.Group("half", "orders", []string{"api-1"}, 5, 7)
	half.Rows[1].Log = model.Log{Fault: model.StatusNoLeader}
	half.Rows[0].Head.Time = model.TimestampOf(start.Add(-time.Minute))
	none := parttest.Group("none", "orders", nil, 5)
	none.Rows[0].Committed = model.Offset{}
	e, _ := serving(Options{Partitions: true}, half, none, parttest.Group("done", "orders", nil, 0), model.Group{Name: "denied", Status: model.GroupDenied})

	expect(t, e, "lagtop_group_lag", map[string]float64{
		"lagtop_group_lag c done": 0, "lagtop_group_lag_partial c done": 0, "lagtop_group_lag c half": 5, "lagtop_group_lag_partial c half": 1,
	})
	expect(t, e, "lagtop_group_age", map[string]float64{
		"lagtop_group_age_seconds c done": 0, "lagtop_group_age_estimated c done": 0, "lagtop_group_age_seconds c half": 60, "lagtop_group_age_estimated c half": 1,
	})
	expect(t, e, "lagtop_group_topic_age", map[string]float64{"lagtop_group_topic_age_seconds c done orders": 0, "lagtop_group_topic_age_seconds c half orders": 60})
	expect(t, e, "lagtop_group_partition_lag", map[string]float64{"lagtop_group_partition_lag c done orders 0": 0, "lagtop_group_partition_lag c half orders 0": 5})
	expect(t, e, "lagtop_group_members", map[string]float64{"lagtop_group_members c done": 0, "lagtop_group_members c half": 1, "lagtop_group_members c none": 0})
	expect(t, e, "lagtop_group_in_", map[string]float64{})
	if health := scrape(t, e, "lagtop_group_health"); len(health) != 4 || health["lagtop_group_health c denied unknown"] != 1 {
		t.Errorf("got %v", health)
	}
	if problems, err := promlint.New(strings.NewReader(scrapeText(t, e))).Lint(); err != nil || len(problems) > 0 {
		t.Errorf("got %v and %v", problems, err)
	}
}

func TestFiguresOfASilentCoordinatorAreFlaggedAndThenGo(t *testing.T) {
	e, c := serving(Options{})
	for silence, want := range map[time.Duration]map[string]float64{
		maxStale:               {"lagtop_group_lag c billing": 5, "lagtop_group_lag_partial c billing": 1},
		maxStale + time.Second: {},
	} {
		snapshot := parttest.Snapshot(start, parttest.Group("billing", "orders", nil, 5))
		snapshot.Time, snapshot.Groups[0].Status = start.Add(silence), model.GroupStale
		c.publish(parttest.State(snapshot))
		expect(t, e, "lagtop_group_lag", want)
	}
}

func TestADeadClusterSpoilsOnlyItsOwnSeries(t *testing.T) {
	e := New(Options{Compat: []Compat{KafkaExporter, KafkaLagExporter}})
	state := parttest.State(parttest.Snapshot(start, parttest.Group("billing", "orders", nil, 5)))
	e.AddCluster("well", start, nil, ignore).publish(state)
	e.AddCluster("starting", start, nil, ignore)
	dead, failed := e.AddCluster("dead", start, nil, ignore), *state
	dead.publish(state)
	failed.Err = errors.New("connection refused")
	dead.publish(&failed)

	expect(t, e, "lagtop_up", map[string]float64{"lagtop_up well": 1, "lagtop_up dead": 0})
	expect(t, e, "lagtop_last", map[string]float64{"lagtop_last_refresh_timestamp_seconds well": 1.8e9, "lagtop_last_refresh_timestamp_seconds dead": 1.8e9})
	expect(t, e, "lagtop_group_lag", map[string]float64{"lagtop_group_lag well billing": 5, "lagtop_group_lag_partial well billing": 0})
	for series := range scrape(t, e, "kafka_") {
		if strings.Fields(series)[1] != "well" {
			t.Errorf("got %s", series)
		}
	}
}

func TestNamesStayTextAndStayApart(t *testing.T) {
	var groups []model.Group
	for _, name := range []string{"", "a\"} 1\nup{x=\"\\", "ünï", "\x1b[2J", `\x1b[2J`, "\xff"} {
		groups = append(groups, parttest.Group(name, "orders", nil, 1))
	}
	e, _ := serving(Options{}, groups...)
	want := map[string]float64{}
	for _, label := range []string{"", "a\"} 1\nup{x=\"\\", "ünï", `\x1b[2J\`, `\x1b[2J`, `\xff`} {
		want["lagtop_group_members c "+label] = 0
	}
	expect(t, e, "lagtop_group_members", want)
}

func TestAMetricIsDescribedOnceHoweverManySeriesItHas(t *testing.T) {
	e, _ := serving(Options{Partitions: true}, parttest.Group("wide", "orders", nil, make([]int64, 2*batchSize+1)...))
	if n := len(scrape(t, e, "lagtop_group_partition_lag")); n != 2*batchSize+1 {
		t.Errorf("got %d series", n)
	}
}

func TestRebalancesAreCountedAndGoWithTheirGroup(t *testing.T) {
	e, c := serving(Options{})
	memory, at := monitor.NewMemory(nil), start
	show := func(groups ...model.Group) {
		at = at.Add(2 * time.Second)
		c.publish(memory.Fold(parttest.Snapshot(at, groups...)))
	}
	for _, clients := range [][]string{{"api-1"}, {"api-1", "api-2"}, {"api-1", "api-2"}, {"api-1"}, {"api-1"}} {
		show(parttest.Group("billing", "orders", clients, 0, 0))
	}
	expect(t, e, "lagtop_group_rebalances", map[string]float64{"lagtop_group_rebalances_total c billing": 2})
	show()
	if text := scrapeText(t, e); strings.Contains(text, "billing") || len(c.latest.Load().rebalances) > 0 {
		t.Errorf("the group is still in\n%s", text)
	}
}

// unevenGroup has a commit within the log, one past its end, an assigned partition without one, and a commit left on another topic.
func unevenGroup() model.Group {
	g := parttest.Group("billing", "orders", []string{"api-1"}, 5, -3, 0)
	g.Rows[0].Head.Time, g.Rows[2].Committed = model.TimestampOf(start.Add(-time.Minute)), model.Offset{}
	left := parttest.Group("", "refunds", nil, 40).Rows[0]
	left.Unsubscribed = true
	g.Rows = append(g.Rows, left)
	return g
}

func TestKafkaExportersMeanings(t *testing.T) {
	e, _ := serving(Options{Compat: []Compat{KafkaExporter}}, unevenGroup())
	expect(t, e, "kafka_consumergroup", map[string]float64{
		"kafka_consumergroup_members c billing":      1,
		"kafka_consumergroup_lag c billing orders 0": 5, "kafka_consumergroup_current_offset c billing orders 0": 1_999_995,
		"kafka_consumergroup_lag c billing orders 1": -3, "kafka_consumergroup_current_offset c billing orders 1": 2_001_003,
		"kafka_consumergroup_lag c billing orders 2": -1, "kafka_consumergroup_current_offset c billing orders 2": -1,
		"kafka_consumergroup_lag_sum c billing orders": 2, "kafka_consumergroup_current_offset_sum c billing orders": 4_000_997,
		"kafka_consumergroup_lag c billing refunds 0": 40, "kafka_consumergroup_current_offset c billing refunds 0": 1_999_960,
		"kafka_consumergroup_lag_sum c billing refunds": 40, "kafka_consumergroup_current_offset_sum c billing refunds": 1_999_960,
	})
}

func TestKafkaLagExportersMeanings(t *testing.T) {
	e, _ := serving(Options{Compat: []Compat{KafkaLagExporter}}, unevenGroup(), parttest.Group("idle", "orders", nil, 0))
	const p = "kafka_consumergroup_group_"
	expect(t, e, p+"lag", map[string]float64{
		p + "lag c c billing orders 0 /10.0.4.1 api-1": 5, p + "lag_seconds c c billing orders 0 /10.0.4.1 api-1": 60,
		p + "lag c c billing orders 1 /10.0.4.1 api-1": 0,
		p + "lag c c idle orders 0 unknown unknown":    0, p + "lag_seconds c c idle orders 0 unknown unknown": 0,
	})
	expect(t, e, p+"max", map[string]float64{p + "max_lag c c billing": 5, p + "max_lag_seconds c c billing": 60, p + "max_lag c c idle": 0, p + "max_lag_seconds c c idle": 0})
	expect(t, e, p+"topic", map[string]float64{p + "topic_sum_lag c c billing orders": 5, p + "topic_sum_lag c c idle orders": 0})
	expect(t, e, "kafka_partition_latest", map[string]float64{
		"kafka_partition_latest_offset c c orders 0": 2_000_000, "kafka_partition_latest_offset c c orders 1": 2_001_000, "kafka_partition_latest_offset c c orders 2": 2_002_000,
	})
}

func TestNoLabelHoldsAMemberID(t *testing.T) {
	e, c := serving(Options{Partitions: true, Compat: []Compat{KafkaExporter, KafkaLagExporter}})
	state := parttest.State(parttest.Snapshot(start, unevenGroup()))
	state.Groups[0].Current().Findings = []diagnose.Finding{{Kind: "yet-to-come", Severity: diagnose.Warning, Member: "api-1-id"}}
	c.publish(state)
	expect(t, e, "lagtop_finding", map[string]float64{"lagtop_finding c billing yet-to-come warning": 1})
	if text := scrapeText(t, e); strings.Contains(text, "api-1-id") {
		t.Errorf("got\n%s", text)
	}
}

// stuckWriter is a scraper that reads nothing.
type stuckWriter struct {
	*httptest.ResponseRecorder
	stuck, release chan struct{}
}

func (w stuckWriter) Write([]byte) (int, error) {
	close(w.stuck)
	<-w.release
	return 0, io.ErrClosedPipe
}

func TestAScraperThatReadsNothingHoldsUpNobody(t *testing.T) {
	e, c := serving(Options{}, parttest.Group("billing", "orders", nil, 5))
	w := stuckWriter{httptest.NewRecorder(), make(chan struct{}), make(chan struct{})}
	defer close(w.release)
	go e.ServeHTTP(w, httptest.NewRequest(http.MethodGet, "/metrics", nil))
	<-w.stuck
	c.publish(parttest.State(parttest.Snapshot(start, parttest.Group("billing", "orders", nil, 6))))
	expect(t, e, "lagtop_group_lag", map[string]float64{"lagtop_group_lag c billing": 6, "lagtop_group_lag_partial c billing": 0})
}

func TestScrapesBetweenTwoRefreshesShareOnePage(t *testing.T) {
	e, _ := serving(Options{})
	first, _ := e.currentPage()
	if second, _ := e.currentPage(); &first[0] != &second[0] {
		t.Error("the page was made twice")
	}
}

func keys(series map[string]float64) string { return fmt.Sprint(slices.Sorted(maps.Keys(series))) }
