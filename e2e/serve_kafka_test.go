//go:build kafka

package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"lagtop/internal/testkit/kafkatest"
)

// prometheus is a real one, with the packaged rules, that scrapes one lagtop twice a second.
type prometheus struct {
	*job
	addr string
}

func startPrometheus(u *user, target string) *prometheus {
	rules, err := filepath.Abs("../packaging/prometheus/lagtop.rules.yml")
	if err != nil {
		u.t.Fatal(err)
	}
	config := u.writeFile("prometheus.yml", fmt.Sprintf(`global: {scrape_interval: 500ms, evaluation_interval: 500ms}
rule_files: [%q]
scrape_configs: [{job_name: lagtop, static_configs: [{targets: [%q]}]}]
`, rules, target))
	addr := closedAddress(u.t)
	cmd := exec.Command("prometheus", "--config.file", config, "--storage.tsdb.path", filepath.Join(u.Home, "tsdb"), "--web.listen-address", addr)
	return &prometheus{u.startCommand(cmd), addr}
}

func (p *prometheus) api(path string) (data json.RawMessage, err error) {
	status, body, err := get(http.DefaultClient, "http://"+p.addr+"/api/v1/"+path)
	if err != nil || status != http.StatusOK {
		return nil, fmt.Errorf("%s: got %d, %s and %w\n%s", path, status, body, err, &p.Stderr)
	}
	var answer struct{ Data json.RawMessage }
	err = json.Unmarshal([]byte(body), &answer)
	return answer.Data, err
}

// await waits until a query has a result.
func (p *prometheus) await(query string) {
	p.t.Helper()
	kafkatest.Eventually(p.t, func() error {
		data, err := p.api("query?query=" + url.QueryEscape(query))
		if err == nil && !strings.Contains(string(data), `"value"`) {
			err = fmt.Errorf("%s has no result", query)
		}
		return err
	})
}

func promtool(t *testing.T, stdin string, args ...string) {
	t.Helper()
	cmd := exec.Command("promtool", args...)
	cmd.Stdin = strings.NewReader(stdin)
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Errorf("promtool %q: %v\n%s", args, err, out)
	}
}

func TestTheAlertRules(t *testing.T) {
	t.Parallel()
	promtool(t, "", "test", "rules", "../packaging/prometheus/lagtop.rules.test.yml")
}

// dashboardQueries are those of the packaged dashboard, with every cluster and group chosen.
func dashboardQueries(t *testing.T) (queries []string) {
	var dashboard struct {
		Panels []struct{ Targets []struct{ Expr string } }
	}
	data, err := os.ReadFile("../packaging/grafana/lagtop.json")
	if err == nil {
		err = json.Unmarshal(data, &dashboard)
	}
	if err != nil || len(dashboard.Panels) == 0 {
		t.Fatalf("reading the dashboard: %v", err)
	}
	for _, panel := range dashboard.Panels {
		for _, target := range panel.Targets {
			queries = append(queries, strings.NewReplacer("$cluster", ".*", "$group", ".*").Replace(target.Expr))
		}
	}
	return queries
}

func TestABlockedConsumerFiresAnAlertThatOutlastsARestartAndEndsWhenItIsMended(t *testing.T) {
	t.Parallel()
	k, u := sharedKafka(t), newUser(t)
	topic, unread, group := k.Topic(t, 2), k.Topic(t, 1), kafkatest.Name("billing")
	k.Fill(t, unread, 0, 9)
	consumer := k.Consume(t, kafkatest.Consumer{
		Group: group, Topics: []string{topic}, Commit: kafkatest.Auto, CommitEvery: 500 * time.Millisecond,
		BlockAt: map[kafkatest.Partition]int64{{Topic: topic, Index: 1}: 20},
	})
	k.Traffic(t, topic, 20, 0, 1)
	args := []string{"-b", k.Addr, group, "--interval", "500ms", "--keep", "1h", "--partitions"}
	s := u.serve(args...)
	p := startPrometheus(u, s.addr)

	firing := fmt.Sprintf(`ALERTS{alertname="LagtopFinding", alertstate="firing", group=%q, kind="stalled", severity="critical"}`, group)
	p.await(firing)
	promtool(t, s.metrics(), "check", "metrics")
	for _, query := range dashboardQueries(t) {
		p.await(query)
	}
	alerts, err := p.api("alerts")
	if command := fmt.Sprintf("lagtop -b '%s' -- '%s'", k.Addr, group); !strings.Contains(string(alerts), command) {
		t.Errorf("no %s in %s (%v)", command, alerts, err)
	}

	s.stop()
	p.await("up == 0")
	s = u.serve(append(args, "--listen", s.addr, "--compat", "kafka_exporter", "--compat", "kafka-lag-exporter")...)
	if metrics := s.metrics(); !strings.Contains(metrics, `kind="stalled",severity="critical"} 1`) {
		t.Errorf("the first scrape after a restart has no finding:\n%s", metrics)
	}
	p.await(fmt.Sprintf(`kafka_topic_partition_current_offset{topic=%q} == 9 and kafka_topic_partition_in_sync_replica == 1`, unread))
	p.await(fmt.Sprintf(`kafka_consumergroup_current_offset{consumergroup=%q, partition="1"} == 20`, group))
	p.await(`kafka_consumergroup_lag_sum == on (topic) sum by (topic) (kafka_consumergroup_lag) > 0`)
	p.await(`kafka_partition_latest_offset{partition="1"} - 20 == on (cluster_name, topic, partition) kafka_consumergroup_group_lag{member_host="/127.0.0.1"}`)
	p.await(`kafka_consumergroup_group_max_lag_seconds > 10`)
	if after, err := p.api("alerts"); activeAt(after) == "" || activeAt(after) != activeAt(alerts) {
		t.Errorf("the alert did not last: it was %s, and is %s (%v)", alerts, after, err)
	}

	consumer.BlockAt(t, nil)
	p.await("absent(" + firing + `) and on () lagtop_group_health{health="ok"}`)
}

// activeAt is when the alert about a stall began, or empty.
func activeAt(alerts json.RawMessage) string {
	var data struct {
		Alerts []struct {
			Labels   map[string]string
			ActiveAt string
		}
	}
	_ = json.Unmarshal(alerts, &data)
	for _, alert := range data.Alerts {
		if alert.Labels["kind"] == "stalled" {
			return alert.ActiveAt
		}
	}
	return ""
}
