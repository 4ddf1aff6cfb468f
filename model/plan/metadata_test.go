package plan

import (
	"strings"
	"testing"

	"lagtop/model"
)

func annotated(offset int64, metadata string) model.Maybe[model.Commit] {
	return model.Some(model.Commit{Offset: offset, LeaderEpoch: model.Some[int32](3), Metadata: metadata})
}

func TestMetadataAndEpochBelongToTheirOffset(t *testing.T) {
	ours := annotated(150, "ours")
	for name, tc := range map[string]struct {
		request     Request
		given, want model.Maybe[model.Commit]
		warned      bool
	}{
		"to current":                        {Request{Mode: ToCurrent}, commit(none), ours, false},
		"a file with the same offset":       {Request{Mode: FromFile}, commit(150), ours, false},
		"the same offset by number":         {Request{Mode: ToOffset, Number: 150}, commit(none), ours, false},
		"a shift by nothing":                {Request{Mode: ShiftBy}, commit(none), ours, false},
		"a move":                            {Request{Mode: ToEarliest}, commit(none), commit(100), true},
		"another group's":                   {Request{Mode: ToGroup}, annotated(120, "theirs"), annotated(120, "theirs"), true},
		"another group at the same offset":  {Request{Mode: ToGroup}, annotated(150, "theirs"), annotated(150, "theirs"), true},
		"another group with neither":        {Request{Mode: ToGroup}, commit(150), ours, false},
		"another group's, clamped":          {Request{Mode: ToGroup}, annotated(40, "theirs"), commit(100), true},
		"an undo of a group that has moved": {Request{Mode: Undo}, annotated(120, "before"), annotated(120, "before"), true},
	} {
		t.Run(name, func(t *testing.T) {
			p, err := New(tc.request, []Position{{TopicPartition: orders(0), Old: ours, Given: tc.given, Log: logOf(100, 200)}})
			if err != nil {
				t.Fatal(err)
			}
			p.Warn(&model.Group{})
			warned := strings.Contains(strings.Join(p.Warnings, " "), "metadata of the commit on orders/0")
			if got := p.Moves[0].New; got != tc.want || warned != tc.warned {
				t.Errorf("stores %+v, with the warnings %q", got, p.Warnings)
			}
		})
	}
}

func TestAnUndoLosesNoMetadataThatItsChangeStored(t *testing.T) {
	copied := annotated(150, "theirs")
	p, err := New(Request{Mode: Undo}, []Position{{TopicPartition: orders(0), Old: copied, Left: copied, Given: commit(120), Log: logOf(100, 200)}})
	if err != nil || p.Moves[0].LosesMetadata() {
		t.Errorf("%v, %+v", err, p)
	}
}

func TestMetadataThatCameAfterThePreview(t *testing.T) {
	logs, now := map[model.TopicPartition]model.Log{orders(0): logOf(100, 200)}, annotated(160, "late")
	for mode, want := range map[Mode]model.Maybe[model.Commit]{ToCurrent: now, ToEarliest: commit(100)} {
		preview := planned(t, Request{Mode: mode}, [2]int64{150, none})
		p, err := preview.Recheck(model.Commits{orders(0): now.Value}, logs)
		if err != nil {
			t.Fatal(err)
		}
		notes := strings.Join(p.Differences(preview), " ")
		if p.Moves[0].New != want || strings.Contains(notes, "metadata") != (want != now) {
			t.Errorf("mode %d stores %+v, and says %q", mode, p.Moves[0].New, notes)
		}
	}
}
