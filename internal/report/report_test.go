package report_test

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"flag"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"lagtop/internal/monitor"
	"lagtop/internal/report"
	"lagtop/internal/terminal/printable"
	"lagtop/internal/testkit/parttest"
	"lagtop/model"
	"lagtop/model/diagnose"
	"lagtop/model/history"
	"lagtop/model/role"
)

var update = flag.Bool("update", false, "write the golden files")

var now = time.Date(2027, 1, 4, 3, 12, 9, 0, time.UTC)

func row(topic string, partition int32, owner string, committed, start, end int64) model.Row {
	return model.Row{
		TopicPartition: model.TopicPartition{Topic: topic, Partition: partition}, Owner: owner, ReadAt: model.TimestampOf(now),
		Committed: model.OffsetOf(committed),
		Log:       model.Log{Start: model.OffsetOf(start), Stable: model.OffsetOf(end), End: model.OffsetOf(end)},
	}
}

func stateOf(groups ...*model.Group) *monitor.State {
	state := &monitor.State{Snapshot: &model.Snapshot{Time: now, ClusterID: "prod"}}
	for _, g := range groups {
		state.Groups = append(state.Groups, monitor.EntryOf(&monitor.Group{
			Group: g, Trend: history.Trend{}.WithRows(make([]history.Figures, len(g.Rows))), Verdict: diagnose.Verdict{Health: diagnose.HealthUnknown},
		}))
	}
	return state
}

func incident() *monitor.State {
	leftover := row("refunds", 0, "", 5, 0, 905)
	leftover.Unsubscribed = true
	state := stateOf(
		&model.Group{Name: "audit", Status: model.GroupDenied},
		&model.Group{
			Name: "billing", Status: model.GroupOK, Type: model.TypeClassic, ProtocolType: "consumer", State: model.StateStable,
			Coordinator: model.Some[int32](1), Assignor: "range",
			Members: []model.Member{
				{ID: "m1", ClientID: "api-7", Host: "10.0.4.2", Topics: []string{"orders"}, Assigned: []model.TopicPartition{{Topic: "orders", Partition: 3}, {Topic: "orders", Partition: 4}}},
				{ID: "m2", ClientID: "api-8", Host: "10.0.4.3", Topics: []string{"orders"}, InstanceID: model.Some("pod-8")},
			},
			Rows: []model.Row{row("orders", 3, "m1", 100, 0, 12500), row("orders", 4, "m1", -1, 0, 3000), row("orders", 5, "", 9000, 0, 1000), leftover},
		},
		&model.Group{
			Name: "workers", Status: model.GroupStale, ReadAt: now.Add(-40 * time.Second), Type: model.TypeClassic, ProtocolType: "connect",
			State: model.StateStable, Coordinator: model.Some[int32](2), Assignor: "sessioned", Members: []model.Member{{ID: "w1", ClientID: "connect-1", Host: "10.0.5.1"}},
		},
	)
	state.Snapshot.Problems = []model.Problem{{Message: "broker 2 (kafka-2:9092): connection refused"}}
	billing := state.Groups[1].Current()
	stalled := history.Figures{
		Age: model.Age{Value: 241 * time.Second, Known: true}, In: model.Some(210.0), Out: model.Some(0.0), ETA: history.ETA{Outlook: history.Never},
	}
	billing.Trend = history.Trend{Figures: stalled}.WithRows([]history.Figures{stalled, {}, {}, {}})
	billing.Verdict = diagnose.Verdict{Health: diagnose.HealthCritical, Findings: []diagnose.Finding{{
		Kind: diagnose.Stalled, Severity: diagnose.Critical, Scope: diagnose.Scope{Partitions: billing.Members[0].Assigned[:1]},
		Evidence: parttest.Evidence{
			Text: "orders/3 has not moved for 4m.",
			Next: diagnose.Step{Advice: "Look at its records.", Action: diagnose.ShowRecords, Does: "shows them"},
		},
	}}}
	billing.Role = role.Inference{Role: role.Batch, Basis: role.ByRuns, Schedule: model.Some(role.Schedule{Every: time.Hour}), Idle: model.Some(time.Duration(0))}
	state.Groups[2].Current().Role.Basis = role.NoConsumer
	return state
}

func eachOutput(t *testing.T, state *monitor.State, check func(t *testing.T, format report.Format, output string)) {
	for name, write := range map[string]func(io.Writer, report.Format, *monitor.State) error{"groups": report.Groups, "describe": report.Describe} {
		for _, format := range []report.Format{report.FormatTable, report.FormatJSON, report.FormatCSV} {
			t.Run(name+"."+string(format), func(t *testing.T) {
				var out bytes.Buffer
				if err := write(&out, format, state); err != nil {
					t.Fatal(err)
				}
				check(t, format, out.String())
			})
		}
	}
}

func TestGolden(t *testing.T) {
	eachOutput(t, incident(), func(t *testing.T, format report.Format, got string) {
		if format == report.FormatJSON {
			var indented bytes.Buffer
			if err := json.Indent(&indented, []byte(got), "", " "); err != nil {
				t.Fatal(err)
			}
			got = indented.String()
		}
		path := filepath.Join("testdata", filepath.Base(t.Name()))
		if *update {
			if err := os.WriteFile(path, []byte(got), 0o644); err != nil {
				t.Fatal(err)
			}
		}
		want, err := os.ReadFile(path)
		if diff := cmp.Diff(string(want), got); err != nil || diff != "" {
			t.Errorf("%v\n%s", err, diff)
		}
	})
}

func TestTextFromTheClusterStaysText(t *testing.T) {
	const hostile = "=cmd|\x1b[2J\x1b]52;c;eA==\a\u009b\r\n\t\",\u202e"
	r := row("orders", 0, hostile, 1, 0, 2)
	r.Metadata = hostile
	state := stateOf(&model.Group{
		Name: hostile, Status: model.GroupOK, Type: model.TypeClassic, ProtocolType: hostile, Assignor: hostile, Rows: []model.Row{r},
		Members: []model.Member{{ID: hostile, ClientID: hostile, Host: hostile, InstanceID: model.Some(hostile)}},
	})
	eachOutput(t, state, func(t *testing.T, format report.Format, output string) {
		for line := range strings.SplitSeq(output, "\n") {
			if printable.Text(line) != line {
				t.Errorf("raw control characters in %q", line)
			}
		}
		switch format {
		case report.FormatJSON:
			var document struct{ Groups []struct{ Group string } }
			if err := json.Unmarshal([]byte(output), &document); err != nil || document.Groups[0].Group != hostile {
				t.Errorf("the name did not survive: %v, %+v", err, document)
			}
		case report.FormatCSV:
			records, err := csv.NewReader(strings.NewReader(output)).ReadAll()
			if err != nil || len(records) != 2 {
				t.Fatalf("%v: %q", err, records)
			}
			for _, cell := range records[1] {
				if strings.HasPrefix(cell, "=") {
					t.Errorf("a formula: %q", cell)
				}
			}
		}
	})
}
