package report

import (
	"cmp"
	"encoding/csv"
	"io"
	"slices"
	"strconv"
	"strings"

	"lagtop/internal/terminal/grid"
	"lagtop/internal/terminal/printable"
	"lagtop/model"
)

// Cell is one value of a [Table].
type Cell struct {
	text    string
	numeric bool
}

// Text is a cell of words or of a name, raw from the cluster.
func Text[S ~string](text S) Cell { return Cell{text: string(text)} }

// Figure is a quantity that is already written out, such as "12.4k" or "4m".
func Figure(text string) Cell { return Cell{text: text, numeric: true} }

// Int is a whole number with every digit, or an empty cell if it is unknown.
func Int[N int | int32 | int64](n model.Maybe[N]) Cell {
	if !n.Known {
		return Figure("")
	}
	return Figure(strconv.FormatInt(int64(n.Value), 10))
}

// Float is a number with up to three decimals, or an empty cell if it is unknown.
func Float(n model.Maybe[float64]) Cell {
	if !n.Known {
		return Figure("")
	}
	return Figure(strconv.FormatFloat(rounded(n).Value, 'f', -1, 64))
}

// Bool is "true" or "false".
func Bool(b bool) Cell { return Text(strconv.FormatBool(b)) }

// Table is rows under a header, to be written as text or as CSV.
type Table struct {
	header []string
	rows   [][]Cell
}

// NewTable returns a table with no rows.
func NewTable(header ...string) *Table { return &Table{header: header} }

// Add appends a row, which has a cell for each column.
func (t *Table) Add(cells ...Cell) { t.rows = append(t.rows, cells) }

// maxPaddedWidth is wider than any window. Without it, one name of 30,000 characters would make every row as long.
const maxPaddedWidth = 1000

// WriteText aligns the columns, figures to the right, and cuts nothing. An empty
// cell is a dash, so every row has every field.
func (t *Table) WriteText(w io.Writer) error {
	columns := slices.Repeat([]grid.Column{{Max: maxPaddedWidth}}, len(t.header))
	rows := [][]string{t.header}
	for _, cells := range t.rows {
		row := make([]string, len(cells))
		for c, cell := range cells {
			columns[c].Right = columns[c].Right || cell.numeric
			row[c] = cmp.Or(printable.Text(cell.text), "-")
		}
		rows = append(rows, row)
	}
	lines := grid.Uncut(columns, grid.Measure(rows)).Lines(rows)
	_, err := io.WriteString(w, strings.Join(lines, "\n")+"\n")
	return err
}

// WriteCSV writes the header and the rows. No text cell can run as a formula in a spreadsheet.
func (t *Table) WriteCSV(w io.Writer) error {
	out := NewCSV(w, t.header...)
	for _, row := range t.rows {
		out.Add(row...)
	}
	return out.Flush()
}

// CSV writes rows as they come, for output that has no end.
type CSV struct {
	out *csv.Writer
}

// NewCSV begins with the header.
func NewCSV(w io.Writer, header ...string) *CSV {
	c := &CSV{csv.NewWriter(w)}
	_ = c.out.Write(header) // Flush reports it
	return c
}

// Add buffers a row.
func (c *CSV) Add(cells ...Cell) {
	record := make([]string, len(cells))
	for i, cell := range cells {
		record[i] = cell.text
		if !cell.numeric {
			record[i] = printable.Cell(cell.text)
		}
	}
	_ = c.out.Write(record) // Flush reports it
}

// Flush writes what is buffered, and returns the first error so far.
func (c *CSV) Flush() error {
	c.out.Flush()
	return c.out.Error()
}
