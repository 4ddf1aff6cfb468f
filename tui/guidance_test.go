package tui

import (
	"strings"
	"testing"
	"time"

	"lagtop/internal/monitor"
	"lagtop/internal/testkit/parttest"
	"lagtop/model"
	"lagtop/model/diagnose"
	"lagtop/theme"
	"lagtop/tui/part"
	"lagtop/tui/screen/offsets"
	"lagtop/tui/screen/records"
)

// withRecords offers v, for a test that does not press it.
func withRecords() Options {
	return Options{Consume: Consume{Open: func(part.Host, PaneRequest) *records.Pane { return nil }}}
}

// withRecordsAndRepair also offers the keys that change offsets.
func withRecordsAndRepair() Options {
	options := withRecords()
	options.Repair.Changes = &offsets.Changes{}
	return options
}

// beforeTheVerdict is the story while billing is still being learned.
func beforeTheVerdict() *monitor.State {
	state := story()
	state.Group("billing").Verdict = diagnose.Verdict{Health: diagnose.HealthLearning}
	return state
}

func TestTheCursorGoesToALateFindingUnlessTheUserHasChosen(t *testing.T) {
	for keys, want := range map[string]string{"": "> orders/3", "j": "> orders/1", "j k": "> orders/0", "s i": "> orders/1"} {
		v := watch(t, Options{Group: "billing"}, theme.Terminal{}, 80, 24)
		v.send(beforeTheVerdict())
		v.sees("> orders/0")
		v.press(strings.Fields(keys)...)
		v.send(story())
		v.sees(want)
	}
}

func TestTheMembersStartOnTheOneThatAFindingNames(t *testing.T) {
	state := story()
	state.Group("billing").Findings[0].Member = "api-6-id"
	v := watch(t, Options{Group: "billing"}, theme.Terminal{}, 80, 24)
	v.send(state)
	v.press("2")
	v.sees("> api-6")
}

func TestNoPartitionIsOKBeforeItsGroupHasAVerdict(t *testing.T) {
	v := watch(t, Options{Group: "billing"}, theme.Terminal{}, 80, 24)
	v.send(beforeTheVerdict())
	v.sees("orders/3", "learning")
	v.misses(" ok")
}

func TestAFindingNamesOnlyAKeyThatWorks(t *testing.T) {
	actions := map[string]diagnose.Action{
		"v": diagnose.ShowRecords, "e": diagnose.ShowEvents, "enter": diagnose.ShowPartitions, "R": diagnose.ResetOffsets, "D": diagnose.DeleteGroup,
	}
	for _, c := range []struct {
		name, key, presses string
		options            Options
		named              bool
	}{
		{"v with records", "v", "", withRecords(), true},
		{"v in the fourth tab", "v", "enter 4", withRecords(), true},
		{"v without records", "v", "", Options{Consume: Consume{Refusal: "none"}}, false},
		{"R when read-only", "R", "enter 4", Options{Repair: Repair{Refusal: "read-only"}}, false},
		{"R", "R", "", withRecordsAndRepair(), true},
		{"D", "D", "", withRecordsAndRepair(), true},
		{"e", "e", "", Options{}, true},
		{"enter on the list", "enter", "", Options{}, true},
		{"enter in the group", "enter", "enter", Options{}, false},
	} {
		t.Run(c.name, func(t *testing.T) {
			state := story()
			state.Group("billing").Findings[0].Evidence = parttest.Evidence{Next: diagnose.Step{Advice: "Look closer.", Action: actions[c.key], Does: "helps"}}
			v := watch(t, c.options, theme.Terminal{}, 80, 24)
			v.send(state)
			v.press(strings.Fields(c.presses)...)
			v.sees("Look closer.")
			if named := strings.Contains(v.screen(), c.key+" helps."); named != c.named {
				t.Errorf("the key is named: %v\n%s", named, v.screen())
			}
		})
	}
}

// twoRebalances has a member join first and then second, each after a refresh that saw the rebalance begin.
func twoRebalances(refreshes int) *monitor.State {
	var snapshots []*model.Snapshot
	for i := range refreshes {
		snapshot := &model.Snapshot{Time: noon.Add(time.Duration(i-refreshes) * 2 * time.Second)}
		for n, name := range []string{"first", "second"} {
			clients, begins := []string{name + "-1"}, 1+2*n
			if i > begins {
				clients = append(clients, name+"-2")
			}
			g := parttest.Group(name, "orders", clients, 0, 0)
			g.ReadAt = snapshot.Time
			if i == begins {
				g.State = model.StatePreparingRebalance
			}
			snapshot.Groups = append(snapshot.Groups, g)
		}
		snapshots = append(snapshots, snapshot)
	}
	return parttest.State(snapshots...)
}

func TestTheStartOfARebalanceIsListedOnlyUntilItEnds(t *testing.T) {
	v := watch(t, Options{}, theme.Terminal{}, 160, 24)
	v.send(twoRebalances(4))
	v.press("e")
	v.sees("second", "to PreparingRebalance")
	v.send(twoRebalances(6))
	v.sees("second-2", "joined")
	v.misses("PreparingRebalance")
}

func TestEventsStartOnTheGroupWhoseFindingLeadsThere(t *testing.T) {
	for step, want := range map[diagnose.Action]string{diagnose.ShowEvents: "first-2", diagnose.ShowRecords: "second-2"} {
		state := twoRebalances(6)
		state.Group("first").Findings = []diagnose.Finding{{Kind: diagnose.RebalanceStorm, Evidence: parttest.Evidence{Next: diagnose.Step{Action: step}}}}
		v := watch(t, Options{Group: "first"}, theme.Terminal{}, 160, 24)
		v.send(state)
		v.press("e")
		v.sees("> ", want, "joined")
	}
}

func TestSkipWithNoRecordSaysHowToSelectOne(t *testing.T) {
	v := watchStory(t, withRecordsAndRepair())
	v.press("S")
	v.sees("Select a record first: v shows them")
}
