package groups_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"lagtop/internal/monitor"
	"lagtop/internal/testkit/parttest"
	"lagtop/model"
	"lagtop/model/diagnose"
	"lagtop/model/role"
	"lagtop/tui/part"
	"lagtop/tui/screen/groups"
)

func TestTheWorstGroupIsFirstAndItsFindingIsSelected(t *testing.T) {
	h := parttest.New(t)
	state := parttest.State(parttest.Snapshot(h.Clock, parttest.Group("audit", "orders", nil, 1), parttest.Group("billing", "orders", nil, 0, 9)))
	state.Group("billing").Verdict = diagnose.Verdict{Health: diagnose.HealthCritical, Findings: []diagnose.Finding{{
		Kind: diagnose.Stalled, Severity: diagnose.Critical, Evidence: parttest.Evidence{Text: "It has not moved."},
		Scope: diagnose.Scope{Partitions: []model.TopicPartition{{Topic: "orders", Partition: 1}}},
	}}}
	screen := groups.New(h)
	h.Show(screen, state)
	h.Sees("> billing", "stalled")
	h.Sees("It has not moved.")
	if got := screen.Selection(); got.Partition != model.Some[int32](1) || !slices.Equal(screen.Focus().Visible, []string{"billing", "audit"}) {
		t.Errorf("selected %+v, with the focus %+v", got, screen.Focus())
	}
	h.Press("!")
	h.Misses("audit")
	h.Press("esc")
	h.Sees("audit")
}

func TestAWideWindowListsThePartitionsFurthestBehind(t *testing.T) {
	h := parttest.New(t)
	h.Width, h.Height = 160, 45
	lags := make([]int64, 30)
	for p := range lags {
		lags[p] = int64(p * 7 % 30)
	}
	g := parttest.Group("billing", "orders", []string{"api-1"}, lags...)
	g.Rows[17].Unsubscribed = true // lag 29
	h.Show(groups.New(h), parttest.State(parttest.Snapshot(h.Clock, g)))
	for p, lag := range lags {
		if name := fmt.Sprintf("orders/%d ", p); lag >= 17 && lag < 29 {
			h.Sees(name, fmt.Sprint(" ", lag, " "))
		} else {
			h.Misses(name)
		}
	}
}

func TestANameIsToldApartFromThoseThatAreFilteredOut(t *testing.T) {
	h := parttest.New(t)
	var all []model.Group
	for _, middle := range []string{"eu.billing", "eu.shipping", "us.billing"} {
		all = append(all, parttest.Group("acme.production."+middle+".consumer.main", "orders", nil, 1))
	}
	h.Show(groups.New(h), parttest.State(parttest.Snapshot(h.Clock, all...)))
	h.Sees("…eu.billing", "ok")
	h.Sees("…eu.shipping", "ok")
	h.Press("/", "us.", "enter")
	h.Misses("eu.")
	h.Sees("> acme…us.billing", "ok")
}

func TestARoleIsShownWithItsEvidenceAndIsAFilterWord(t *testing.T) {
	h := parttest.New(t)
	var all []model.Group
	for _, name := range []string{"export", "mailer", "rebatcher"} {
		all = append(all, parttest.Group(name, "orders", nil, 1))
	}
	state := parttest.State(parttest.Snapshot(h.Clock, all...))
	state.Group("export").Role = role.Inference{
		Role: role.Batch, Basis: role.ByRuns, Schedule: model.Some(role.Schedule{Every: time.Hour}), Idle: model.Some(20 * time.Minute),
	}
	state.Group("mailer").Role.Role = role.Service
	screen := groups.New(h)
	h.Show(screen, state)
	h.Sees("> export", "batch")
	h.Sees("Inferred to be a batch job: it runs about every hour, last 20m ago.")
	for query, want := range map[string][]string{
		"Batch": {"export", "rebatcher"}, "role:batch": {"export"}, "role:unknown": {"rebatcher"}, "role:s": {"mailer"}, "serv": nil,
	} {
		h.Press("/", query, "enter")
		h.Screen()
		if got := slices.Sorted(slices.Values(screen.Focus().Visible)); !slices.Equal(got, want) {
			t.Errorf("/%s lists %v, want %v", query, got, want)
		}
		h.Press("esc")
	}
}

// untidy has a service, and leftovers of those names.
func untidy(h *parttest.Host, leftovers ...string) *monitor.State {
	var all []model.Group
	for _, name := range []string{"billing", "old-a", "old-b", "old-c"} {
		all = append(all, parttest.Group(name, "orders", nil, 1))
	}
	state := parttest.State(parttest.Snapshot(h.Clock, all...))
	for _, name := range leftovers {
		state.Group(name).Findings = []diagnose.Finding{{Kind: diagnose.Inactive, Severity: diagnose.Info, Evidence: parttest.Evidence{Text: "It is a leftover."}}}
	}
	state.Group("old-a").Role.Role = role.Throwaway
	return state
}

func TestLeftoversFoldIntoOneLine(t *testing.T) {
	h := parttest.New(t)
	screen := groups.New(h)
	h.Show(screen, untidy(h, "old-a", "old-b", "old-c"))
	h.Sees("+ 3 idle groups: 1 throwaway, 2 long unused")
	h.Misses("old-a")

	h.Press("j")
	h.Sees("old-a · old-b · old-c")
	if got := screen.Selection(); got != (part.Selection{}) || !slices.Equal(screen.Focus().Visible, []string{"billing"}) {
		t.Errorf("the line selects %+v, with the focus %+v", got, screen.Focus())
	}
	h.Press("enter", "j")
	h.Sees("- 3 idle groups")
	h.Sees("> old-a", "throwaway")
	h.Press(".")
	h.Sees("> + 3 idle groups")
	h.Misses("inactive")

	h.Press("/", "old-b", "enter")
	h.Sees("> old-b", "inactive")
	h.Press("esc")
	h.Sees("> old-b", "inactive")
	h.Sees("+ 3 idle groups")
}

func TestAGroupThatTurnsIdleStaysUnderTheCursor(t *testing.T) {
	h := parttest.New(t)
	screen := groups.New(h)
	h.Show(screen, untidy(h, "old-a"))
	h.Misses("idle group")
	h.Press("j", "j")
	h.Sees("> old-c")
	h.Show(screen, untidy(h, "old-a", "old-b", "old-c"))
	h.Sees("> old-c", "inactive")
	h.Misses("old-b")
	h.Press("g")
	h.Show(screen, untidy(h, "old-a", "old-b", "old-c"))
	h.Misses("old-c")
}

func TestMarksOutlastAFilterAndNotTheirGroups(t *testing.T) {
	h := parttest.New(t)
	state := func(names ...string) *monitor.State {
		var all []model.Group
		for _, name := range names {
			all = append(all, parttest.Group(name, "orders", nil, 1))
		}
		return parttest.State(parttest.Snapshot(h.Clock, all...))
	}
	screen := groups.New(h)
	screen.Markable = true
	wantMarked := func(want ...string) {
		t.Helper()
		if got := screen.Marked(); !slices.Equal(got, want) {
			t.Errorf("marked %q, want %q", got, want)
		}
	}
	h.Show(screen, state("audit", "billing", "test-1", "test-2"))
	h.Press(" ", "/", "test", "enter", "*")
	wantMarked("audit", "test-1", "test-2")
	h.Sees("3 groups marked", "1 of them not listed")
	h.Sees("✓test-2")
	h.Show(screen, state("audit", "billing", "test-1"))
	wantMarked("audit", "test-1")
	h.Press("*", "esc")
	wantMarked("audit")
	h.Press("esc")
	wantMarked()
}
