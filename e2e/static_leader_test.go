//go:build kafka

package e2e

import "testing"

// The coordinator does not tell a static member that returns that it is still the leader.
func TestAStaticLeaderThatReturnsNoticesNewPartitions(t *testing.T) {
	t.Parallel()
	k := sharedKafka(t)
	topic, group := backlog(t, k, 10, 0)
	u := newUser(t)
	args := []string{"--group", group, "--join", "-Xgroup.instance.id=seat", "-Xsession.timeout.ms=300000"}
	first := u.pane(k, args...)
	first.WaitFor("generation 1 ", "record-0")
	quit(t, first)

	second := u.pane(k, args...)
	second.WaitFor("generation 1 ", "record-0")
	k.AddPartitions(t, topic, 2)
	second.WaitFor("assigned " + topic + "/0-1")
}
