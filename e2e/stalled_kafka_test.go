//go:build kafka

package e2e

import (
	"syscall"
	"testing"

	"lagtop/internal/testkit/kafkatest"
)

func TestAMemberOnAStalledTerminalLeavesOnASignal(t *testing.T) {
	t.Parallel()
	// Only leaving can give the partitions back before the test gives up.
	const longSession = "-Xsession.timeout.ms=300000"
	for name, c := range map[string]struct {
		signal syscall.Signal
		args   []string
	}{
		"pane, SIGTERM":  {syscall.SIGTERM, nil},
		"pane, SIGHUP":   {syscall.SIGHUP, nil},
		"stream, SIGHUP": {syscall.SIGHUP, []string{"-o", "raw"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			k := sharedKafka(t)
			topic, group := k.Topic(t, 4), kafkatest.Name("billing")
			application := k.Consume(t, kafkatest.Consumer{Group: group, Topics: []string{topic}})
			owns := func(n int) {
				application.Await(t, func(s kafkatest.State) bool { return len(s.Assignment) == n })
			}
			owns(4)
			k.Traffic(t, topic, 50, 0, 1, 2, 3)
			screen := newUser(t).pane(k, append([]string{topic, "--group", group, "--join", "--share", quickBeat, longSession}, c.args...)...)
			owns(2)
			screen.Stall()
			stalledAt := k.End(t, topic, 3)
			kafkatest.Until(t, "more records arrive", func() bool { return k.End(t, topic, 3) > stalledAt+10 })

			screen.Signal(c.signal)
			owns(4)
			if code := screen.WaitExit(); code != 0 || !screen.ModesRestored() {
				t.Errorf("exit code %d, modes restored: %v", code, screen.ModesRestored())
			}
		})
	}
}
