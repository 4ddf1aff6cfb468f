package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"lagtop/internal/testkit/kafkatest"
	"lagtop/internal/testkit/termtest"
)

// firstRecording is of format version 1: 50 seconds of the demo. It must never be made again.
func firstRecording(t *testing.T) string {
	path, err := filepath.Abs("testdata/version1.rec")
	if err != nil {
		t.Fatal(err)
	}
	return path
}

func TestARecordingOfTheFirstVersionStillOpens(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	end := decodeJSON[document](u.run("play", firstRecording(t), "-o", "json").exits(0))
	billing := end.group(t, "billing")
	if len(end.Groups) != 7 || *billing.Partitions[3].Committed != 2880 || *billing.Partitions[3].End != 5204 || billing.Members[0].Host != "10.0.4.11" {
		t.Errorf("got %d groups, and %+v", len(end.Groups), billing)
	}
	for group, kind := range map[string]string{"billing": "stalled", "search-indexer": "rebalance-storm", "thumbnails": "falling-behind"} {
		if findings := end.group(t, group).Findings; len(findings) == 0 || findings[0].Kind != kind {
			t.Errorf("%s has the findings %+v, want %s", group, findings, kind)
		}
	}
	start := decodeJSON[document](u.run("play", firstRecording(t), "billing", "--at", "start", "-o", "json").exits(0))
	if len(start.Groups) != 1 || *start.Groups[0].Partitions[3].End != 4804 {
		t.Errorf("at the start: %+v", start.Groups)
	}
	u.run("play", firstRecording(t), "--at", "2h").exits(2).complains("outside the recording")
	u.run("play", firstRecording(t), "biling").exits(1).complains("billing")
}

func TestThePlayerMovesThroughARecording(t *testing.T) {
	t.Parallel()
	screen := newUser(t).open("play", firstRecording(t), "--at", "start")
	screen.WaitFor("playback", "paused 1x", "0:00 of", "billing")
	screen.Press(".", ".")
	screen.WaitFor("0:04 of")
	screen.Press(",")
	screen.WaitFor("0:02 of")
	screen.Press("n")
	screen.WaitForLine("search-indexer:", "left")
	screen.Press("f")
	screen.WaitGone("search-indexer: search-indexer-2")
	screen.Press("@", "20s", termtest.Enter)
	screen.WaitForMatch(`0:(18|20) of`)
	screen.Press("R")
	screen.WaitFor("This is a recording")
	screen.Press("+++++p")
	screen.WaitFor("the end", "stalled", "rebalance storm")
}

func TestARecordingThatIsKilledOpensAndHoldsNoRecordsOrSecrets(t *testing.T) {
	t.Parallel()
	k := kafkatest.Embedded(t)
	k.CreateTopic(t, "orders", 1)
	k.Fill(t, "orders", 0, 100)
	k.SetCommits(t, "billing", map[kafkatest.Partition]kafkatest.Commit{{Topic: "orders"}: {Offset: 23, Metadata: "token=hunter2"}})
	u := newUser(t)
	path := filepath.Join(u.Home, "night.rec")
	recorder := u.start("record", path, "-b", k.Addr, "--interval", "100ms")
	holds := func(lag string) {
		t.Helper()
		kafkatest.Until(t, "the recording has a lag of "+lag, func() bool {
			return strings.Contains(u.run("play", path, "-o", "json").Stdout, `"lag":`+lag)
		})
	}
	holds("77")
	k.Fill(t, "orders", 0, 400)
	holds("477")
	recorder.Signal(syscall.SIGKILL)
	recorder.wait()

	info, err := os.Stat(path)
	if err != nil || info.Mode() != 0o600 {
		t.Fatalf("got %v and %v", info, err)
	}
	if played := u.run("play", path, "-o", "json").exits(0).prints(`"lag":477`); strings.Contains(played.Stdout, "hunter2") {
		t.Errorf("the commit's metadata was kept: %v", played)
	}
	u.run("record", path, "-b", k.Addr).exits(1).complains("never written over")
	if err := os.Truncate(path, info.Size()-3); err != nil {
		t.Fatal(err)
	}
	u.run("play", path).exits(0).prints("billing").complains("cut short")
	u.run("play", u.writeFile("notes.txt", "billing is stuck\n")).exits(1).complains("not a lagtop recording")
}

func TestTheMonitorSavesItsRecentPast(t *testing.T) {
	t.Parallel()
	k := twoGroups(t)
	u := newUser(t)
	screen := u.open("-b", k.Addr, "--interval", "100ms")
	screen.WaitForLine("billing", " 77 ")
	k.Fill(t, "orders", 0, 400)
	screen.WaitForLine("billing", " 477 ")

	u.writeFile("taken.rec", "precious")
	screen.Press("w", termtest.CtrlU, "taken.rec", termtest.Enter)
	screen.WaitFor("Not saved")
	screen.Press(termtest.CtrlU, "~/past.rec", termtest.Enter)
	screen.WaitFor("Saved the last")
	u.run("play", "past.rec", "--at", "start", "-o", "json").exits(0).prints(`"lag":77`)
	u.run("play", "past.rec", "-o", "json").exits(0).prints(`"lag":477`)
	if kept, _ := os.ReadFile(filepath.Join(u.Home, "taken.rec")); string(kept) != "precious" {
		t.Errorf("the other file now holds %q", kept)
	}
}
