package e2e

import (
	"bytes"
	"encoding/base64"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"

	"lagtop/internal/testkit/kafkatest"
	"lagtop/internal/testkit/termtest"
)

// topicOf makes a cluster whose topic "t" has those records.
func topicOf(t *testing.T, records ...*kgo.Record) *kafkatest.Cluster {
	k := kafkatest.Embedded(t, kfake.BrokerConfigs(map[string]string{"message.max.bytes": "33554432"}))
	k.CreateTopic(t, "t", 1)
	for _, r := range records {
		r.Topic = "t"
	}
	k.ProduceWith(t, []kgo.Opt{kgo.ProducerBatchMaxBytes(30 << 20), kgo.ProducerLinger(0)}, records...)
	return k
}

func TestNullEmptyAndTheWordNullLookDifferent(t *testing.T) {
	t.Parallel()
	var records []*kgo.Record
	for _, field := range [][]byte{nil, {}, []byte("null"), []byte("(null)")} {
		records = append(records, &kgo.Record{Key: field, Value: field})
	}
	tm := newUser(t).pane(topicOf(t, records...), "t")
	tm.WaitForMatch(`\(null\) +\(null\)\n.* \(empty\) +\(empty\)\n.* null +null\n.* "\(null\)" +"\(null\)"`)
}

func TestNoRecordReachesTheTerminalRaw(t *testing.T) {
	t.Parallel()
	const hostile = "a\x1b[31;4;9mb\x1b]52;c;ZXZpbA==\x07c\u009b2Jd\re\tf"
	k := topicOf(t,
		&kgo.Record{Key: []byte(hostile), Value: []byte(hostile), Headers: []kgo.RecordHeader{{Key: hostile, Value: []byte(hostile)}}},
		&kgo.Record{Value: []byte("{\"\u009b2J\":\"\u009b2J\"}")},
		&kgo.Record{Value: []byte("\x9b2J\xff last")},
	)
	u := newUser(t)
	tm := u.pane(k, "t")
	tm.WaitFor("[31;4;9mb")
	for _, heading := range []string{"t/0 at 0", "t/0 at 1", "t/0 at 2"} {
		tm.Press(termtest.Enter)
		tm.WaitFor(heading, "esc back")
		for _, display := range []string{"as hex", "as text"} {
			tm.Press("h")
			tm.WaitFor(display)
		}
		tm.Press("h", termtest.Esc, "j")
	}
	quit(t, tm)
	terminals := []*termtest.Terminal{tm}
	for _, output := range []string{"-ojson", "-oraw", "-f%k %h %s\n"} {
		terminals = append(terminals, u.pane(k, "t", "--until", "end", output))
	}
	for _, tm := range terminals {
		tm.WaitExit()
		for _, raw := range []string{"\x1b[31;4;9m", "\x1b]52", "\x07c", "\x9b2J", "d\re", "e\tf"} {
			if bytes.Contains(tm.Raw(), []byte(raw)) {
				t.Errorf("%q reached the terminal:\n%s", raw, tm.Screen())
			}
		}
	}
}

func TestAHugeValueIsPreviewedAndSavedExactly(t *testing.T) {
	t.Parallel()
	value := make([]byte, 20<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(value)
	copy(value, "\xca\xfe\xba\xbe")
	u := newUser(t)
	tm := u.pane(topicOf(t, &kgo.Record{Value: value}, &kgo.Record{Value: []byte("small")}), "t")
	tm.WaitFor("small", "21.0 MB", "000000  ca fe ba be")
	tm.Press("c")
	tm.WaitFor("too much for a terminal's clipboard")
	tm.Press("w", termtest.Enter)
	tm.WaitFor("Saved")
	if saved, err := os.ReadFile(filepath.Join(u.Home, "t-0-0.bin")); err != nil || !bytes.Equal(saved, value) {
		t.Errorf("saved %d bytes: %v", len(saved), err)
	}
	tm.Press("w", termtest.Enter)
	tm.WaitFor("exists already")
	tm.Press("j")
	cursorOn(tm, "small")
	tm.Press("c")
	copied := []byte("\x1b]52;c;" + base64.StdEncoding.EncodeToString([]byte("small")))
	kafkatest.Until(t, "the value is copied", func() bool { return bytes.Contains(tm.Raw(), copied) })
}

func TestThePaneFitsAnyWindowAndLocale(t *testing.T) {
	t.Parallel()
	wide := strings.Repeat("订单🎉", 40)
	k := topicOf(t, &kgo.Record{Key: []byte(wide), Value: []byte(`{"` + wide + `":[1,{"a":"` + wide + `"}]}`), Headers: []kgo.RecordHeader{{Key: wide, Value: []byte(wide)}}})
	for _, env := range [][]string{nil, {"LANG=C", "NO_COLOR=1"}} {
		tm := newUser(t, env...).pane(k, "t")
		tm.WaitForLine("> t/0")
		for _, size := range [][2]int{{1, 1}, {40, 10}, {41, 11}, {57, 13}, {139, 10}, {140, 12}, {250, 70}, {80, 24}} {
			tm.Resize(size[0], size[1])
			tm.Press("2", "3", "1", termtest.Enter, "h", "h", "h", termtest.Enter)
		}
		tm.WaitForMatch(`(?s)^ lagtop .*> t/0 .* q quit\s*$`)
		quit(t, tm)
		if raw := tm.Raw(); env != nil && bytes.ContainsFunc(raw, func(r rune) bool { return r > '~' }) {
			t.Errorf("not ASCII: %q", raw)
		}
	}
}

func TestTheDemoShowsWhatThePaneCanDo(t *testing.T) {
	t.Parallel()
	tm := newUser(t).openIn(termtest.Options{Width: 130, Height: 45}, "demo")
	tm.WaitFor("idle groups")
	tm.Press("/legacy", termtest.Enter, "v")
	tm.WaitFor("next for the group")
	tm.Press("!")
	tm.WaitFor("the value is null, and its neighbours' are json")
	tm.Press("!")
	tm.WaitFor("%PDF-1.7")
	tm.Press("C")
	agreeTo(tm)
	tm.WaitFor("read it back")
	tm.Press("m", "G")
	tm.WaitFor("(commit marker)", "(aborted)", "(abort marker)")
}
