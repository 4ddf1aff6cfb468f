package records

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/charmbracelet/x/ansi"

	"lagtop/internal/decode"
	"lagtop/internal/decode/registry"
	"lagtop/internal/repair/confirmed"
	"lagtop/internal/testkit/parttest"
	"lagtop/model"
	"lagtop/model/consumer"
	"lagtop/model/ledger"
	"lagtop/tui/widget/layout"
)

const longGroup, longTopic = "acme.production.eu.billing.consumer.main", "acme.production.eu.orders.events.v2"

// fakeSession has one state, and records what the pane asks. A call that it lacks panics.
type fakeSession struct {
	Session
	state   *consumer.State
	view    consumer.View
	seen    []*consumer.Entry
	queries []consumer.Query
	commits []consumer.CommitPlan
	earlier int
	// result is what becomes of a commit.
	result model.WriteResult
}

func (s *fakeSession) State() *consumer.State         { return s.state }
func (s *fakeSession) Look(view consumer.View)        { s.view = view }
func (s *fakeSession) Seen(entries []*consumer.Entry) { s.seen = entries }
func (s *fakeSession) Search(query consumer.Query)    { s.queries = append(s.queries, query) }
func (s *fakeSession) Earlier()                       { s.earlier++ }
func (*fakeSession) Tail()                            {}
func (*fakeSession) Await() bool                      { return false }
func (*fakeSession) Close() error                     { return nil }

func (s *fakeSession) PlanCommit(through *consumer.Entry, _ bool) (consumer.CommitPlan, error) {
	move := ledger.Move{TopicPartition: through.TopicPartition, New: through.Offset + 1, Passed: through.Offset + 1, Exact: true}
	return consumer.CommitPlan{Group: s.state.Group, Proposal: ledger.Proposal{Moves: []ledger.Move{move}}}, nil
}

func (s *fakeSession) Commit(plan consumer.CommitPlan) func() consumer.CommitReport {
	s.commits = append(s.commits, plan)
	return func() consumer.CommitReport {
		return consumer.CommitReport{Moves: plan.Moves, Results: []model.WriteResult{s.result}}
	}
}

type rig struct {
	*parttest.Host
	pane    *Pane
	session *fakeSession
	writes  confirmed.Writes
}

// open shows 100 records of a group that lagtop has not joined, unless change says otherwise.
func open(t *testing.T, change func(*consumer.State)) *rig {
	t.Helper()
	name, end := model.TopicPartition{Topic: longTopic}, model.Some[int64](100)
	var list consumer.Buffer
	for offset := range end.Value {
		list.Append(&consumer.Entry{Record: model.Record{TopicPartition: name, Offset: offset, Value: fmt.Append(nil, "record-", offset)}})
	}
	state := &consumer.State{
		Role: consumer.Outside, Group: longGroup, Topics: []string{longTopic}, Commit: consumer.Manual, Entries: list.Entries(), Loads: 1,
		Partitions: []consumer.Partition{{TopicPartition: name, Positions: ledger.Positions{Owned: true, Position: end, Uncommitted: 1234}, Limit: model.OffsetOf(end.Value)}},
	}
	r := &rig{Host: parttest.New(t), session: &fakeSession{state: state}}
	if change != nil {
		change(state)
	}
	formats, err := decode.New(t.Context(), decode.Choice{}, nil, registry.Settings{})
	if err != nil {
		t.Fatal(err)
	}
	r.pane = New(r.Host, r.session, formats, &r.writes)
	r.ShowPane(r.pane)
	return r
}

func asMember(s *consumer.State) {
	s.Role, s.Membership = consumer.Member, consumer.Membership{Settled: true, Generation: 12, Assignor: "cooperative-sticky"}
}

