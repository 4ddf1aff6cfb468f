package records

import (
	"fmt"
	"strings"

	"lagtop/internal/decode"
	"lagtop/model"
	"lagtop/model/consumer"
	"lagtop/model/format"
	"lagtop/theme"
	"lagtop/tui/widget/cell"
	"lagtop/tui/widget/content"
	"lagtop/tui/widget/layout"
	"lagtop/tui/widget/table"
)

const maxKeyWidth = 36

func (p *Pane) newList() *table.Table[*consumer.Entry, int64] {
	type column = table.Column[*consumer.Entry]
	// A long topic name must leave room for the values.
	nameWidth := max(12, min(p.width/4, 40))
	// A record that is committed, or whose partition was revoked, is faint.
	faint := func(of func(*consumer.Entry) table.Cell) func(*consumer.Entry) table.Cell {
		return func(e *consumer.Entry) table.Cell { return p.fade(e, of(e)) }
	}
	return table.New(p.theme, func(e *consumer.Entry) int64 { return e.Seq },
		column{Title: "PARTITION", Name: true, Shrink: 12, Max: nameWidth, Cell: faint(func(e *consumer.Entry) table.Cell { return cell.Partition(p.topics, e.TopicPartition) })},
		column{Title: "OFFSET", Right: true, Cell: faint(func(e *consumer.Entry) table.Cell { return table.Text(format.Number(e.Offset)) })},
		column{Optional: true, Cell: p.commitMark},
		column{Optional: true, Cell: p.outlierMark},
		column{Title: "TIME", Drop: 2, Cell: p.timeCell},
		column{Title: "KEY", Drop: 1, Shrink: 12, Max: maxKeyWidth, Cell: faint(func(e *consumer.Entry) table.Cell {
			if e.Kind != model.KindData && e.Kind != model.KindAborted {
				return cell.None()
			}
			return previewCell(&p.cache.of(e).key, maxKeyWidth)
		})},
		column{Title: "VALUE", Width: 16, Draw: func(e *consumer.Entry, width int) table.Cell { return p.fade(e, p.valueCell(e, width)) }},
	)
}

func (p *Pane) listView(width, height int) []string {
	visible := p.visible()
	if len(visible) == 0 {
		return layout.Fit(p.theme, p.emptyView(width), width, height)
	}
	p.list.Rewind()
	p.list.SetRows(visible)
	p.list.Select(p.cursor)
	p.list.Blurred = p.panel != recordPanel
	return layout.Fit(p.theme, p.list.View(width, height), width, height)
}

func (p *Pane) committed(e *consumer.Entry) bool {
	in := p.state.Partition(e.TopicPartition)
	return in != nil && in.Committed.Known && e.Offset < in.Committed.Value
}

func (p *Pane) revoked(e *consumer.Entry) bool {
	in := p.state.Partition(e.TopicPartition)
	return in != nil && !in.Owned
}

func (p *Pane) fade(e *consumer.Entry, c table.Cell) table.Cell {
	if c.Role == theme.Plain && (p.committed(e) || p.revoked(e)) {
		c.Role = theme.Muted
	}
	return c
}

func (p *Pane) commitMark(e *consumer.Entry) table.Cell {
	if p.committed(e) {
		return table.Cell{Text: p.theme.Done, Role: theme.Good, Safe: true}
	}
	return table.Cell{}
}

func (p *Pane) timeCell(e *consumer.Entry) table.Cell {
	at, known := e.Time().Get()
	if !known {
		return cell.Unknown()
	}
	return cell.Muted(cell.Clock(at, p.host.Now()))
}

func (p *Pane) valueCell(e *consumer.Entry, width int) table.Cell {
	switch e.Kind {
	case model.KindData:
		return previewCell(&p.cache.of(e).value, width)
	case model.KindAborted:
		return table.Cell{Text: "(aborted) " + previewCell(&p.cache.of(e).value, width).Text, Role: theme.Warning}
	case model.KindUnreadable:
		return table.Cell{Text: "(" + e.Kind.String() + ") " + string(e.Value), Role: theme.Critical}
	default:
		return table.Cell{Text: "(" + e.Kind.String() + ")", Role: theme.Info}
	}
}

// previewCell is the start of a field, on one line.
func previewCell(field *decode.Field, width int) table.Cell {
	if text := consumer.Placeholder(field.Raw); text != "" {
		return cell.Muted(text)
	}
	if field.Format != decode.Bytes {
		return table.Text(string(quoteAmbiguous(content.Prefix(field.Data, width))))
	}
	c := table.Text(fmt.Sprintf("(%s) % x", byteCount(len(field.Raw)), field.Raw[:min(len(field.Raw), width)]))
	if field.Malformed() {
		c.Role = theme.Warning
	}
	return c
}

// emptyView says why there are no records.
func (p *Pane) emptyView(width int) []string {
	s := p.state
	all := p.countPartitions(func(*consumer.Partition) bool { return true })
	paused := p.countPartitions(func(in *consumer.Partition) bool { return in.Paused })
	broken := p.countPartitions(func(in *consumer.Partition) bool { return in.Problem != "" })
	more := p.countPartitions(behind) > 0
	held := p.countPartitions(func(in *consumer.Partition) bool { return in.Limit.Known() && in.Limit.Value() < in.End.Value() })
	var headline, advice string
	switch {
	case p.Joined() && !s.Membership.Settled:
		headline = "Waiting for " + s.Group + " to share out its partitions..."
	case p.Joined() && all == 0:
		headline, advice = "The group has given lagtop no partition.", "L leaves it, and reads them all from outside."
	case all == 0:
		headline = "Looking for " + strings.Join(s.Topics, ", ") + "..."
	case more && p.filtering():
		headline, advice = "No record matches so far.", "p pauses the scan, and esc ends it."
	case more:
		headline = "Reading..."
	case broken == all:
		headline, advice = "Nothing can be read.", "2 says why, for each partition."
	case paused > 0:
		headline, advice = "There are no records here, and "+format.Count(paused, "partition")+" paused.", "p resumes."
	case p.filtering():
		headline, advice = "No record matches, from here to the end.", "f changes the filter, esc takes it away, and o goes elsewhere."
	case held > 0:
		headline, advice = "The next records are held back by an open transaction.", "They appear when it ends. k loads earlier ones."
	default:
		headline, advice = "There are no records from here to the end.", "New ones appear as they arrive. k loads earlier ones, and o goes elsewhere."
	}
	lines := append(layout.Paragraph(p.theme, theme.Plain, headline, width-4), layout.Paragraph(p.theme, theme.Muted, advice, width-4)...)
	return append([]string{""}, layout.Indent(3, lines)...)
}
