package journal

import (
	"fmt"
	"strings"
	"testing"

	"lagtop/model"
)

func TestWhatChangesLeaveSkipped(t *testing.T) {
	const none = -1
	move := func(kind Kind, from, to int64) Entry {
		commit := func(offset int64) model.Maybe[model.Commit] {
			return model.Maybe[model.Commit]{Value: model.Commit{Offset: max(offset, 0)}, Known: offset != none}
		}
		return Entry{Group: "g", Kind: kind, Changes: []Change{{Before: commit(from), After: commit(to), Stored: commit(to), Settled: true}}}
	}
	refused, otherGroup := move(Skip, 5, 10), move(Reset, 20, 0)
	refused.Changes[0].Stored, otherGroup.Group = refused.Changes[0].Before, "other"
	for name, c := range map[string]struct {
		entries []Entry
		want    string
	}{
		"a skip":                   {[]Entry{move(Skip, 5, 10)}, "#1 5-10 bad"},
		"a first commit":           {[]Entry{move(Reset, none, 10)}, "#1 0-10"},
		"a consumer's commit":      {[]Entry{move(Commit, 5, 10)}, ""},
		"a refused skip":           {[]Entry{refused}, ""},
		"an undone skip":           {[]Entry{move(Skip, 5, 10), move(Undo, 10, 5)}, ""},
		"a redone skip":            {[]Entry{move(Skip, 5, 10), move(Undo, 10, 5), move(Undo, 5, 10)}, "#1 5-10 bad"},
		"an undone rewind":         {[]Entry{move(Reset, 20, 5), move(Undo, 5, 20)}, ""},
		"a rewind into a skip":     {[]Entry{move(Skip, 5, 10), move(Reset, 20, 8)}, "#1 5-8"},
		"a rewind short of a skip": {[]Entry{move(Skip, 5, 10), move(Reset, 20, 10)}, "#1 5-10 bad"},
		"another group's rewind":   {[]Entry{move(Skip, 5, 10), otherGroup}, "#1 5-10 bad"},
		"a delete that was undone": {[]Entry{move(Skip, 5, 10), move(Delete, 20, none), move(Undo, none, 20)}, "#1 5-10 bad"},
	} {
		for i := range c.entries {
			c.entries[i].ID = i + 1
		}
		var got []string
		for _, s := range SkippedBy(c.entries) {
			got = append(got, fmt.Sprintf("#%d %d-%d%s", s.ID, s.From, s.Until, map[bool]string{true: " bad"}[s.BadRecord.Known]))
		}
		if text := strings.Join(got, ", "); text != c.want {
			t.Errorf("%s: got %q, want %q", name, text, c.want)
		}
	}
}
