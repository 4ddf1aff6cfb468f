package report_test

import (
	"strings"
	"testing"
	"time"

	"lagtop/internal/report"
	"lagtop/internal/terminal/grid"
	"lagtop/model/rebalance"
)

func TestLongNamesAreWholeAndLeaveColumnsInLine(t *testing.T) {
	names := []string{"billing", "订单消费者", strings.Repeat("acme.production.", 31)}
	table, events := report.NewTable("GROUP", "STATE"), []*rebalance.Event{}
	for _, name := range names {
		table.Add(report.Text(name), report.Text(rebalance.KindStateChanged))
		events = append(events, &rebalance.Event{Group: name, Kind: rebalance.KindStateChanged})
	}
	var text, stream strings.Builder
	if err := table.WriteText(&text); err != nil {
		t.Fatal(err)
	}
	// The stream is told of the groups at first, and their events come later.
	writer := report.NewEvents(&stream, report.FormatTable, time.UTC, false)
	for i := range events {
		if err := writer.Write(events[i:i+1], names); err != nil {
			t.Fatal(err)
		}
	}
	for _, output := range []string{text.String(), stream.String()} {
		starts := map[int]bool{}
		for i, line := range strings.Split(output, "\n")[1 : 1+len(names)] {
			before, _, _ := strings.Cut(line, string(rebalance.KindStateChanged))
			starts[grid.Width(before)] = true
			if !strings.Contains(before, names[i]) {
				t.Errorf("no %q in %q", names[i], line)
			}
		}
		if len(starts) != 1 {
			t.Errorf("the column starts at %v in\n%s", starts, output)
		}
	}
}
