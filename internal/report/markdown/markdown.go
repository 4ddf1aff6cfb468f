// Package markdown writes a document that reads well rendered and as it is.
//
// All text is taken raw. A word that a renderer could take for markup, a link, a
// mention or HTML goes into a code span, which leaves it as easy to read as before.
package markdown

import (
	"bufio"
	"io"
	"regexp"
	"slices"
	"strings"

	"lagtop/internal/terminal/grid"
	"lagtop/internal/terminal/printable"
)

// width is where paragraphs are wrapped.
const width = 100

// Writer writes blocks, with a blank line between them.
type Writer struct {
	out     *bufio.Writer
	started bool
}

// New returns a writer of an empty document.
func New(w io.Writer) *Writer { return &Writer{out: bufio.NewWriter(w)} }

// Flush returns the first error in writing.
func (w *Writer) Flush() error { return w.out.Flush() }

func (w *Writer) block(lines []string) {
	if w.started {
		_ = w.out.WriteByte('\n') // Flush reports it
	}
	w.started = true
	_, _ = w.out.WriteString(strings.Join(lines, "\n") + "\n")
}

// Words are Markdown, in the pieces between which a line may be broken.
type Words []string

var (
	mayBeMarkup = regexp.MustCompile("[\\\\`*\\[\\]>|~&$@#{]|<([^0-9]|$)|(^|[^\\pL\\pN])_|_([^\\pL\\pN]|$)|://|(?i:www\\.)|:[a-z_+-]+[0-9]*:")
	// mayBeginBlock matches what could make a list, a rule, a heading's underline or a fence at the start of a line.
	mayBeginBlock = regexp.MustCompile("^([-+=:<]|```|[0-9]+[.)]$|$)")
	backticks     = regexp.MustCompile("`+")
)

// Text is raw text.
func Text(raw string) Words {
	words := Words(strings.Fields(printable.Text(raw)))
	for i, word := range words {
		if mayBeMarkup.MatchString(word) {
			body := strings.TrimRight(word, ".,;")
			words[i] = codeSpan(body) + word[len(body):]
		}
	}
	return words
}

// Code is raw text in one code span, with all its spaces.
func Code(raw string) Words { return Words{codeSpan(printable.Text(raw))} }

// Label is a few words of our own, in bold and with a colon.
func Label(words string) Words { return Words{"**" + words + ":**"} }

func codeSpan(text string) string {
	fence := "`"
	for _, run := range backticks.FindAllString(text, -1) {
		fence = max(fence, run+"`")
	}
	if len(fence) > 1 || strings.TrimSpace(text) != text || text == "" {
		text = " " + text + " " // a renderer takes one space off each end
	}
	return fence + text + fence
}

// Heading writes one of that level.
func (w *Writer) Heading(level int, parts ...Words) {
	w.block([]string{strings.Repeat("#", level) + " " + strings.Join(slices.Concat(parts...), " ")})
}

// Paragraph writes one.
func (w *Writer) Paragraph(parts ...Words) { w.block(wrap("", slices.Concat(parts...))) }

// List writes a bullet for each item.
func (w *Writer) List(items []Words) {
	var lines []string
	for _, item := range items {
		lines = append(lines, wrap("- ", item)...)
	}
	w.block(lines)
}

func wrap(marker string, words Words) []string {
	lines := []string{marker}
	for i, word := range words {
		switch last := &lines[len(lines)-1]; {
		case i == 0 && mayBeginBlock.MatchString(word) && word[0] != '`':
			*last += codeSpan(word)
		case i == 0:
			*last += word
		case grid.Width(*last)+1+grid.Width(word) <= width || mayBeginBlock.MatchString(word):
			*last += " " + word
		default:
			lines = append(lines, strings.Repeat(" ", len(marker))+word)
		}
	}
	return lines
}

// Column is a table's. Figures go to the Right.
type Column struct {
	Title string
	Right bool
}

// maxPadding keeps one very long name from making every row as long.
const maxPadding = 60

// Table writes rows of raw text in aligned columns.
func (w *Writer) Table(columns []Column, rows [][]string) {
	// Renderers disagree about a backslash before a pipe, so that pipe is written as a byte.
	pipes := strings.NewReplacer(`\|`, `\\x7c`, `|`, `\|`)
	cells := [][]string{make([]string, len(columns)), make([]string, len(columns))}
	for c := range columns {
		cells[0][c] = columns[c].Title
	}
	for _, row := range rows {
		written := make([]string, len(row))
		for c, raw := range row {
			written[c] = pipes.Replace(strings.Join(Text(raw), " "))
		}
		cells = append(cells, written)
	}
	widths, lines := grid.Measure(cells), make([]string, len(cells))
	for c, column := range columns {
		room, pad := min(max(widths[c], 3), maxPadding), grid.Pad
		cells[1][c] = strings.Repeat("-", room)
		if column.Right {
			cells[1][c], pad = cells[1][c][1:]+":", grid.PadLeft
		}
		for y := range cells {
			lines[y] += "| " + pad(cells[y][c], room) + " "
		}
	}
	for y := range lines {
		lines[y] += "|"
	}
	w.block(lines)
}

// Figure writes lines of our own, which hold nothing from the cluster, as they are.
func (w *Writer) Figure(lines []string) {
	w.block(slices.Concat([]string{"```text"}, lines, []string{"```"}))
}
