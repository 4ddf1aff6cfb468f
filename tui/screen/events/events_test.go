package events_test

import (
	"testing"
	"time"

	"lagtop/internal/testkit/parttest"
	"lagtop/model"
	"lagtop/tui/screen/events"
)

// watch shows the events of a group that has those members, one refresh after another.
func watch(t *testing.T, rosters ...[]string) *parttest.Host {
	h := parttest.New(t)
	var snapshots []*model.Snapshot
	for _, clients := range rosters {
		h.Pass(2 * time.Second)
		snapshots = append(snapshots, parttest.Snapshot(h.Clock, parttest.Group("billing", "orders", clients, 0, 0, 0)))
	}
	h.Show(events.New(h, ""), parttest.State(snapshots...))
	return h
}

func TestAnEventSetsBeforeBesideAfter(t *testing.T) {
	h := watch(t, []string{"api-1", "api-2"}, []string{"api-1", "api-3"})
	h.Press("enter")
	h.Sees("- api-2 (10.0.4.2)", "orders/1", "left")
	h.Sees("  api-1 (10.0.4.1)  orders/0,2  orders/0,2")
	h.Sees("+ api-3 (10.0.4.3)", "joined", "orders/1")
	h.Sees("orders/1  api-2  api-3")
	h.Press("enter")
	if h.Group != "billing" {
		t.Errorf("opened %q", h.Group)
	}
}

func TestTheFilterFindsAMembersEvents(t *testing.T) {
	h := watch(t, []string{"api-1"}, []string{"api-1", "api-2"}, []string{"api-1", "api-2", "cron-3"})
	h.Sees("> ", "cron-3", "joined")
	h.Press("/", "10.0.4.2", "enter")
	h.Sees("> ", "api-2", "joined")
}

func TestALongMemberNameLeavesRoomForWhatHappened(t *testing.T) {
	member := func(thread string) string {
		return "billing-service-7d9f8c6b5-x2k4p-StreamThread-" + thread + "-consumer"
	}
	h := watch(t, []string{member("1")}, []string{member("1"), member("2")}, []string{member("1"), member("2"), member("3")})
	h.Sees("billing…", "3-", " joined;")
	h.Sees("billing…", "2-", " joined;")
}

func TestNoEventsIsSaid(t *testing.T) {
	watch(t, []string{"api-1"}).Sees("Nothing has happened yet.")
}

func TestADeployIsOneRowThatOpens(t *testing.T) {
	h := watch(t, []string{"api-1", "api-2"}, []string{"api-2"}, []string{"api-2", "api-3"}, []string{"api-3"}, []string{"api-3", "api-4"})
	h.Sees("> ", "2 members replaced in 6s")
	h.Press("enter")
	h.Sees("likely rolling deploy: 2 of 2 members were replaced in 4 steps")
	h.Sees("> ", "api-4 (10.0.4.4) joined")
	h.Press("G", "enter")
	h.Sees("- api-1 (10.0.4.1)", "left")
}
