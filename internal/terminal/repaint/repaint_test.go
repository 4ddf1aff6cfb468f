package repaint

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/vt"
	"pgregory.net/rapid"

	"lagtop/internal/testkit/seeded"
)

func TestMain(m *testing.M) { seeded.Main(m, 60) }

const width, height = 40, 12

func randomLine(t *rapid.T) string {
	words := rapid.SampledFrom([]string{"a", "orders/7", " ", "      ", "━━━━━━━━", "…", "订单", "é", "🙂", "0123456789abcdefghij"})
	styles := rapid.SampledFrom([]string{"", "", "\x1b[2m", "\x1b[7m", "\x1b[1;31m", "\x1b[7m\x1b[36m"})
	var line string
	for range rapid.IntRange(0, 8).Draw(t, "words") {
		line += styles.Draw(t, "style") + words.Draw(t, "word") + "\x1b[0m"
	}
	return ansi.Truncate(line, width, "")
}

// The oracle is a second terminal, on which each frame is written whole.
func TestTheTerminalShowsEachFrame(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var screen Screen
		terminal, frame := vt.NewEmulator(width, height), make([]string, height)
		_, _ = terminal.WriteString("what the shell left")
		for row := range frame {
			frame[row] = randomLine(t)
		}
		anyRow := rapid.IntRange(0, height-1)
		for range 8 {
			for range rapid.IntRange(0, 3).Draw(t, "moves") {
				from := anyRow.Draw(t, "from")
				frame = slices.Insert(slices.Delete(frame, from, from+1), anyRow.Draw(t, "to"), randomLine(t))
			}
			changed := anyRow.Draw(t, "changed")
			frame[changed] = strings.Replace(frame[changed], "a", "b", 1)

			sent := screen.Update(strings.Join(frame, "\n"))
			_, _ = terminal.Write(sent)
			oracle := vt.NewEmulator(width, height)
			_, _ = oracle.WriteString(strings.Join(frame, "\r\n"))
			for at := range width * height {
				if x, y := at%width, at/width; !terminal.CellAt(x, y).Equal(oracle.CellAt(x, y)) {
					t.Fatalf("column %d of row %d, after %q:\n%s\nwant\n%s", x, y, sent, terminal.Render(), oracle.Render())
				}
			}
		}
	})
}

// list is a frame of that size with a title, records from first on beside a list that stands still, and a footer.
func list(first, width, height int, beside string) string {
	lines := []string{"title"}
	for row := range height - 2 {
		lines = append(lines, fmt.Sprintf("%s%s %.*s", beside, "\x1b[2m│\x1b[0m", width/2, strings.Repeat(fmt.Sprintf("%x ", uint32(first+row)*2654435761), width)))
	}
	return strings.Join(append(lines, "footer"), "\n")
}

func TestFewBytesAreSent(t *testing.T) {
	band := func(at int) string {
		return "orders/7 \x1b[36m" + strings.Repeat("━", at) + "B" + strings.Repeat("━", 150-at) + "\x1b[0m"
	}
	for name, c := range map[string]struct {
		from, to string
		most     int
	}{
		"nothing changed":        {list(0, 80, 24, ""), list(0, 80, 24, ""), 0},
		"a number changed":       {"lag 1,204 of billing 订单", "lag 1,207 of billing 订单", 7},
		"a letter moved":         {band(100), band(99), 22},
		"a list scrolled up":     {list(0, 80, 24, ""), list(1, 80, 24, ""), 90},
		"a list scrolled down":   {list(3, 80, 24, ""), list(0, 80, 24, ""), 200},
		"beside another, by two": {list(0, 80, 24, "groups"), strings.Replace(list(2, 80, 24, "groups"), "groups", "GROUPS", 1), 170},
	} {
		var screen Screen
		screen.Update(c.from)
		if sent := screen.Update(c.to); len(sent) > c.most {
			t.Errorf("%s: %d bytes: %q", name, len(sent), sent)
		}
	}
}

func TestACombiningMarkIsSentWithItsLetter(t *testing.T) {
	var screen Screen
	screen.Update("cafe")
	if sent := string(screen.Update("cafe\u0301")); !strings.Contains(sent, "e\u0301") {
		t.Errorf("sent %q", sent)
	}
}

// BenchmarkUpdate is the worst case: every line of a large window is new.
func BenchmarkUpdate(b *testing.B) {
	var screen Screen
	frames := []string{list(0, 390, 60, ""), list(100, 390, 60, "")}
	for i := 0; b.Loop(); i++ {
		screen.Update(frames[i%2])
	}
}
