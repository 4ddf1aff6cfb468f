package e2e

import (
	"fmt"
	"io/fs"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"lagtop/internal/testkit/kafkatest"
	"lagtop/internal/testkit/termtest"
)

func TestTheDemoUsesNoSettingsAndLeavesNothingBehind(t *testing.T) {
	t.Parallel()
	elsewhere := kafkatest.Embedded(t).Proxy(t)
	u := newUser(t, "LAGTOP_BOOTSTRAP_SERVER="+elsewhere.Addr)
	u.Env = append(u.Env, "TMPDIR="+u.Home)
	config := u.writeFile(".config/lagtop/config.yaml", "this: [is not a config")

	tm := u.open("demo")
	tm.WaitFor("demo", "12 groups", "billing", "checkout", "thumbnails", "notifications", "search-indexer", "payouts", "4 idle groups")
	tm.Press(".")
	tm.WaitFor("legacy-reports", "console-consumer-48213")
	tm.Press("g", "m", termtest.Enter)
	tm.WaitFor("1 muted")
	tm.Press("q")
	if code := tm.WaitExit(); code != 0 || !tm.Restored() {
		t.Errorf("exit code %d, terminal restored: %v", code, tm.Restored())
	}

	if counts := elsewhere.Counts(); len(counts) > 0 {
		t.Errorf("the user's own cluster got %v", counts)
	}
	err := filepath.WalkDir(u.Home, func(path string, _ fs.DirEntry, err error) error {
		if !strings.HasPrefix(config, path) {
			t.Errorf("left behind: %s", path)
		}
		return err
	})
	if err != nil {
		t.Error(err)
	}
}

func TestTheServedDemoHasItsCast(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	server := u.start("demo", "--serve")
	addr := strings.TrimSpace(server.waitForOutput("\n"))
	if !strings.HasPrefix(addr, "127.0.0.1:") {
		t.Fatalf("the demo listens on %q", addr)
	}
	kafkatest.Eventually(t, func() error {
		doc := decodeJSON[document](u.run("describe", "--all-groups", "-b", addr, "-o", "json").exits(0))
		for _, want := range []struct {
			group    string
			members  int
			from, to int64
		}{
			{"checkout", 3, 0, 1_000},
			{"billing", 1, 1_920, 10_000},
			{"thumbnails", 2, 2_800, 10_000},
			{"analytics-backfill", 3, 10_000, 35_000},
			{"search-indexer", 3, 0, 1_000},
			{"notifications", 4, 0, 1_000},
			{"legacy-reports", 0, 900, 2_000},
		} {
			if g := doc.group(t, want.group); len(g.Members) != want.members || g.Lag == nil || *g.Lag < want.from || *g.Lag > want.to {
				return fmt.Errorf("%d members and a lag of %s; want %+v", len(g.Members), numberOrDash(g.Lag), want)
			}
		}
		return nil
	})
	server.Signal(syscall.SIGTERM)
	if r := server.wait().exits(0); r.Stdout != addr+"\n" || r.Stderr != "" {
		t.Errorf("want only the address: %v", r)
	}
}

func TestOneLookAtTheDemoShowsItsPast(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	addr := strings.TrimSpace(u.start("demo", "--serve").waitForOutput("\n"))
	lookAtRoles(u, addr).are(t, map[string]string{
		"billing": "service critical stalled", "search-indexer": "service critical rebalance-storm", "checkout": "service ok",
		"payouts": "batch ok", "legacy-reports": "service ok inactive",
		"notifications-old": "superseded ok inactive", "console-consumer-48213": "throwaway ok inactive",
	})
	events := func() string { return u.run("events", "-b", addr).exits(0).Stdout }
	if got := events(); !regexp.MustCompile(`thumbnails +deploy `).MatchString(got) || strings.Contains(got, "offsets-reset") {
		t.Errorf("want a deploy, and no reset:\n%s", got)
	}

	// What a user does is recorded as a coordinator would.
	u.run("consume", "payments", "--group", "mine", "--join", "-X", "auto.offset.reset=earliest", "-n", "1", "-b", addr).exits(0)
	kafkatest.Until(t, "the user's group is in the timeline", func() bool { return regexp.MustCompile(`mine .* left`).MatchString(events()) })
}

func TestTheDemosBadRecordStoryEndsWithNothingLost(t *testing.T) {
	t.Parallel()
	screen := newUser(t).open("demo", "tracking")
	screen.WaitFor("shipments/1")
	screen.Press("v")
	screen.WaitFor("3,360", "2 Partitions (2)")
	screen.Press("!")
	screen.WaitFor("the value is text")
	screen.Press("S")
	agreeTo(screen, "the 7 records before it")
	screen.WaitFor("7 of the 8 records skipped were not the bad one")
	screen.Press("P")
	agreeTo(screen, "notifications", "twice")
	screen.WaitFor("Sent 7 records")
	screen.Press(termtest.Enter)
	screen.WaitFor("The group is moving")
}

func TestTheDemoRefusesAnotherCluster(t *testing.T) {
	t.Parallel()
	newUser(t).run("demo", "-b", kafkatest.Embedded(t).Addr).exits(2).complains("its own cluster", "--bootstrap-server")
}