func TestTheTitleKeepsWhatMattersAt80Columns(t *testing.T) {
	for want, change := range map[string]func(*consumer.State){
		"As group " + longGroup + ", not joined":            nil,
		"As group billing, not joined · " + longTopic:       func(s *consumer.State) { s.Group = "billing" },
		"As group " + longGroup + ", not joined · 2 topics": func(s *consumer.State) { s.Topics = append(s.Topics, longTopic+".retry") },
		"As group " + longGroup + ", not joined · filtered": func(s *consumer.State) { s.Filter.Expression = ".value.total > 100" },
		"Member of " + longGroup + " · follower":            asMember,
		"Member of " + longGroup + " · rebalancing":         func(s *consumer.State) { asMember(s); s.Membership.Settled = false },
		"Browsing · " + longTopic + " +1":                   func(s *consumer.State) { s.Role, s.Topics = consumer.Browsing, append(s.Topics, longTopic+".retry") },
	} {
		if got := ansi.Strip(open(t, change).pane.Title()); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
	title := ansi.Strip(open(t, func(s *consumer.State) { s.Group = strings.Repeat("g", 500) }).pane.Title())
	if !strings.HasSuffix(title, ", not joined") || layout.Width(title) > 80-titleMargin {
		t.Errorf("a name of 500 characters gives %s", title)
	}
}

func TestTheStatusLineIsShortenedAndNeverCut(t *testing.T) {
	r := open(t, nil)
	status := func() string { return strings.Join(strings.Fields(ansi.Strip(r.pane.statusLine(80))), " ") }
	if got := status(); got != "manual commit · 1,234 records would be read again after a crash ↓ 99" {
		t.Error(got)
	}
	state := r.session.state
	state.Membership.LeavesAt, state.Throttled = r.Clock.Add(5*time.Minute), true
	if got := status(); got != "manual commit · 1,234 uncommitted leaves in 5m if idle · throttled · ↓ 99" {
		t.Error(got)
	}
	state.OutOfOrder, state.Partitions[0].Paused = true, true
	if got := status(); got != "manual commit leaves in 5m if idle · throttled · unordered · 1 paused" {
		t.Error(got)
	}
}

func TestASlowPartitionIsNamed(t *testing.T) {
	screen := open(t, func(s *consumer.State) { s.Partitions[0].Slow = true }).Screen()
	if !strings.Contains(screen, "the list goes on without "+longTopic+"/0") {
		t.Error(screen)
	}
}

func TestOnlyRowsThatReachedTheTerminalAreSeen(t *testing.T) {
	r := open(t, nil)
	r.Screen()
	written := r.pane.Drawn(4)
	if len(r.session.seen) > 0 {
		t.Error("a frame that was never written counts")
	}
	written()
	if len(r.session.seen) != 3 {
		t.Errorf("below the header of 4 lines, %d records count as seen", len(r.session.seen))
	}
}

func TestAnAutomaticModeFollowsAScreenAtATime(t *testing.T) {
	r := open(t, func(s *consumer.State) { s.Commit = consumer.Sync })
	r.pane.Drawn(r.Height)()
	r.Press("G")
	if got, want := r.pane.selected().Offset, int64(2*r.pane.rows()-1); got != want || r.session.view.Following {
		t.Errorf("the cursor is at %d, want %d; the view is %+v", got, want, r.session.view)
	}
	r = open(t, nil)
	r.Press("G")
	if got := r.pane.selected().Offset; got != 99 || !r.session.view.Following {
		t.Errorf("in manual mode the cursor is at %d; the view is %+v", got, r.session.view)
	}
}

func TestGoingUpFromTheTopAsksForEarlierRecords(t *testing.T) {
	r := open(t, nil)
	r.Press("j", "k", "k")
	if r.session.earlier != 1 {
		t.Errorf("it asked %d times", r.session.earlier)
	}
}

func TestASearchSaysWhereFromAndHowRecordsAreShown(t *testing.T) {
	r := open(t, func(s *consumer.State) { s.Search.Text = "7b" })
	r.Press("j", "j", "n", "h", "N")
	cursor := r.pane.selected().Seq
	want := []consumer.Query{{Text: "7b", From: cursor + 1}, {Text: "7b", From: cursor - 1, Up: true, Hex: true}}
	if !slices.Equal(r.session.queries, want) {
		t.Errorf("it asked for %+v", r.session.queries)
	}
}

func TestACommitsOutcomeOutlivesThePane(t *testing.T) {
	reason := errors.New("the reason")
	for want, result := range map[string]model.WriteResult{
		"and read it back":      {Outcome: model.WriteStored, ReadBack: true, Stored: model.Some(model.Commit{Offset: 2})},
		"commit refused for":    {Outcome: model.WriteRefused, Err: reason},
		"commit not sent for":   {Outcome: model.WriteNotSent, Err: reason},
		"it is unknown whether": {Outcome: model.WriteUnknown, Err: reason},
	} {
		r := open(t, nil)
		r.session.result = result
		r.Press("j", "C")
		r.Until(func() bool { return len(r.Dialogs) > 0 })
		r.Screen()
		r.Pass(time.Second)
		r.Press("y")
		if len(r.session.commits) != 1 {
			t.Fatalf("the key had returned before the session had the commit:\n%s", r.Screen())
		}
		r.pane.Close()
		r.writes.Settle("", func(string) {})
		untold := r.writes.Untold()
		if len(untold) != 1 || !strings.Contains(untold[0].Summary, want) || untold[0].Failed != (result.Err != nil) {
			t.Errorf("want %q, got %+v", want, untold)
		}
	}
}

func TestALongTopicNameLeavesRoomForTheValue(t *testing.T) {
	value := `{"order":12345,"total":120}`
	screen := open(t, func(s *consumer.State) { s.Entries[1].Value = []byte(value) }).Screen()
	if !strings.Contains(screen, value) {
		t.Error(screen)
	}
}
