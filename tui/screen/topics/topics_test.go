package topics_test

import (
	"testing"

	"lagtop/internal/testkit/parttest"
	"lagtop/model"
	"lagtop/tui/part"
	"lagtop/tui/screen/topics"
)

func TestEveryTopicHasARowForEachReaderAndCanBeBrowsed(t *testing.T) {
	h := parttest.New(t)
	stale := parttest.Group("mailer", "orders", nil, 3)
	stale.Status = model.GroupStale
	snapshot := parttest.Snapshot(h.Clock, parttest.Group("billing", "orders", nil, 40, 2), stale)
	snapshot.Topics = append([]model.Topic{{Name: "__consumer_offsets", Internal: true}, {Name: "audit"}}, snapshot.Topics...)
	screen := topics.New(h)
	h.Show(screen, parttest.State(snapshot))
	h.Sees("> orders", "billing", " 42 ")
	h.Sees("orders", "mailer", "≥3")
	h.Misses("__consumer_offsets")

	h.Press("enter")
	if got := screen.Selection(); got != (part.Selection{Topic: "orders", Group: "billing", Browse: true}) || h.Group != "billing" {
		t.Errorf("selected %+v, and opened %q", got, h.Group)
	}
	h.Press("G", "enter")
	h.Sees("> audit", "no group")
	if got := screen.Selection(); got != (part.Selection{Topic: "audit", Browse: true}) || h.Notice != "No group reads this topic." {
		t.Errorf("selected %+v, with the notice %q", got, h.Notice)
	}
}
