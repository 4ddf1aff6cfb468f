package layout

import (
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"lagtop/theme"
)

// Paragraph makes raw text safe, wraps it and paints it.
func Paragraph(t *theme.Theme, role theme.Role, raw string, width int) []string {
	var lines []string
	for text := range strings.SplitSeq(raw, "\n") {
		for _, line := range Wrap(t.Text(text), width) {
			lines = append(lines, t.Paint(role, line))
		}
	}
	return lines
}

// Wrap breaks an unstyled line at spaces, and inside a word only if it is wider
// than width. Names such as api-7 stay whole.
func Wrap(text string, width int) []string {
	width = max(width, 2)
	var lines []string
	line := ""
	for i, word := range strings.Split(text, " ") {
		if i > 0 && Width(line)+1+Width(word) <= width {
			line += " " + word
			continue
		}
		if line != "" {
			lines = append(lines, line)
		}
		pieces := strings.Split(ansi.Hardwrap(word, width, true), "\n")
		lines, line = append(lines, pieces[:len(pieces)-1]...), pieces[len(pieces)-1]
	}
	return append(lines, line)
}

// Flow joins styled phrases as [theme.Theme.Join] does, on as many lines as they need.
func Flow(t *theme.Theme, width int, phrases ...string) []string {
	var lines []string
	for _, phrase := range phrases {
		switch last := len(lines) - 1; {
		case phrase == "":
		case last >= 0 && Width(t.Join(lines[last], phrase)) <= width:
			lines[last] = t.Join(lines[last], phrase)
		default:
			lines = append(lines, Cut(t, phrase, width))
		}
	}
	return lines
}

// FlowSets is [Flow] for sets of phrases. Unless all fit on one line, each set begins a new one.
func FlowSets(t *theme.Theme, width int, sets ...[]string) []string {
	lines := Flow(t, width, slices.Concat(sets...)...)
	if len(lines) > 1 {
		lines = nil
		for _, phrases := range sets {
			lines = append(lines, Flow(t, width, phrases...)...)
		}
	}
	return lines
}

// Message is what stands in place of content: a headline, and what to do. Both are raw text.
func Message(t *theme.Theme, role theme.Role, headline, advice string, width int) []string {
	width = min(width-6, maxProseWidth)
	lines := append([]string{""}, Paragraph(t, role, headline, width)...)
	if advice != "" {
		lines = append(append(lines, ""), Paragraph(t, theme.Plain, advice, width)...)
	}
	return Indent(3, lines)
}

// maxProseWidth is the longest line of prose that is easy to read.
const maxProseWidth = 130

// Prose is [Paragraph] for one long sentence from the cluster, in which a line break is no more than a character.
func Prose(t *theme.Theme, role theme.Role, raw string, width int) []string {
	return Paragraph(t, role, t.Text(raw), min(width, maxProseWidth))
}
