package records

import (
	"slices"

	"lagtop/internal/decode"
	"lagtop/model"
	"lagtop/model/consumer"
	"lagtop/model/format"
	"lagtop/theme"
	"lagtop/tui/widget/content"
	"lagtop/tui/widget/layout"
	"lagtop/tui/widget/pager"
)

// display is how the selected record's key and value are drawn.
type display int

const (
	asDecoded display = iota
	asHex
	asText
	displays
)

func (d display) next() display  { return (d + 1) % displays }
func (d display) String() string { return [...]string{"decoded", "hex", "text"}[d] }

const (
	// maxOpenedLines is the most lines of a value that an opened record shows.
	maxOpenedLines = 2000
	labelWidth     = len("headers ")
)

// rendered is an opened record, drawn once.
type rendered struct {
	entry   *consumer.Entry
	fields  *decoded
	display display
	width   int
	lines   []string
}

// openedView gives the whole height to the selected record, which scrolls.
func (p *Pane) openedView(e *consumer.Entry, width, height int) []string {
	d := p.cache.of(e)
	s := &p.rendered
	if otherContent := s.entry != e || s.display != p.display; otherContent || s.fields != d || s.width != width {
		if otherContent {
			p.pager = pager.Pager{}
		}
		*s = rendered{e, d, p.display, width, p.describe(e, width-2, maxOpenedLines, false)}
	}
	heading := layout.Flow(p.theme, width-2, p.facts(e)...)
	lines := slices.Concat(heading, p.pager.View(p.theme, p.rendered.lines, height-len(heading)))
	return layout.Indent(1, lines)
}

// previewView shows as much of the selected record as fits, its value above all.
func (p *Pane) previewView(width, height int) []string {
	e := p.selected()
	if e == nil {
		return nil
	}
	var heading []string
	if height >= 8 {
		heading = layout.Flow(p.theme, width-2, p.facts(e)...)[:1]
	}
	return layout.Indent(1, append(heading, p.describe(e, width-2, height-len(heading), true)...))
}

func (p *Pane) facts(e *consumer.Entry) []string {
	t := p.theme
	facts := []string{t.Say(theme.Strong, e.String()+" at "+format.Number(e.Offset))}
	if e.Kind != model.KindData {
		facts = append(facts, t.Paint(theme.Warning, e.Kind.String()))
	}
	switch in := p.state.Partition(e.TopicPartition); {
	case p.revoked(e):
		facts = append(facts, t.Paint(theme.Warning, "no longer assigned"))
	case p.committed(e):
		facts = append(facts, t.Paint(theme.Good, t.Done+" committed"))
	case in != nil && in.Committed == model.Some(e.Offset):
		facts = append(facts, "next for the group")
	}
	if at, known := e.Time().Get(); known {
		return append(facts, t.Text(format.Time(at, p.host.Now().Location())))
	}
	return append(facts, "no time")
}

// valueSummary says what the value is: "json · 120 bytes".
func (p *Pane) valueSummary(e *consumer.Entry) string {
	d := p.cache.of(e)
	format := string(d.value.Format)
	switch {
	case e.Value == nil:
		return ""
	case p.display != asDecoded:
		format = "as " + p.display.String()
	case d.provisional:
		format = "decoding"
	}
	return p.theme.Join(p.theme.Paint(theme.Muted, format), p.theme.Say(theme.Muted, d.value.Schema), p.theme.Paint(theme.Muted, byteCount(len(e.Value))))
}

// describe draws key, headers and value in height lines. If brief, the value has the most of them.
func (p *Pane) describe(e *consumer.Entry, width, height int, brief bool) (lines []string) {
	d := p.cache.of(e)
	box := func(height int) content.Box {
		return content.Box{Theme: p.theme, Width: width - labelWidth, Height: height}
	}
	add := func(label string, block []string) {
		lines = append(lines, layout.Hang(p.theme.Paint(theme.Muted, layout.Pad(label, labelWidth)), block)...)
	}
	if e.Kind == model.KindUnreadable {
		return layout.Paragraph(p.theme, theme.Critical, string(e.Value), width)
	}
	if why := p.outlierReason(e); why != "" && height >= 3 {
		line := p.theme.Paint(theme.Warning, p.theme.Warn+" ") + p.theme.Say(theme.Warning, why)
		lines = append(lines, layout.Cut(p.theme, line, width))
	}
	if height-len(lines) >= 4 {
		add("key", p.field(&d.key, box(max(1, height/8)), brief))
	}
	if height-len(lines) >= 4 {
		add("headers", p.headers(e.Headers, box(max(1, height/4)), brief))
	}
	add("value", p.field(&d.value, box(height-len(lines)), brief))
	return lines
}

func (p *Pane) field(field *decode.Field, box content.Box, brief bool) []string {
	t := p.theme
	if text := consumer.Placeholder(field.Raw); text != "" {
		return []string{t.Paint(theme.Muted, text)}
	}
	var reason, lines []string
	if field.Err != nil && p.display == asDecoded && box.Height > 1 {
		role := theme.Muted
		if field.Malformed() {
			role = theme.Warning
		}
		reason = layout.Clip(t, layout.Prose(t, role, field.Err.Error(), box.Width), box.Width, box.Height/2)
		box.Height -= len(reason)
	}
	var whole bool
	switch {
	case p.display == asHex, p.display == asDecoded && field.Format == decode.Bytes:
		lines, whole = box.Hex(field.Raw)
	case p.display == asText:
		lines, whole = box.Text(field.Raw)
	case field.Document:
		if lines, whole = box.JSON(field.Data); !whole && brief {
			lines, whole = box.PackedJSON(field.Data)
		}
	default:
		lines, whole = box.Text(quoteAmbiguous(field.Data))
	}
	return append(reason, p.markCut(lines, whole, box, brief)...)
}

func (p *Pane) markCut(lines []string, whole bool, box content.Box, brief bool) []string {
	switch {
	case whole || len(lines) == 0:
		return lines
	case brief:
		return layout.Clip(p.theme, append(lines, ""), box.Width, len(lines))
	}
	return append(lines, p.theme.Paint(theme.Muted, p.theme.Ellipsis+" the rest is not shown; w saves the whole value"))
}

// headers has a line for each, or if brief runs them together.
func (p *Pane) headers(headers []model.Header, box content.Box, brief bool) (lines []string) {
	t := p.theme
	var phrases []string
	for _, header := range headers[:min(len(headers), box.Height*8)] {
		name := t.Say(theme.Key, string(content.Prefix(header.Key, box.Width))) + "="
		switch text := consumer.Placeholder(header.Value); {
		case text != "":
			phrases = append(phrases, name+t.Paint(theme.Muted, text))
		case brief:
			phrases = append(phrases, name+t.Text(string(quoteAmbiguous(content.Prefix(header.Value, box.Width)))))
		default:
			room := content.Box{Theme: t, Width: max(box.Width/2, box.Width-layout.Width(name)), Height: max(1, box.Height-len(phrases))}
			draw := room.Text
			if p.display == asHex {
				draw = room.Hex
			}
			value, whole := draw(header.Value)
			phrases = append(phrases, layout.Hang(layout.Cut(t, name, box.Width/2), p.markCut(value, whole, room, true))...)
		}
	}
	if lines = phrases; brief {
		lines = layout.Flow(t, box.Width, phrases...)
	}
	if len(headers) > box.Height*8 {
		lines = append(lines, make([]string, box.Height)...)
	}
	return layout.Clip(t, lines, box.Width, box.Height)
}
