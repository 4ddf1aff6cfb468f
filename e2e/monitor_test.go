package e2e

import (
	"encoding/base64"
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"lagtop/internal/testkit/kafkatest"
	"lagtop/internal/testkit/termtest"
)

// twoGroups is a cluster in which billing is 77 behind on orders, and mailer has read all of signups.
func twoGroups(t *testing.T) *kafkatest.Cluster {
	k := kafkatest.Embedded(t)
	k.CreateTopic(t, "orders", 1)
	k.Fill(t, "orders", 0, 100)
	k.Commit(t, "billing", "orders", 23)
	k.CreateTopic(t, "signups", 1)
	k.Fill(t, "signups", 0, 5)
	k.Commit(t, "mailer", "signups", 5)
	return k
}

// awaitRefreshes waits until lagtop has begun n more refreshes.
func awaitRefreshes(t *testing.T, proxy *kafkatest.Proxy, n int) {
	t.Helper()
	want := proxy.Counts()[kmsg.ListGroups] + n
	kafkatest.Until(t, "lagtop refreshes", func() bool { return proxy.Counts()[kmsg.ListGroups] >= want })
}

func TestTheFirstFrameComesBeforeTheClusterAnswers(t *testing.T) {
	t.Parallel()
	proxy, held := twoGroups(t).Proxy(t), make(chan struct{})
	answer := sync.OnceFunc(func() { close(held) })
	defer answer()
	proxy.Intercept(func(kafkatest.Request) kafkatest.Verdict { <-held; return kafkatest.Forward })

	screen := newUser(t).open("-b", proxy.Addr, "--timeout", "5m")
	screen.WaitFor("Connecting to "+proxy.Addr, "q quit")
	screen.Press("?")
	screen.WaitFor("sort by the next column")
	screen.Press(termtest.Esc)
	answer()
	screen.WaitForLine("billing", " 77 ")
}

func TestWithNoClusterTheScreenSaysWhatToDo(t *testing.T) {
	t.Parallel()
	addr := closedAddress(t)
	screen := newUser(t).openIn(termtest.Options{Width: 160, Height: 24}, "-b", addr)
	screen.WaitForLine(addr, "refused")
	screen.WaitFor("lagtop doctor", "-b HOST:PORT", "lagtop demo", "keeps trying")
}

func TestWithNoGroupsTheScreenSaysSoUntilOneAppears(t *testing.T) {
	t.Parallel()
	k := kafkatest.Embedded(t)
	screen := newUser(t).open("-b", k.Addr, "--interval", "200ms")
	screen.WaitFor("The cluster lists no consumer groups.", "ACLs")
	k.CreateTopic(t, "orders", 1)
	k.Commit(t, "billing", "orders", 0)
	screen.WaitFor("> billing")
}

func TestALostConnectionKeepsTheRowsAndMendsItself(t *testing.T) {
	t.Parallel()
	k := twoGroups(t)
	proxy := k.Proxy(t)
	screen := newUser(t).open("-b", proxy.Addr, "--interval", "200ms")
	screen.WaitForLine("billing", " 77 ")

	proxy.Intercept(func(kafkatest.Request) kafkatest.Verdict { return kafkatest.Drop })
	screen.WaitFor("Connection lost", "retrying", "lagtop doctor", "billing", "77")

	k.Fill(t, "orders", 0, 800)
	proxy.Intercept(nil)
	screen.WaitForLine("billing", " 877 ")
	screen.WaitGone("Connection lost")
}

func TestPauseHoldsTheRowsAndWritesNothing(t *testing.T) {
	t.Parallel()
	k := twoGroups(t)
	proxy := k.Proxy(t)
	screen := newUser(t).open("-b", proxy.Addr, "--interval", "200ms")
	screen.WaitForLine("billing", " 77 ")
	screen.Press("p")
	screen.WaitFor("paused at")
	awaitRefreshes(t, proxy, 1)

	written := len(screen.Raw())
	k.Fill(t, "orders", 0, 800)
	awaitRefreshes(t, proxy, 7)
	if more := screen.Raw()[written:]; len(more) > 0 {
		t.Errorf("while paused it wrote %q", more)
	}
	screen.Press("p")
	screen.WaitForLine("billing", " 877 ")
}

func TestAnUnchangedScreenWritesNothing(t *testing.T) {
	t.Parallel()
	k := kafkatest.Embedded(t)
	k.CreateTopic(t, "orders", 1)
	proxy := k.Proxy(t)
	screen := newUser(t).open("-b", proxy.Addr, "--interval", "200ms")
	screen.Press("t")
	screen.WaitForLine("orders", "no group")
	// On a busy machine a refresh can be late, which the header says. A screen that is redrawn is never silent.
	kafkatest.Eventually(t, func() error {
		written := len(screen.Raw())
		awaitRefreshes(t, proxy, 7)
		if more := screen.Raw()[written:]; len(more) > 0 {
			return fmt.Errorf("it wrote %q", more)
		}
		return nil
	})
}

func TestRRefreshesNow(t *testing.T) {
	t.Parallel()
	k := twoGroups(t)
	screen := newUser(t).open("-b", k.Addr, "--interval", "10m")
	screen.WaitForLine("billing", " 77 ")
	k.Fill(t, "orders", 0, 800)
	screen.Press("r")
	screen.WaitForLine("billing", " 877 ")
}

func TestFilterByTopicClientIDAndHost(t *testing.T) {
	t.Parallel()
	k := twoGroups(t)
	k.CreateTopic(t, "uploads", 1)
	k.Client(t, kgo.ConsumerGroup("thumbnails"), kgo.ConsumeTopics("uploads"), kgo.ClientID("resizer-4"))
	k.AwaitState(t, "thumbnails", "Stable")
	screen := newUser(t).open("-b", k.Addr)
	screen.WaitFor("billing", "mailer", "thumbnails")
	for query, group := range map[string]string{"signups": "mailer", "RESIZER": "thumbnails", "127.0.0": "thumbnails", "bill": "billing"} {
		screen.Press("/"+query, termtest.Enter) // the letters arrive together
		screen.WaitFor("/"+query, "1 of 3 groups", "> "+group)
		screen.Press(termtest.Esc)
		screen.WaitGone("1 of 3 groups")
	}
}

func TestKeysThatArriveTogetherAllCount(t *testing.T) {
	t.Parallel()
	k := twoGroups(t)
	screen := newUser(t).open("-b", k.Addr)
	screen.WaitFor("> billing")
	screen.Press("jkj" + termtest.Enter + "2")
	screen.WaitFor("mailer", "The group has no members.")
	screen.Press(termtest.Esc + "t")
	screen.WaitFor("TOPIC", "orders", "signups")
}

// osc52 is the sequence that puts text on the clipboard.
func osc52(text string) string {
	return "\x1b]52;c;" + base64.StdEncoding.EncodeToString([]byte(text)) + "\a"
}

func TestCopyGoesThroughTheTerminal(t *testing.T) {
	t.Parallel()
	screen := newUser(t).open("-b", twoGroups(t).Addr, "billing")
	screen.WaitFor("> orders/0")
	screen.Press("c")
	screen.WaitFor("Copied")
	if want := osc52("billing orders/0 committed=23 end=100 lag=77 owner=none"); !strings.Contains(string(screen.Raw()), want) {
		t.Errorf("no %q in %q", want, screen.Raw())
	}
}
