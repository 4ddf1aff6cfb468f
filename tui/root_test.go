package tui

import (
	"slices"
	"strings"
	"testing"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"lagtop/internal/monitor"
	"lagtop/internal/testkit/parttest"
	"lagtop/model"
	"lagtop/theme"
	"lagtop/tui/action"
	"lagtop/tui/part"
)

func watchStory(t *testing.T, options Options) *viewer {
	v := watch(t, options, theme.Terminal{Colour: true, Unicode: true}, 80, 24)
	v.send(story())
	return v
}

func TestKeysThatArriveTogetherAreSeparateKeys(t *testing.T) {
	v := watchStory(t, Options{})
	v.press("jjk")
	v.sees("> search-indexer")
	v.press("/up")
	v.sees("/up", "2 of 9 groups") // by the topics uploads and signups
}

func TestAPasteIsNoCommand(t *testing.T) {
	v := watchStory(t, Options{})
	v.send(parttest.Paste("q"))
	v.press("/")
	v.send(parttest.Paste("ledger"))
	if v.sees("> ledger"); v.quit {
		t.Error("a pasted q quit")
	}
}

func TestFilter(t *testing.T) {
	for query, want := range map[string]string{"BILL": "billing", "clicks": "backfill", "thumbs-2": "thumbnails", "10.0.4.7": "billing"} {
		v := watchStory(t, Options{})
		v.press("/"+query, "enter")
		v.sees("> " + want)
		v.sees("1 of 9 groups")
		v.press("esc")
		v.sees("> " + want)
		v.sees("connect-cluster")
	}
	v := watchStory(t, Options{})
	v.press("/.*")
	v.sees("Nothing matches")
	v.press("esc")
	v.sees("connect-cluster")
}

func TestSortPutsTheMostFirstAndTheUnknownLast(t *testing.T) {
	v := watchStory(t, Options{})
	v.press("s")
	v.sees("↓LAG")
	v.sees("> backfill")
	v.press("G")
	v.sees("> payroll")
	v.press("i")
	v.sees("↑LAG")
	v.press("G")
	v.sees("> backfill")
}

func TestManyRowsAreSortedOffTheEventLoop(t *testing.T) {
	v := watch(t, Options{}, theme.Terminal{}, 80, 24)
	v.send(largeState(1, 10_000))
	v.press("enter")
	_, byLag := v.root.Update(parttest.Key("s"))
	_, inverted := v.root.Update(parttest.Key("i"))
	v.sees("> topic-0/0 ")
	v.run(inverted)
	v.run(byLag) // the older result comes last, and must not count
	v.sees("> topic-0/0 ")
	v.press("i")
	v.sees("> topic-0/", " 10,006")
}

func TestPauseHoldsTheScreenAndSaysSince(t *testing.T) {
	v := watchStory(t, Options{})
	v.press("p")
	v.send(parttest.State(&model.Snapshot{Time: noon.Add(time.Minute)}))
	v.sees("paused at 12:00:00")
	v.sees("billing")
	v.press("r")
	v.misses("paused")
	if v.sees("no consumer groups"); v.refreshes != 1 {
		t.Errorf("%d refreshes, want 1", v.refreshes)
	}
}

func TestAStateThatIsNotRenewedShowsItsAge(t *testing.T) {
	v := watchStory(t, Options{})
	v.misses(" old")
	v.now = noon.Add(9 * time.Second)
	v.send(call(func() {}))
	v.sees("9s old")
}

func TestTheMonitorIsToldTheFocus(t *testing.T) {
	v := watch(t, Options{}, theme.Terminal{}, 80, 24)
	v.send(largeState(100, 1))
	v.press("G")
	if visible := v.focus.Visible; len(visible) > 24 || visible[0] != "group-00099" || !slices.Contains(visible, "group-00095") {
		t.Errorf("visible: %v", visible)
	}
	v.press("enter", "e")
	if !slices.Equal(v.focus.Named, []string{"group-00099"}) {
		t.Errorf("named, with events above the group: %v", v.focus.Named)
	}
	v.press("esc", "esc")
	if len(v.focus.Named) > 0 {
		t.Errorf("named, back on the list: %v", v.focus.Named)
	}
}

