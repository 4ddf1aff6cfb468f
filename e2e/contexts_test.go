package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/vt"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"lagtop/internal/testkit/kafkatest"
	"lagtop/internal/testkit/termtest"
)

// shop is an embedded cluster whose group "billing" is that far behind on "orders".
func shop(t *testing.T, lag int64) *kafkatest.Cluster {
	k := kafkatest.Embedded(t)
	k.CreateTopic(t, "orders", 1)
	k.Fill(t, "orders", 0, 900)
	k.Commit(t, "billing", "orders", 900-lag)
	return k
}

// twoContexts is a user whose contexts are "staging", the default, and a red "prod" with further settings.
func twoContexts(t *testing.T, staging, prod, settings string) *user {
	u := newUser(t)
	u.writeFile(".config/lagtop/config.yaml", fmt.Sprintf(`interval: 200ms
timeout: 60s
context: staging
contexts:
  staging: {bootstrap_server: %q}
  prod: {bootstrap_server: %q, color: red, %s}
`, staging, prod, settings))
	return u
}

// switchCluster moves the cursor in the list of clusters, and takes that one.
func switchCluster(screen *termtest.Terminal, move string) {
	screen.Press("x")
	screen.WaitFor("Switch cluster")
	screen.Press(move, termtest.Enter)
}

func TestAnotherToolsConfigIsRefusedBeforeAnyConnection(t *testing.T) {
	t.Parallel()
	proxy, u := shop(t, 1).Proxy(t), newUser(t)
	file := u.writeFile("client.properties", "current-cluster: a\nclusters:\n- name: a\n  SASL:\n    password: hunter2\n")
	for _, command := range [][]string{{"groups"}, {"doctor"}, {"consume", "orders", "-n", "1"}} {
		r := u.run(append(command, "-b", proxy.Addr, "--command-config", file)...).exits(1).complains("it is kaf's YAML")
		if strings.Contains(r.Stdout+r.Stderr, "hunter2") || len(proxy.Counts()) > 0 {
			t.Errorf("it sent %v: %v", proxy.Counts(), r)
		}
	}
}

func TestProductionLooksDifferentAndCannotBeChanged(t *testing.T) {
	t.Parallel()
	staging, prod := shop(t, 111), shop(t, 222)
	u := twoContexts(t, staging.Addr, prod.Addr, "read_only: true")
	reset := []string{"reset", "billing", "--all-topics", "--to-latest", "--execute"}
	u.run(append(reset, "--context", "prod")...).exits(1).complains("read-only")
	u.run(append(reset, "-b", prod.Addr)...).exits(1).complains("read-only")

	screen := u.open()
	screen.WaitForLine("billing", "111")
	switchCluster(screen, "j")
	screen.WaitForLine("billing", "222")
	header := screen.WaitForLine("lagtop", "prod", "read-only")
	screen.Inspect(func(e *vt.Emulator) {
		if colour := e.CellAt(strings.Index(header, "prod"), 0).Style.Fg; colour != ansi.Red {
			t.Errorf("prod's name is in %v", colour)
		}
	})
	screen.Press("R")
	screen.WaitFor("cluster is read-only")

	switchCluster(screen, "k")
	screen.WaitForLine("billing", "111")
	screen.Press("R")
	screen.WaitFor("Reset billing")
	screen.Press(termtest.CtrlC)
	if code := screen.WaitExit(); code != 0 || !screen.Restored() {
		t.Errorf("exit code %d, terminal restored: %v", code, screen.Restored())
	}
	wantOffsets(t, prod, "billing", "orders", 678)
}

