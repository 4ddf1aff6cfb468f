package offsets

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/charmbracelet/x/ansi"

	"lagtop/internal/repair/confirmed"
	"lagtop/internal/testkit/parttest"
	"lagtop/model"
	"lagtop/model/plan"
	"lagtop/theme"
	"lagtop/tui/part"
)

var orders0 = model.TopicPartition{Topic: "orders"}

// fakeRepairer has a group at 150 in a log of 100 to 400. Apply ends as the test tells it.
type fakeRepairer struct {
	results chan func(*plan.Plan) (*plan.Outcome, error)
	// sent makes Apply ignore its context, as it does once the commit is on its way.
	sent     bool
	leftover string
}

func (*fakeRepairer) Preview(_ context.Context, requests ...plan.Request) (plans plan.Plans, err error) {
	log := model.Log{Start: model.OffsetOf(100), Stable: model.OffsetOf(400), End: model.OffsetOf(400)}
	for _, request := range requests {
		p, err := plan.New(request, []plan.Position{{TopicPartition: orders0, Old: model.Some(model.Commit{Offset: 150}), Log: log}})
		if err != nil {
			return nil, err
		}
		plans = append(plans, p)
	}
	return plans, nil
}

func (f *fakeRepairer) Apply(ctx context.Context, plans plan.Plans, _ time.Duration, _ func(string)) (outcomes plan.Outcomes, err error) {
	if f.sent {
		ctx = context.WithoutCancel(ctx)
	}
	select {
	case result := <-f.results:
		for _, p := range plans {
			outcome, err := result(p)
			if err != nil {
				return nil, err
			}
			outcomes = append(outcomes, outcome)
		}
		return outcomes, nil
	case <-ctx.Done():
		return nil, &plan.LeftoverError{Reason: context.Cause(ctx), Leftover: f.leftover}
	}
}

func stored(p *plan.Plan) (*plan.Outcome, error) {
	return &plan.Outcome{Plan: p, Entry: 7, Results: []model.WriteResult{{TopicPartition: orders0, Outcome: model.WriteStored, ReadBack: true, Stored: p.Moves[0].New}}}, nil
}

func noJournal(*plan.Plan) (*plan.Outcome, error) { return nil, errors.New("the disk is full") }

type scene struct {
	*parttest.Host
	*Changes
	t     *testing.T
	fake  *fakeRepairer
	leave context.CancelFunc
}

func newScene(t *testing.T) *scene {
	scope, leave := context.WithCancel(t.Context())
	t.Cleanup(leave)
	fake := &fakeRepairer{results: make(chan func(*plan.Plan) (*plan.Outcome, error), 1)}
	return &scene{parttest.New(t), New(scope, fake, nil, new(confirmed.Writes), "/state/skipped"), t, fake, leave}
}

func (s *scene) waitFor(text string) {
	s.t.Helper()
	s.Until(func() bool { return strings.Contains(strings.Join(strings.Fields(s.Screen()), " "), text) })
}

// preview chooses a reset's target, and waits for the question.
func (s *scene) preview(key string) {
	s.t.Helper()
	s.Reset(s.Host, []*model.Group{{Name: "billing"}}, part.Selection{})
	s.Press(key)
	s.waitFor("would be skipped")
	s.Pass(time.Second)
}

func (s *scene) confirmReset() {
	s.t.Helper()
	s.preview("e")
	s.Press("y")
	s.waitFor("Checking the group")
}

// quit returns what would go to stderr.
func (s *scene) quit() []confirmed.Report {
	s.leave()
	s.writes.Settle("staging", func(string) {})
	return s.writes.Untold()
}

func (s *scene) outcomeBanner() string {
	return ansi.Strip(strings.Join(OutcomeBanner(s.Host, s.writes, 200), "\n"))
}

func TestAResultThatWasReadIsNotToldAgain(t *testing.T) {
	s := newScene(t)
	s.confirmReset()
	s.fake.results <- stored
	s.waitFor("This is change 7 in the journal")
	s.Pass(confirmed.ReadingTime)
	if untold := s.quit(); untold != nil {
		t.Errorf("told again: %v", untold)
	}
}

