package plan

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"lagtop/model"
)

// none stands for no commit.
const none = -1

func orders(partition int32) model.TopicPartition {
	return model.TopicPartition{Topic: "orders", Partition: partition}
}

func commit(offset int64) model.Maybe[model.Commit] {
	if offset == none {
		return model.Maybe[model.Commit]{}
	}
	return model.Some(model.Commit{Offset: offset})
}

func logOf(start, end int64) model.Log {
	return model.Log{Start: model.OffsetOf(start), Stable: model.OffsetOf(end), End: model.OffsetOf(end)}
}

// planned resolves a request on partitions 0 and up, whose logs hold 100 to 200. Each pair is a commit and what is given.
func planned(t *testing.T, request Request, pairs ...[2]int64) *Plan {
	t.Helper()
	var positions []Position
	for i, pair := range pairs {
		positions = append(positions, Position{TopicPartition: orders(int32(i)), Old: commit(pair[0]), Given: commit(pair[1]), Log: logOf(100, 200)})
	}
	p, err := New(request, positions)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func (m *Move) brief() string {
	return strings.TrimSpace(fmt.Sprintf("%s +%d -%d %s", OffsetText(m.New), m.Skipped(), m.ReadAgain(), m.Note))
}

func wantIn(t *testing.T, got, want string) {
	t.Helper()
	if !strings.Contains(got, want) || want == "" && got != "" {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestWhereEachModeGoes(t *testing.T) {
	for name, tc := range map[string]struct {
		request    Request
		old, given int64
		want       string // the new offset, +skipped, -read again, and the note
	}{
		"earliest is the real start":        {Request{Mode: ToEarliest}, 150, none, "100 +0 -50 the log's start"},
		"latest is the real end":            {Request{Mode: ToLatest}, 150, none, "200 +50 -0 the log's end"},
		"deleted records are not skipped":   {Request{Mode: ToLatest}, 40, none, "200 +100 -0 the log's end"},
		"nothing past the end is reread":    {Request{Mode: ToEarliest}, 9000, none, "100 +0 -100 the log's start"},
		"current stays outside the log":     {Request{Mode: ToCurrent}, 40, none, "40 +0 -0"},
		"current without a commit":          {Request{Mode: ToCurrent}, none, none, "200 +0 -0 no commit: the log's end"},
		"an offset":                         {Request{Mode: ToOffset, Number: 120}, 150, none, "120 +0 -30"},
		"a negative offset":                 {Request{Mode: ToOffset, Number: -2}, 150, none, "100 +0 -50 -2 clamped to the log's start"},
		"an offset past the end":            {Request{Mode: ToOffset, Number: 201}, 150, none, "200 +50 -0 201 clamped to the log's end"},
		"a shift back":                      {Request{Mode: ShiftBy, Number: -1}, 150, none, "149 +0 -1"},
		"a shift that would overflow":       {Request{Mode: ShiftBy, Number: math.MaxInt64}, 150, none, "200 +50 -0 9223372036854775807 clamped to the log's end"},
		"a time":                            {Request{Mode: ToTime}, 150, 110, "110 +0 -40"},
		"a time after the last record":      {Request{Mode: ToTime}, 200, none, "200 +0 -0 no later record: the log's end"},
		"rewind only leaves a laggard":      {Request{Mode: ToTime, Forward: RewindOnly}, 150, 180, "150 +0 -0 already before that time"},
		"a group that has no commit there":  {Request{Mode: ToGroup}, 150, none, "150 +0 -0 the other group has no commit"},
		"a skip takes the batch before it":  {Request{Mode: Skip, Number: 187}, 150, none, "188 +38 -0"},
		"a skip without a commit":           {Request{Mode: Skip, Number: 110}, none, none, "111 +11 -0"},
		"a copy starts at the log's start":  {Request{Mode: ToLatest, Keep: Keep{Topic: "parked"}}, none, none, "200 +100 -0 the log's end"},
		"an undo is not clamped":            {Request{Mode: Undo}, 150, 40, "40 +0 -50 before the log's start, 100"},
		"an undo takes away a first commit": {Request{Mode: Undo}, 150, none, "none +0 -0 had no commit"},
		"a delete":                          {Request{Mode: Delete}, 150, none, "none +0 -0"},
	} {
		if got := planned(t, tc.request, [2]int64{tc.old, tc.given}).Moves[0].brief(); got != tc.want {
			t.Errorf("%s: got %q, want %q", name, got, tc.want)
		}
	}
}

func TestRequestsThatMakeNoPlan(t *testing.T) {
	for want, tc := range map[string]struct {
		request Request
		old     int64
	}{
		"has no commit to shift":     {Request{Mode: ShiftBy, Number: 1}, none},
		"already passed that record": {Request{Mode: Skip, Number: 149}, 150},
		"no longer in the log":       {Request{Mode: Skip, Number: 200}, 150},
	} {
		_, err := New(tc.request, []Position{{TopicPartition: orders(0), Old: commit(tc.old), Log: logOf(100, 200)}})
		wantIn(t, fmt.Sprint(err), want)
	}
}

func TestTheTwoTotalsStayApart(t *testing.T) {
	p := planned(t, Request{Mode: ToTime}, [2]int64{110, 140}, [2]int64{170, 140})
	wantIn(t, p.Summary(), "30 records would be skipped, and 30 read again.")
	wantIn(t, p.PendingChoice().Text, "on orders/0, so going there would skip 30 unread records")
	p.Forward = AllowSkip
	if p.PendingChoice() != nil {
		t.Errorf("allowed, and still refused: %v", p.PendingChoice())
	}
}

func TestAnUndoObjectsOnlyIfTheGroupHasMoved(t *testing.T) {
	for _, tc := range []struct {
		before, left, now int64
		want              string
	}{
		{110, 150, 150, ""},
		{110, 150, 110, ""},
		{110, 150, 190, "80 records would be read again"},
		{190, 110, 150, "and 40 skipped"},
		{none, 110, 150, "its position on orders/0 would be lost"},
	} {
		p := planned(t, Request{Mode: Undo}, [2]int64{tc.now, tc.before})
		p.Moves[0].Left = commit(tc.left)
		var got string
		if choice := p.PendingChoice(); choice != nil {
			got = choice.Text
		}
		wantIn(t, got, tc.want)
		p.Force = true
		if p.PendingChoice() != nil {
			t.Errorf("%+v: forced, and still refused", tc)
		}
	}
}

func TestAHeldPlanKeepsItsTargets(t *testing.T) {
	for name, tc := range map[string]struct {
		request Request
		now     int64 // the commit was 150, and the log has grown to 300
		want    string
	}{
		"a skip still means its record": {Request{Mode: Skip, Number: 160}, 155, "161 +6 -0"},
		"a skip that is no longer due":  {Request{Mode: Skip, Number: 160}, 170, "170 +0 -0 has already passed 160"},
		"a shift is not applied again":  {Request{Mode: ShiftBy, Number: 5}, 152, "155 +3 -0"},
		"a shift back":                  {Request{Mode: ShiftBy, Number: -5}, 180, "145 +0 -35"},
		"latest is the previewed end":   {Request{Mode: ToLatest}, 150, "200 +50 -0 the log's end"},
		"latest never goes back":        {Request{Mode: ToLatest}, 250, "250 +0 -0 has already passed 199"},
		"a clamped target stays put":    {Request{Mode: ToOffset, Number: 999}, 150, "200 +50 -0 999 clamped to the log's end"},
		"a clamped shift stays put":     {Request{Mode: ShiftBy, Number: 999}, 160, "200 +40 -0 1149 clamped to the log's end"},
		"someone rewound the group":     {Request{Mode: Skip, Number: 160}, 120, "other records would be skipped"},
		"a rewind would become a skip":  {Request{Mode: ToOffset, Number: 140}, 120, "other records would be skipped"},
	} {
		t.Run(name, func(t *testing.T) {
			p, err := planned(t, tc.request, [2]int64{150, none}).
				Recheck(model.Commits{orders(0): {Offset: tc.now}}, map[model.TopicPartition]model.Log{orders(0): logOf(100, 300)})
			if err != nil {
				wantIn(t, err.Error(), tc.want)
			} else if got := p.Moves[0].brief(); got != tc.want {
				t.Errorf("got %q, want %q", got, tc.want)
			}
		})
	}
}

func TestAHeldPlanSkipsNothingThatThePreviewDidNotCount(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		offset := rapid.Int64Range(none, 40)
		request := Request{
			Mode: Mode(rapid.IntRange(int(ToEarliest), int(Undo)).Draw(t, "mode")), Number: rapid.Int64Range(-40, 40).Draw(t, "number"),
			Forward: Forward(rapid.IntRange(0, int(AllowSkip)).Draw(t, "forward")),
		}
		p, err := New(request, []Position{{TopicPartition: orders(0), Old: commit(offset.Draw(t, "old")), Given: commit(offset.Draw(t, "given")), Log: logOf(5, 20)}})
		if err != nil {
			return
		}
		commits := model.Commits{}
		if now := offset.Draw(t, "now"); now != none {
			commits[orders(0)] = model.Commit{Offset: now}
		}
		log := logOf(rapid.Int64Range(5, 25).Draw(t, "start"), rapid.Int64Range(25, 40).Draw(t, "end"))
		again, err := p.Recheck(commits, map[model.TopicPartition]model.Log{orders(0): log})
		if err != nil {
			return
		}
		seen, m := &p.Moves[0], &again.Moves[0]
		if m.New.Value.Offset < 0 || m.Skipped() > 0 && (m.From().Value() < seen.From().Value() || m.New != seen.New) {
			t.Fatalf("previewed %s, and would write %s", seen.brief(), m.brief())
		}
	})
}

func TestDeletingAGroupJournalsCommitsMadeSinceThePreview(t *testing.T) {
	p, err := planned(t, Request{Mode: Delete}, [2]int64{150, none}).Recheck(model.Commits{orders(0): {Offset: 150}, orders(1): {Offset: 7}}, nil)
	if err != nil || len(p.Moves) != 2 || p.Moves[1].Old != commit(7) {
		t.Errorf("got %+v, %v", p, err)
	}
}

func TestWarnings(t *testing.T) {
	for want, g := range map[string]model.Group{
		"still expire as before": {Type: model.TypeClassic, ProtocolType: model.ProtocolConsumer, State: model.StateEmpty},
		"state stores":           {Type: model.TypeStreams, State: model.StateEmpty},
		"will be created":        {Status: model.GroupNotFound},
		"":                       {Type: model.TypeConsumer, State: model.StateEmpty},
	} {
		p := planned(t, Request{Mode: ToEarliest}, [2]int64{150, none})
		p.Warn(&g)
		wantIn(t, strings.Join(p.Warnings, " "), want)
	}
}
