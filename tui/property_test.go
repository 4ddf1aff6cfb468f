package tui

import (
	"errors"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode"

	tea "github.com/charmbracelet/bubbletea"
	"github.com/charmbracelet/x/ansi"
	"pgregory.net/rapid"

	"lagtop/internal/monitor"
	"lagtop/internal/testkit/parttest"
	"lagtop/internal/testkit/seeded"
	"lagtop/model"
	"lagtop/model/diagnose"
	"lagtop/theme"
)

func hostileText() *rapid.Generator[string] {
	piece := rapid.SampledFrom([]string{
		"a", "-x", "a/b #1, [x]", "订单", "👩‍👩‍👧", "é", "e\u0301", "\u202e", " ", "\t", "\r\n", "\xff", "\u009b31m",
		"\x1b[2J", "\x1b[41m", "\x1b]52;c;aGk=\a", strings.Repeat("long", 125),
	})
	return rapid.Map(rapid.SliceOfN(piece, 1, 3), func(pieces []string) string { return strings.Join(pieces, "") })
}

// hostileState has such text in every field that the cluster fills, and a rebalance in its past.
func hostileState(t *rapid.T) *monitor.State {
	text := func() string { return hostileText().Draw(t, "text") }
	names := rapid.SliceOfNDistinct(hostileText(), 0, 3, rapid.ID).Draw(t, "groups")
	slices.Sort(names)
	topic, client, other := text(), text()+"1", text()
	snapshot := func(at time.Time, clients ...string) *model.Snapshot {
		s := &model.Snapshot{Time: at, Topics: []model.Topic{{Name: topic}}, Problems: []model.Problem{{Message: other}}}
		for _, name := range names {
			g := parttest.Group(name, topic, clients, 5, 1<<20, 0)
			g.ReadAt, g.Assignor, g.Rows[0].Metadata = at, other, other
			g.Members[0].Host, g.Members[0].InstanceID, g.Members[0].Pattern = other, model.Some(other), other
			s.Groups = append(s.Groups, g)
		}
		return s
	}
	state := parttest.State(snapshot(noon.Add(-time.Minute), client), snapshot(noon, client, client+"2"))
	for i := range state.Groups {
		state.Groups[i].Current().Doubt = parttest.Evidence{Text: other}
		state.Groups[i].Current().Findings = []diagnose.Finding{{
			Kind: diagnose.Stalled, Severity: diagnose.Critical, Evidence: parttest.Evidence{Text: other, Next: diagnose.Step{Advice: other}},
			Scope: diagnose.Scope{Partitions: []model.TopicPartition{{Topic: topic}}},
		}}
	}
	if rapid.Bool().Draw(t, "lost") {
		state.Err = errors.New(other)
	}
	return state
}

func TestMain(m *testing.M) { seeded.Main(m, 100) }

func TestEveryFrameFitsItsWindowAndHoldsNoRawText(t *testing.T) {
	if testing.Short() {
		t.Skip("draws thousands of frames")
	}
	// The theme's styles are bold, faint, reverse and the eight foreground colours.
	style := regexp.MustCompile(`\x1b\[((0|1|2|7|3[0-7]);?)+m`)
	keys := rapid.SampledFrom(strings.Fields("j k G g pgdown enter enter enter esc 1 2 3 4 right / a s i ! e t o p c ?"))
	rapid.Check(t, func(t *rapid.T) {
		terminal := theme.Terminal{Colour: rapid.Bool().Draw(t, "colour"), Unicode: rapid.Bool().Draw(t, "unicode")}
		v := watch(t, Options{}, terminal, 80, 24)
		check := func(t *rapid.T) {
			lines := strings.Split(v.root.View(), "\n")
			if len(lines) > max(v.root.height, 1) {
				t.Fatalf("%d lines in a window of %d", len(lines), v.root.height)
			}
			for _, line := range lines {
				unsafe := func(r rune) bool {
					undrawable := !terminal.Unicode && r > unicode.MaxASCII
					return undrawable || unicode.IsControl(r) || strings.ContainsRune("\u202e\ufffd", r)
				}
				if ansi.StringWidth(line) > v.root.width || strings.ContainsFunc(style.ReplaceAllString(line, ""), unsafe) {
					t.Fatalf("in a window %d wide: %q", v.root.width, line)
				}
			}
			if strings.ContainsRune(v.clipboard, ansi.ESC) {
				t.Fatalf("copied %q", v.clipboard)
			}
		}
		v.send(hostileState(t))
		t.Repeat(map[string]func(*rapid.T){
			"":      check,
			"state": func(t *rapid.T) { v.send(hostileState(t)) },
			"resize": func(t *rapid.T) {
				size := func(low, high int) int {
					return rapid.OneOf(rapid.IntRange(0, high), rapid.IntRange(low, high)).Draw(t, "size")
				}
				v.send(tea.WindowSizeMsg{Width: size(minWidth, 220), Height: size(minHeight, 70)})
			},
			"keys": func(t *rapid.T) {
				for _, key := range rapid.SliceOfN(keys, 1, 4).Draw(t, "keys") {
					v.press(key)
					check(t)
				}
			},
		})
	})
}