func TestAResultThatAStrayKeyClosedGoesToTheBanner(t *testing.T) {
	s := newScene(t)
	s.confirmReset()
	s.fake.results <- noJournal
	s.waitFor("The disk is full")
	s.Press("esc")
	s.Pass(confirmed.ReadingTime)
	if banner := s.outcomeBanner(); !strings.Contains(banner, "Reset billing to earliest: No offset was changed. The disk is full.") {
		t.Errorf("the banner is %q", banner)
	}
}

func TestQuittingAtOnceStillTellsTheOutcome(t *testing.T) {
	for name, tc := range map[string]struct {
		sent, failed bool
		summary      string
	}{
		"held": {false, true, "Not sent, because lagtop quit or switched cluster first. No offset was changed. 3 copies stay."},
		"sent": {true, false, "Written and read back on 1 partition: 0 records skipped, 50 to read again."},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t)
			s.fake.sent, s.fake.leftover = tc.sent, "3 copies stay."
			s.confirmReset()
			s.leave()
			if tc.sent {
				s.fake.results <- stored
			}
			if untold := s.quit(); len(untold) != 1 || untold[0].Summary != tc.summary || untold[0].Failed != tc.failed {
				t.Errorf("told %+v", untold)
			}
		})
	}
}

func TestCancellingSaysWhatWasLeft(t *testing.T) {
	s := newScene(t)
	s.fake.leftover = "A copy stays."
	s.confirmReset()
	s.Press("esc")
	s.Until(func() bool { return s.Notice == "Cancelled. No offset was changed. A copy stays." })
	if s.Pending("billing") != nil {
		t.Error("the change is still held")
	}
}

func TestCancellingTooLateShowsTheResult(t *testing.T) {
	s := newScene(t)
	s.fake.sent = true
	s.confirmReset()
	s.Press("esc")
	s.fake.results <- stored
	s.waitFor("It had been sent before you cancelled it")
}

func TestAChangeInTheBackgroundInterruptsOnlyIfItFails(t *testing.T) {
	s := newScene(t)
	s.confirmReset()
	s.Press("enter")
	s.fake.results <- stored
	s.Until(func() bool { return s.Pending("billing") == nil })
	if banner := s.outcomeBanner(); s.Top() != nil || !strings.Contains(banner, "Written and read back") {
		t.Errorf("the banner is %q, under %q", banner, s.Screen())
	}

	s.confirmReset()
	s.Press("enter")
	s.fake.results <- noJournal
	s.waitFor("The disk is full")
}

func TestSkippingManyUnseenRecordsTakesTheGroupsName(t *testing.T) {
	s := newScene(t)
	s.preview("l")
	s.Press("y", "enter")
	s.waitFor("That is not the name")
	if s.Pending("billing") != nil {
		t.Error("a y started the change")
	}
}

func TestARemarkMovesUnderItsRowInANarrowWindow(t *testing.T) {
	table := plan.Table{
		Columns: []plan.Column{{Title: "PARTITION"}, {Title: "OLD", Numeric: true}, {Title: "NOTE"}},
		Rows:    [][]string{{"orders/0", "1500", "the log's start"}, {"orders/1", "7", ""}},
	}
	for width, want := range map[int]string{
		40: "PARTITION   OLD  NOTE\norders/0   1500  the log's start\norders/1      7",
		20: "PARTITION   OLD\norders/0   1500\n  the log's start\norders/1      7",
	} {
		lines := drawTable(parttest.New(t).Theme(), table, width, func(int) theme.Role { return theme.Info })
		if got := ansi.Strip(strings.Join(lines, "\n")); got != want {
			t.Errorf("at %d columns:\n%s", width, got)
		}
	}
}

func TestAChangeOfSeveralGroupsTakesTheirNumber(t *testing.T) {
	s := newScene(t)
	s.Reset(s.Host, []*model.Group{{Name: "audit"}, {Name: "billing"}}, part.Selection{})
	s.Press("e")
	s.waitFor("2 groups would be changed, on 2 partitions. 0 records would be skipped, and 100 read again.")
	s.Pass(time.Second)
	s.Press("y", "enter")
	s.waitFor("That is not the number")
	s.Press("backspace", "2", "enter")
	if s.Pending("billing") == nil {
		t.Fatal("the number did not start the change")
	}
	s.fake.results <- stored
	s.waitFor("lagtop undo --change 7")
	s.Press("U")
	s.waitFor("2 groups would be changed")
	if title := s.Top().(part.Dialog).Title(); title != "Undo change 7 to 2 groups" {
		t.Errorf("U opened %q", title)
	}
}