func TestOpeningOnAGroup(t *testing.T) {
	v := watchStory(t, Options{Group: "billing"})
	v.sees("> orders/3", "stalled")

	v = watchStory(t, Options{Group: "biling"})
	v.sees(`There is no group "biling"; did you mean "billing"?`)
	v.send(parttest.State(&model.Snapshot{Time: noon, Groups: []model.Group{parttest.Group("biling", "orders", nil, 7)}}))
	v.sees("> orders/0", " 7 ")
	v.press("esc")
	v.sees("> biling", "Empty")
}

func TestEscNeverLeadsRoundInCircles(t *testing.T) {
	v := watchStory(t, Options{})
	v.press("tetete", "esc", "esc")
	v.sees("> billing")
}

func TestCopy(t *testing.T) {
	for keys, want := range map[string]string{
		"c":         "billing",
		"enter c":   "billing orders/3 committed=1990605 end=2003000 lag=12395 owner=api-5",
		"enter 2 c": "api-5-id",
		"t c":       "clicks",
	} {
		v := watchStory(t, Options{})
		v.press(strings.Fields(keys)...)
		if v.sees("Copied"); v.clipboard != want {
			t.Errorf("%s copied %q, want %q", keys, v.clipboard, want)
		}
	}
}

func TestADisabledKeySaysWhy(t *testing.T) {
	v := watchStory(t, Options{})
	v.press("tG", "enter")
	v.sees("No group reads this topic.")
}

func TestHelpListsEveryActionAndProblem(t *testing.T) {
	v := watch(t, Options{}, theme.Terminal{}, 200, 80)
	v.send(parttest.State(&model.Snapshot{Time: noon, Problems: []model.Problem{{Message: "the first"}, {Message: "the second"}}}))
	v.misses("the second")
	v.press("?")
	v.sees("the second")
	for _, section := range action.Table() {
		for _, a := range section.Actions {
			v.sees(a.KeyNames()[0], a.Help)
		}
	}
}

func TestARebalanceUnderWayNamesWhomItWaitsFor(t *testing.T) {
	g := parttest.Group("billing", "orders", []string{"api-1", "api-2"}, 0, 0, 0)
	g.Type, g.State, g.ReadAt = model.TypeConsumer, model.StateReconciling, noon
	g.Members[0].Target, g.Members[1].Target = g.Members[0].Assigned[:1], g.Members[1].Assigned
	v := watch(t, Options{Group: "billing"}, theme.Terminal{}, 120, 24)
	v.send(parttest.State(&model.Snapshot{Time: noon, Groups: []model.Group{g}}))
	v.sees("waiting for api-1", "orders/2")
	v.press("3")
	v.sees("api-1", "owns orders/0,2", "is to own orders/0")
}

// notes is a pane that counts the j's that reach it.
type notes struct {
	size
	downs, closes int
}

func (*notes) Title() string              { return "notes" }
func (*notes) Done() bool                 { return false }
func (*notes) View(_, _ int) []string     { return []string{"the pane"} }
func (n *notes) Close()                   { n.closes++ }
func (n *notes) Resize(width, height int) { n.size = size{width, height} }
func (n *notes) Bindings() []action.Binding {
	return []action.Binding{action.On(action.Down, func() { n.downs++ })}
}

func TestAPaneSharesWindowAndKeyboard(t *testing.T) {
	v, pane := watchStory(t, Options{}), &notes{}
	v.send(call(func() { v.root.ShowPane(pane) }))
	v.press("j", "tab", "j")
	v.sees("> search-indexer")
	if v.sees("the pane"); pane.downs != 1 || pane.size != (size{80, 14}) {
		t.Errorf("below the screen: %+v", pane)
	}
	v.press("z")
	v.misses("search-indexer")
	v.press("z")
	v.send(tea.WindowSizeMsg{Width: 200, Height: 60})
	v.sees("billing", "the pane")
	v.press("esc")
	if v.misses("the pane"); pane.closes != 1 || v.quit {
		t.Errorf("closed %d times, quit: %v", pane.closes, v.quit)
	}
}

func TestAPaneAloneHasTheWindow(t *testing.T) {
	pane := &notes{}
	v := watch(t, Options{Pane: func(part.Host) part.Pane { return pane }}, theme.Terminal{}, 80, 24)
	v.send(&monitor.State{})
	v.press("e", "t", "tab", "j")
	if v.sees("the pane"); pane.downs != 1 || pane.size != (size{80, 21}) {
		t.Errorf("%+v", pane)
	}
}
