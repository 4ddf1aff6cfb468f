package tui

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"lagtop/internal/monitor"
	"lagtop/internal/testkit/parttest"
	"lagtop/model"
	"lagtop/theme"
)

var (
	update   = flag.Bool("update", false, "rewrite the golden screens")
	pictures = flag.String("pictures", "", "also write the screens, with their colours, to this directory")
)

func TestGoldenScreens(t *testing.T) {
	state := story()
	lost := *state
	lost.Err = errors.New("cannot reach kafka-1:9092: connection refused")
	troubled, snapshot := *state, *state.Snapshot
	snapshot.Problems = []model.Problem{{Message: "broker 2 (kafka-2:9092): connection refused"}, {Message: "payments/5 has no leader"}}
	troubled.Snapshot = &snapshot

	for _, c := range []struct {
		name  string
		state *monitor.State
		keys  string
		// large also draws it at 160x45, and ascii in the C locale.
		large, ascii bool
	}{
		{name: "connecting", state: &monitor.State{}},
		{name: "unreachable", state: &monitor.State{Err: lost.Err}},
		{name: "no-groups", state: parttest.State(&model.Snapshot{Time: noon, Brokers: make([]model.Broker, 1)})},
		{name: "connection-lost", state: &lost},
		{name: "problems", state: &troubled},
		{name: "groups", state: state, large: true, ascii: true},
		{name: "groups-with-findings", state: state, keys: "! j"},
		{name: "partitions", state: state, keys: "enter", large: true},
		{name: "partitions-odd", state: state, keys: "/ledger enter enter", large: true},
		{name: "members", state: state, keys: "/checkout enter enter 2", large: true},
		{name: "rebalances", state: state, keys: "j enter 3", large: true, ascii: true},
		{name: "owners", state: state, keys: "j enter 3 o"},
		{name: "findings", state: state, keys: "enter 4"},
		{name: "help", state: state, keys: "? pgdown"},
		{name: "topics", state: state, keys: "t"},
		{name: "events", state: state, keys: "e", large: true},
		{name: "event", state: state, keys: "e j enter"},
	} {
		draw := func(suffix string, terminal theme.Terminal, width, height int) {
			t.Run(c.name+suffix, func(t *testing.T) {
				v := watch(t, withRecords(), terminal, width, height)
				if c.state.Err != nil {
					v.now = noon.Add(25 * time.Second)
				}
				v.send(c.state)
				v.press(strings.Fields(c.keys)...)
				compareGolden(t, c.name+suffix, v)
			})
		}
		draw("", theme.Terminal{Colour: true, Unicode: true}, 80, 24)
		if c.large {
			draw("-large", theme.Terminal{Colour: true, Unicode: true}, 160, 45)
		}
		if c.ascii {
			draw("-ascii", theme.Terminal{}, 80, 24)
		}
	}
}

// compareGolden leaves out the footer, which lists the keys of other workflows too.
func compareGolden(t *testing.T, name string, v *viewer) {
	t.Helper()
	screen := strings.TrimSuffix(v.screen(), "\n")
	screen = strings.TrimRight(screen[:strings.LastIndex(screen, "\n")], "\n") + "\n"
	write := func(path, content string) {
		if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	path := fmt.Sprintf("testdata/%s.txt", name)
	if *update {
		write(path, screen)
	}
	if *pictures != "" {
		write(filepath.Join(*pictures, name+".ansi"), v.root.View())
	}
	want, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(string(want), screen); diff != "" {
		t.Errorf("if the change is meant, run go test ./tui -update:\n%s", diff)
	}
}
