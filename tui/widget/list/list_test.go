package list_test

import (
	"slices"
	"strings"
	"testing"

	"lagtop/internal/testkit/parttest"
	"lagtop/model"
	"lagtop/tui/widget/list"
	"lagtop/tui/widget/table"
)

// newList sorts words by name, and then by length, which is unknown for "none".
func newList(t *testing.T) (*parttest.Host, *list.List[string, string]) {
	h, name := parttest.New(t), func(word string) string { return word }
	l := list.New(h, list.Spec[string, string]{
		Noun: "word", Key: name, Columns: []table.Column[string]{{Title: "WORD", Cell: table.Text}},
		Orders: []list.Order[string]{
			list.Alphabetic("WORD", name),
			list.HighestFirst("LENGTH", func(word string) model.Maybe[int] { return model.Maybe[int]{Value: len(word), Known: word != "none"} }),
		},
		Match: func(word string, query list.Query) bool { return query.In(word) },
	})
	h.Main = l
	return h, l
}

func words() []string { return strings.Fields("orders none audit Refunds a") }

func TestKeysSortAndFilter(t *testing.T) {
	for _, c := range []struct{ keys, rows, selected string }{
		{"", "Refunds a audit none orders", "Refunds"},
		{"j i", "orders none audit a Refunds", "orders"},
		{"s", "Refunds orders audit a none", "Refunds"},
		{"/ R enter", "Refunds orders", "Refunds"},
		{"/ ord esc", "Refunds a audit none orders", "Refunds"},
		{"/ ord enter esc", "Refunds a audit none orders", "orders"},
		{"/ xyz enter", "", ""},
	} {
		h, l := newList(t)
		l.Load(5, words)
		h.Press(strings.Fields(c.keys)...)
		if selected, _ := l.Selected(); strings.Join(l.Rows(), " ") != c.rows || selected != c.selected || l.Empty() {
			t.Errorf("after %q: rows %q, selected %q, empty: %v", c.keys, l.Rows(), selected, l.Empty())
		}
	}
}

func TestStartOnYieldsToTheUser(t *testing.T) {
	for keys, want := range map[string]string{"": "none", "j": "a", "s": "Refunds"} {
		h, l := newList(t)
		l.Load(5, words)
		h.Press(strings.Fields(keys)...)
		l.StartOn("none")
		l.Load(5, words)
		if got, _ := l.Selected(); got != want {
			t.Errorf("after %q: selected %q, want %q", keys, got, want)
		}
	}
}

func TestALateResultDoesNotReplaceANewerOne(t *testing.T) {
	const costly = 1_000_000
	h, l := newList(t)
	release := make(chan struct{})
	l.Load(costly, func() []string { <-release; return []string{"old"} })
	if l.Empty() {
		t.Error("it is called empty before its rows are known")
	}
	l.Load(costly, func() []string { return []string{"new"} })
	h.Until(func() bool { return l.Total() > 0 })
	close(release)
	checks := 0
	h.Until(func() bool { checks++; return checks > 1 }) // takes one more result
	if !slices.Equal(l.Rows(), []string{"new"}) {
		t.Errorf("rows %q", l.Rows())
	}
}
