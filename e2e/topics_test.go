package e2e

import (
	"testing"

	"lagtop/internal/testkit/kafkatest"
	"lagtop/internal/testkit/termtest"
)

func TestATopicWithReadersIsBrowsedFromTheTopicsScreen(t *testing.T) {
	t.Parallel()
	browseFromTopics(t, kafkatest.Embedded(t))
}

// browseFromTopics expects the records before the group's commit, which reading as the group would pass.
func browseFromTopics(t *testing.T, k *kafkatest.Cluster) {
	topic, group := k.Topic(t, 1), kafkatest.Name("billing")
	k.Fill(t, topic, 0, 100)
	k.Commit(t, group, topic, 60)
	screen := newUser(t).openIn(termtest.Options{Width: 160, Height: 45}, "-b", k.Addr, group)
	screen.WaitFor(topic + "/0")
	screen.Press("t", "/", topic, termtest.Enter)
	screen.WaitForLine("> "+topic, group)
	screen.Press("v")
	screen.WaitFor("Browsing")
	cursorOn(screen, "record-0")
}
