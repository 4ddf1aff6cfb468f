package offsets

import (
	"errors"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"lagtop/internal/terminal/grid"
	"lagtop/model/plan"
	"lagtop/theme"
	"lagtop/tui/widget/cell"
	"lagtop/tui/widget/layout"
)

// mark is a role's symbol. Info stands for what has yet to happen.
func mark(t *theme.Theme, role theme.Role) string {
	if role == theme.Info {
		return t.Paint(role, t.Pending)
	}
	return t.Paint(role, cell.Mark(t, role))
}

// marked is text that hangs from its role's symbol.
func marked(t *theme.Theme, role theme.Role, text string, width int) []string {
	var lines []string
	for paragraph := range strings.SplitSeq(text, "\n") {
		lines = append(lines, layout.Paragraph(t, role, paragraph, width-2)...)
	}
	return layout.Hang(mark(t, role)+" ", lines)
}

// cachedByWidth draws a block again only when the width changes, since a preview may have thousands of lines.
func cachedByWidth(draw func(width int) []string) func(int) []string {
	var lines []string
	drawn := -1
	return func(width int) []string {
		if width != drawn {
			lines, drawn = draw(width), width
		}
		return slices.Clip(lines)
	}
}

// drawTable puts a last column of text beside each row where it fits, and otherwise under it.
func drawTable(t *theme.Theme, table plan.Table, width int, role func(row int) theme.Role) (lines []string) {
	if len(table.Rows) == 0 {
		return nil
	}
	aligned := table.Columns
	remark := len(aligned) - 1
	hasRemarks := !aligned[remark].Numeric
	if hasRemarks {
		aligned = aligned[:remark]
	}
	columns, rows := make([]grid.Column, len(aligned)), make([][]string, 1+len(table.Rows))
	for i, column := range aligned {
		columns[i].Right = column.Numeric
		rows[0] = append(rows[0], column.Title)
		for n, raw := range table.Rows {
			rows[1+n] = append(rows[1+n], t.Text(raw[i]))
		}
	}
	columns[0].Name, columns[0].Shrink = true, len(aligned[0].Title)
	fitted := grid.Fit(columns, grid.Measure(rows), width, t.Ellipsis)
	header := fitted.Line(rows[0])
	room, anyBeside := width-grid.Width(header+fitted.Gap), false
	for n, raw := range table.Rows {
		line, text := fitted.Line(rows[1+n]), raw[remark]
		switch {
		case !hasRemarks || text == "":
			lines = append(lines, line)
		case grid.Width(t.Text(text)) <= room:
			lines, anyBeside = append(lines, line+fitted.Gap+t.Say(role(n), text)), true
		default:
			lines = append(append(lines, line), layout.Indent(2, layout.Paragraph(t, role(n), text, width-2))...)
		}
	}
	if anyBeside {
		header += fitted.Gap + table.Columns[remark].Title
	}
	return append([]string{t.Paint(theme.Muted, header)}, lines...)
}

func sentence(phrase string) string {
	return sentenceStart(strings.ReplaceAll(phrase, "\n", "; ")) + "."
}

// sentences keeps the lines of an error about several groups.
func sentences(err error) string {
	if _, several := errors.AsType[*plan.GroupErrors](err); several {
		return err.Error()
	}
	return sentence(err.Error())
}

// sentenceStart leaves alone a first word that may be a name or a path.
func sentenceStart(phrase string) string {
	word, _, _ := strings.Cut(phrase, " ")
	first, size := utf8.DecodeRuneInString(word)
	if word == "" || strings.ContainsFunc(word, func(r rune) bool { return !unicode.IsLetter(r) && r != ':' }) {
		return phrase
	}
	return string(unicode.ToUpper(first)) + phrase[size:]
}
