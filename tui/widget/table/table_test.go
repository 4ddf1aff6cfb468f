package table_test

import (
	"strconv"
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"

	"lagtop/theme"
	"lagtop/tui/widget/table"
)

func newTable(columns ...table.Column[string]) *table.Table[string, string] {
	name := table.Column[string]{Title: "NAME", Name: true, Shrink: 10, Cell: table.Text}
	return table.New(theme.New(theme.Terminal{Unicode: true}), func(s string) string { return s }, append([]table.Column[string]{name}, columns...)...)
}

func draw(tb *table.Table[string, string], width, height int) string {
	var lines []string
	for _, line := range tb.View(width, height) {
		lines = append(lines, strings.Join(strings.Fields(ansi.Strip(line)), " "))
	}
	return strings.Join(lines, "|")
}

func TestCursor(t *testing.T) {
	for _, c := range []struct {
		scenario      string
		before, after string
		chosen        string
		want          string
	}{
		{"stays on top until it is moved", "a b c", "c a b", "", "NAME|> c|a|b"},
		{"follows its row", "a b c", "b c a", "a", "NAME|b|c|> a"},
		{"keeps its line when scrolled", "a b c d e f", "x y a b c d e f", "e", "NAME|c|d|> e"},
		{"keeps its place when its row goes", "a b c", "a c", "b", "NAME|a|> c"},
		{"survives an empty table", "a b c", "", "c", "NAME"},
	} {
		t.Run(c.scenario, func(t *testing.T) {
			tb := newTable()
			tb.SetRows(strings.Fields(c.before))
			tb.Select(c.chosen)
			tb.View(40, 4)
			tb.SetRows(strings.Fields(c.after))
			if got := draw(tb, 40, 4); got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestColumnsGiveWayByPriority(t *testing.T) {
	fixed := func(title string, drop int) table.Column[string] {
		return table.Column[string]{Title: title, Drop: drop, Right: true, Cell: func(string) table.Cell { return table.Text("1234") }}
	}
	tb := newTable(fixed("A", 2), fixed("B", 0), fixed("C", 1))
	tb.SetRows([]string{"search-indexer-7"})
	for width, want := range map[int]string{
		38: "NAME A B C|> search-indexer-7 1234 1234 1234",
		32: "NAME A B C|> search…7 1234 1234 1234",
		31: "NAME B C|> search-indexe…7 1234 1234",
		25: "NAME B|> search-indexe…7 1234",
		15: "NAME B|> sear… 1234",
	} {
		if got := draw(tb, width, 2); got != want {
			t.Errorf("at %d: got %q, want %q", width, got, want)
		}
	}
}

func TestOnlyVisibleRowsAreFormatted(t *testing.T) {
	formatted := 0
	tb := newTable(table.Column[string]{Title: "N", Cell: func(string) table.Cell { formatted++; return table.Cell{} }})
	rows := make([]string, 100_000)
	for i := range rows {
		rows[i] = strconv.Itoa(i)
	}
	tb.SetRows(rows)
	tb.MoveTo(50_000)
	if got := draw(tb, 40, 3); got != "NAME N|49999|> 50000" || formatted != 2 {
		t.Errorf("drew %q, formatting %d rows", got, formatted)
	}
}