func TestNoMembershipOrWaitingChangeCrossesASwitch(t *testing.T) {
	t.Parallel()
	staging, prod := shop(t, 111), shop(t, 222)
	staging.Commit(t, "audit", "orders", 0)
	application := staging.Client(t, kgo.ConsumerGroup("billing"), kgo.ConsumeTopics("orders"), kgo.DisableAutoCommit())
	staging.AwaitState(t, "billing", "Stable")
	toProd := prod.Proxy(t)
	u := twoContexts(t, staging.Addr, toProd.Addr, "")
	screen := u.open("billing")
	screen.WaitForLine("orders/0", "111")
	screen.Press("R", "s", "1", termtest.Enter)
	agreeTo(screen, "Wait for the group to stop")
	screen.WaitFor("wait in the background")
	screen.Press(termtest.Enter, termtest.Esc, "/", "audit", termtest.Enter)
	screen.WaitFor("1 of 2 groups", "is held until")
	screen.Press("v")
	screen.WaitFor("record-0")
	screen.Press("J")
	agreeTo(screen, "Join the group?")
	staging.AwaitState(t, "audit", "Stable")

	switchCluster(screen, "j")
	screen.WaitForLine("billing", "222")
	if state := staging.Groups(t)["audit"]; state != "Empty" {
		t.Errorf("the group that was joined is %s", state)
	}
	application.Close()
	staging.AwaitState(t, "billing", "Empty")
	refreshes := toProd.Counts()[kmsg.ListGroups]
	kafkatest.Until(t, "a held change would have been made", func() bool { return toProd.Counts()[kmsg.ListGroups] > refreshes+5 })

	wantOffsets(t, staging, "billing", "orders", 789)
	if counts := toProd.Counts(); counts[kmsg.JoinGroup]+counts[kmsg.Heartbeat]+counts[kmsg.OffsetCommit] > 0 {
		t.Errorf("the new cluster got %v", counts)
	}
	if text := screen.Screen(); strings.Contains(text, "audit") || strings.Contains(text, "is held") {
		t.Errorf("the old cluster is still on screen:\n%s", text)
	}
}

func TestAnAnswerInFlightDoesNotCrossASwitch(t *testing.T) {
	t.Parallel()
	toStaging, prod := shop(t, 111).Proxy(t), shop(t, 222)
	asked, release := make(chan struct{}, 1), make(chan struct{})
	toStaging.Intercept(func(r kafkatest.Request) kafkatest.Verdict {
		if r.Key == kmsg.OffsetFetch {
			select {
			case asked <- struct{}{}:
			default:
			}
			<-release
		}
		return kafkatest.Forward
	})
	screen := twoContexts(t, toStaging.Addr, prod.Addr, "").open()
	screen.WaitFor("staging")
	<-asked
	switchCluster(screen, "j")
	screen.WaitForLine("billing", "222")
	close(release)
	prod.Fill(t, "orders", 0, 100)
	screen.WaitForLine("billing", "322")
	if drawn := ansi.Strip(string(screen.Raw())); strings.Contains(drawn, " 111 ") {
		t.Errorf("the old cluster's lag was drawn:\n%s", drawn)
	}
}

func TestASwitchAsksForThePassword(t *testing.T) {
	t.Parallel()
	prod := kafkatest.Embedded(t, kfake.EnableSASL(), kfake.Superuser("SCRAM-SHA-512", "ops", "typed-secret"))
	screen := twoContexts(t, shop(t, 111).Addr, prod.Addr, "sasl: {mechanism: SCRAM-SHA-512, username: ops}").open()
	screen.WaitForLine("billing", "111")

	switchCluster(screen, "j")
	screen.WaitFor(`Enter the password of "ops"`)
	screen.Press(termtest.Enter)
	screen.WaitFor("Not switched", "staging", "111")

	switchCluster(screen, "j")
	screen.WaitUntil("it asks again", func(text string) bool { return strings.Count(text, "Enter the password") == 2 })
	screen.Press("typed-secret", termtest.Enter)
	screen.WaitForLine("prod", "1 broker", "0 groups")
	if strings.Contains(string(screen.Raw()), "typed-secret") {
		t.Error("the password was echoed")
	}
}

func TestAnUnreachableContextSaysHowToFindOutWhy(t *testing.T) {
	t.Parallel()
	u := twoContexts(t, shop(t, 111).Addr, closedAddress(t), "")
	screen := u.open()
	screen.WaitForLine("billing", "111")
	switchCluster(screen, "j")
	screen.WaitFor("connection refused", "lagtop doctor --context prod")
	u.run("doctor", "--context", "prod").exits(1).prints("FAILED   TCP", "nothing listens there")
}

func TestTheUndoHintLeadsToTheClusterThatWasChanged(t *testing.T) {
	t.Parallel()
	staging, prod := shop(t, 10), shop(t, 20)
	u := twoContexts(t, staging.Addr, prod.Addr, "")
	reset := []string{"reset", "billing", "--all-topics", "--to-earliest", "--execute"}
	u.run(append(reset, "--timeout", "50s")...).exits(0).complains("add your --timeout to: lagtop undo --change 1 --execute billing\n")
	_, hint, _ := strings.Cut(u.run(append(reset, "--context", "prod")...).exits(0).Stderr, "to take it back: lagtop ")
	u.run(strings.Fields(hint)...).exits(0)
	wantOffsets(t, prod, "billing", "orders", 880)
	wantOffsets(t, staging, "billing", "orders", 0)
}
