package frame_test

import (
	"strings"
	"testing"
	"time"

	"github.com/charmbracelet/x/ansi"

	"lagtop/internal/testkit/parttest"
	"lagtop/model"
	"lagtop/model/diagnose"
	"lagtop/tui/widget/frame"
	"lagtop/tui/widget/names"
)

func TestANarrowHeaderKeepsTheCountsThatMatterMost(t *testing.T) {
	h := parttest.New(t)
	var groups []model.Group
	for _, name := range []string{"a", "b", "c", "d"} {
		groups = append(groups, parttest.Group(name, "orders", nil, 1))
	}
	state := parttest.State(parttest.Snapshot(h.Clock, groups...))
	state.Groups[0].Current().Health, state.Groups[1].Current().Health = diagnose.HealthCritical, diagnose.HealthWarning
	state.Groups[2].Current().Muted, state.Groups[3].Current().Findings = true, []diagnose.Finding{{Kind: diagnose.Inactive}}
	status := frame.Status{
		Cluster: frame.Cluster{Name: "prod", Interval: 2 * time.Second}, ClusterNames: names.NewSet(h.Theme()), State: state, Counts: frame.Count(state), Now: h.Clock,
	}
	for width, want := range map[int]string{
		100: "prod · 0 brokers · 4 groups · 1 idle · 1 muted · 1 critical · 1 warning  ",
		76:  "prod · 4 groups · 1 muted · 1 critical · 1 warning  ",
		44:  "prod · 1 critical  ",
	} {
		if got := ansi.Strip(frame.Header(h.Theme(), status, width)[0]); !strings.Contains(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
