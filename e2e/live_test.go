//go:build kafka

package e2e

import (
	"testing"

	"lagtop/internal/testkit/kafkatest"
	"lagtop/internal/testkit/termtest"
)

func TestTheMonitorFollowsRecordsAndMembers(t *testing.T) {
	t.Parallel()
	follow := func(t *testing.T, k *kafkatest.Cluster, kind kafkatest.Kind) {
		topic, group := k.Topic(t, 2), kafkatest.Name("billing")
		k.Fill(t, topic, 0, 100)
		k.Commit(t, group, topic, 23, 0)
		screen := newUser(t).openIn(termtest.Options{Width: 140, Height: 30}, "-b", k.Addr, "--interval", "500ms")
		screen.WaitFor("STATUS")
		screen.Press("/"+group, termtest.Enter)
		screen.WaitForLine("> "+group, "Empty", " 77 ")

		k.Fill(t, topic, 1, 800)
		screen.WaitForLine("> "+group, " 877 ")
		screen.Press(termtest.Enter)
		screen.WaitForMatch(topic + `/0 +- +23 +100 +77 `)
		screen.WaitForMatch(topic + `/1 +- +0 +800 +800 `)

		client := kafkatest.Name("api")
		member := k.Consume(t, kafkatest.Consumer{Group: group, Topics: []string{topic}, ClientID: client, Kind: kind})
		screen.WaitForMatch(topic + `/0 +` + client + ` +127\.0\.0\.1 +100 +100 +0 `)
		screen.WaitForMatch(topic + `/1 +` + client + ` +127\.0\.0\.1 +800 +800 +0 `)
		screen.WaitForLine(group, "Stable", string(kind), "coordinator 1")
		screen.Press("2")
		screen.WaitForLine("> "+client, "127.0.0.1", topic+"/0-1")

		screen.Press("3")
		screen.WaitForLine(client, "joined")

		screen.Press("e", "/"+group, termtest.Enter)
		screen.WaitForLine(group, client, "joined")
		member.Close(t)
		screen.WaitForLine(group, client, "left")
	}
	onBothReleases(t, func(t *testing.T, k *kafkatest.Cluster, _ kafkatest.Release) { follow(t, k, kafkatest.Classic) })
	t.Run("KIP-848", func(t *testing.T) {
		t.Parallel()
		follow(t, sharedKafka(t), kafkatest.KIP848)
	})
}
