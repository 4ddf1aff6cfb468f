package group_test

import (
	"testing"
	"time"

	"lagtop/internal/monitor"
	"lagtop/internal/testkit/parttest"
	"lagtop/model"
	"lagtop/model/diagnose"
	"lagtop/tui/part"
	"lagtop/tui/screen/group"
)

func billing() model.Group {
	return parttest.Group("billing", "orders", []string{"api-1", "api-2"}, 5, 700, 0)
}

func stateOf(h *parttest.Host, groups ...model.Group) *monitor.State {
	return parttest.State(parttest.Snapshot(h.Clock, groups...))
}

func open(t *testing.T, g model.Group) (*parttest.Host, *group.Screen) {
	h := parttest.New(t)
	screen := group.New(h, g.Name)
	h.Show(screen, stateOf(h, g))
	return h, screen
}

func TestAPartitionSaysWhyItsLagIsNotEndMinusCommitted(t *testing.T) {
	for _, c := range []struct {
		status, reason string
		change         func(*model.Row)
	}{
		{"no-commit", "has no commit here", func(r *model.Row) { r.Committed = model.Offset{} }},
		{"data-lost", "Deleted before they were read: 3 records", func(r *model.Row) { r.Start = model.OffsetOf(r.Committed.Value() + 3) }},
		{"past-end", "The commit is 95 beyond the end", func(r *model.Row) { r.Committed = model.OffsetOf(r.Committed.Value() + 100) }},
		{"no-leader", "has no leader", func(r *model.Row) { r.Log = model.Log{Fault: model.StatusNoLeader} }},
		{"open transaction", "last stable offset", func(r *model.Row) { r.Stable = r.Committed }},
		{"not subscribed", "no longer read this topic", func(r *model.Row) { r.Unsubscribed = true }},
		{"*0", "Only transaction markers", func(r *model.Row) { r.Head.NothingToRead = true }},
	} {
		t.Run(c.status, func(t *testing.T) {
			g := billing()
			c.change(&g.Rows[0])
			h, _ := open(t, g)
			h.Sees("> orders/0", c.status)
			h.Sees(c.reason)
		})
	}
}

func TestKeysActOnWhatEachTabHasSelected(t *testing.T) {
	h, screen := open(t, billing())
	for _, step := range []struct {
		keys   []string
		want   part.Selection
		copied string
	}{
		{[]string{"j", "c"}, part.Selection{Group: "billing", Topic: "orders", Partition: model.Some[int32](1), Member: "api-2-id"},
			"billing orders/1 committed=2000300 end=2001000 lag=700 owner=api-2"},
		{[]string{"2", "c"}, part.Selection{Group: "billing", Member: "api-1-id"}, "api-1-id"},
		{[]string{"right"}, part.Selection{Group: "billing"}, "api-1-id"},
	} {
		h.Press(step.keys...)
		if got := screen.Selection(); got != step.want || h.Clipboard != step.copied {
			t.Errorf("after %q: selected %+v, copied %q", step.keys, got, h.Clipboard)
		}
	}
}

func TestMembersShowWhatTheyOwn(t *testing.T) {
	g := parttest.Group("billing", "orders", []string{"api-1", "api-2", "api-3"}, 5, 700)
	g.Members[0].Target = []model.TopicPartition{{Topic: "orders", Partition: 1}}
	h, _ := open(t, g)
	h.Press("2")
	h.Sees("api-2", "orders/1", "700")
	h.Sees("api-3", "nothing assigned")
	h.Sees("is to own orders/1")
}

func TestHiddenMembersAreNotCalledAbsent(t *testing.T) {
	g := parttest.Group("billing", "orders", nil, 5)
	g.MembersHidden = true
	h, _ := open(t, g)
	h.Press("2")
	h.Sees("[2 Members (?)]")
	h.Misses("no members")
}

func TestAMisspeltGroupGetsAHintUntilItAppears(t *testing.T) {
	h := parttest.New(t)
	screen := group.New(h, "biling")
	h.Show(screen, stateOf(h, billing()))
	h.Sees(`There is no group "biling"; did you mean "billing"?`)
	h.Show(screen, stateOf(h, parttest.Group("biling", "orders", nil, 9)))
	h.Sees("> orders/0")
}

func TestAMutedGroupSaysWhetherItCanStillAlarm(t *testing.T) {
	for want, verdict := range map[string]diagnose.Verdict{
		"The configuration mutes this group. A limit that is set for it still holds.": {
			MutedByConfig: true, Findings: []diagnose.Finding{{Kind: diagnose.Threshold, Severity: diagnose.Critical}},
		},
		"critical, muted": {Findings: []diagnose.Finding{{Kind: diagnose.Stalled, Severity: diagnose.Info, MutedFrom: diagnose.Critical}}},
	} {
		h := parttest.New(t)
		state := stateOf(h, billing())
		verdict.Muted, verdict.Findings[0].Evidence = true, parttest.Evidence{Text: "The lag is 705."}
		state.Groups[0].Current().Verdict = verdict
		h.Show(group.New(h, "billing"), state)
		h.Press("4")
		h.Sees("The lag is 705.")
		h.Sees(want)
	}
}

func TestLongNamesKeepWhatDiffersInEveryTab(t *testing.T) {
	const orders, refunds = "acme.production.eu.orders.events.v1", "acme.production.eu.refunds.events.v1"
	clients := []string{"billing-service-x2k4p-StreamThread-consumer-1", "billing-service-q8m1z-StreamThread-consumer-1"}
	h := parttest.New(t)
	after := func(wait time.Duration, members int) *model.Snapshot {
		return parttest.Snapshot(h.Clock.Add(wait), parttest.Group("billing", orders, clients[:members], 0, 0), parttest.Group("audit", refunds, nil, 0))
	}
	h.Show(group.New(h, "billing"), parttest.State(after(-4*time.Second, 1), after(0, 2)))
	h.Sees("…orders", "/0 ", "…x2k4p")
	h.Sees("…orders", "/1 ", "…q8m1z")
	h.Press("2")
	h.Sees("q8m1z", "…orders", "/1 ")
	h.Press("3")
	h.Sees("q8m1z", "joined;")
	h.Sees("…orders", "/1 ", "A━", "B")
}
