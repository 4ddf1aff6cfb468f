//go:build kafka

package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"lagtop/internal/testkit/kafkatest"
	"lagtop/internal/testkit/termtest"
)

func TestAFailedBrokerSpoilsOnlyItsOwnRows(t *testing.T) {
	t.Parallel()
	// The long session keeps a silent broker in the cluster, as it is during the first seconds of any failure.
	k := kafkatest.Start(t, kafkatest.Config{Brokers: 3, Settings: []string{
		"broker.session.timeout.ms=600000", "offsets.topic.replication.factor=1",
	}})
	k.CreateTopicOn(t, "spread", []int32{1}, []int32{2}, []int32{3})
	for p := range int32(3) {
		k.Fill(t, "spread", p, 100*int(p+1))
	}
	groupOn := map[int32]string{}
	for i := 0; len(groupOn) < 3; i++ {
		name := fmt.Sprintf("reader-%d", i)
		groupOn[k.Coordinator(t, name)] = name
	}
	for _, group := range groupOn {
		k.Commit(t, group, "spread", 89, 178, 267) // lags of 11, 22 and 33
	}

	u := newUser(t)
	// The timeout is longer than the test waits: the screen must not wait for it.
	tm := u.openIn(termtest.Options{Width: 160, Height: 45}, "-b", k.Addr, "--interval", "500ms", "--timeout", "5m", groupOn[1])
	tm.WaitForLine("spread", "267", "300", "33")
	describes := func(want string, failed ...int) {
		t.Helper()
		kafkatest.Eventually(t, func() error {
			r := u.run("describe", "--all-groups", "-b", k.Addr, "--timeout", "2s", "-o", "json")
			doc := decodeJSON[document](r)
			got := fmt.Sprintf("exit %d, %d groups", r.Code, len(doc.Groups))
			if i := slices.IndexFunc(doc.Groups, func(g groupDoc) bool { return g.Group == groupOn[1] }); i >= 0 {
				got += fmt.Sprintf(", lag %s partial %v", numberOrDash(doc.Groups[i].Lag), doc.Groups[i].LagPartial)
				for _, p := range doc.Groups[i].Partitions {
					got += ", " + p.Status + " " + numberOrDash(p.Lag)
				}
			}
			for _, id := range failed {
				if !strings.Contains(r.Stderr, k.BrokerAddr(id)) {
					return fmt.Errorf("broker %d is not named in:\n%s", id, r.Stderr)
				}
			}
			if got != want {
				return fmt.Errorf("got %q, want %q\n%s", got, want, r.Stderr)
			}
			return nil
		})
	}
	describes("exit 0, 3 groups, lag 66 partial false, ok 11, ok 22, ok 33")

	k.Freeze(3)
	k.Fill(t, "spread", 0, 400)
	tm.WaitForLine("spread", "89", "500", "411")
	describes("exit 1, 2 groups, lag 433 partial true, ok 411, ok 22, unreachable -", 3)

	k.Kill(2)
	k.Fill(t, "spread", 0, 100)
	tm.WaitForLine("spread", "89", "600", "511")
	describes("exit 1, 1 groups, lag 511 partial true, ok 511, unreachable -, unreachable -", 2, 3)
	tm.Press(termtest.Esc)
	tm.WaitFor(groupOn[1], groupOn[2], groupOn[3]) // a group whose coordinator failed keeps its row

	k.Thaw(3)
	k.Fill(t, "spread", 2, 400)
	describes("exit 1, 2 groups, lag 944 partial true, ok 511, unreachable -, ok 433", 2)
	tm.WaitForMatch(groupOn[3] + `.*[ ≥]9(44|66)`) // with or without the last lag seen on broker 2
}

func TestAClusterThatComesBackIsPickedUpAgain(t *testing.T) {
	t.Parallel()
	k := kafkatest.Start(t, kafkatest.Config{})
	k.CreateTopic(t, "orders", 1)
	k.Fill(t, "orders", 0, 500)
	k.Commit(t, "billing", "orders", 377)
	tm := newUser(t).open("-b", k.Addr, "--interval", "500ms")
	tm.WaitForLine("billing", "123")

	k.Kill(1)
	tm.WaitFor("refused", "billing", "123") // the last values stay, with the cause

	k.Restart(t, 1)
	k.Fill(t, "orders", 0, 333)
	tm.WaitForLine("billing", "456")
	tm.WaitGone("refused")
}
