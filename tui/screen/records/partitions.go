package records

import (
	"lagtop/model"
	"lagtop/model/consumer"
	"lagtop/model/format"
	"lagtop/theme"
	"lagtop/tui/action"
	"lagtop/tui/widget/cell"
	"lagtop/tui/widget/layout"
	"lagtop/tui/widget/table"
)

func (p *Pane) newPartitions() *table.Table[consumer.Partition, model.TopicPartition] {
	type column = table.Column[consumer.Partition]
	return table.New(p.theme, func(in consumer.Partition) model.TopicPartition { return in.TopicPartition },
		column{Title: "PARTITION", Name: true, Shrink: 12, Max: 40, Cell: func(in consumer.Partition) table.Cell { return cell.Partition(p.topics, in.TopicPartition) }},
		column{Title: "LAST CONSUMED", ShortTitle: "CONSUMED", Shrink: 13, Right: true, Drop: 2, Cell: func(in consumer.Partition) table.Cell { return orNone(in.Consumed) }},
		column{Title: "POSITION", Right: true, Drop: 1, Cell: func(in consumer.Partition) table.Cell { return cell.Number(in.Position) }},
		column{Title: "COMMITTED", Right: true, Cell: func(in consumer.Partition) table.Cell { return orNone(in.Committed) }},
		column{Title: "END", Right: true, Cell: func(in consumer.Partition) table.Cell { return cell.Number(in.End.Maybe()) }},
		column{Title: "STATUS", Optional: true, Shrink: 12, Cell: p.partitionStatus},
	)
}

func orNone(offset model.Maybe[int64]) table.Cell {
	if !offset.Known {
		return cell.None()
	}
	return cell.Number(offset)
}

func (p *Pane) partitionStatus(in consumer.Partition) table.Cell {
	switch {
	case !in.Owned:
		return cell.Muted("not assigned")
	case in.Problem != "":
		return cell.Marked(p.theme, theme.Critical, p.theme.Text(in.Problem))
	case in.Paused:
		return table.Cell{Text: "paused", Role: theme.Warning}
	case in.Slow:
		return table.Cell{Text: "slow", Role: theme.Warning}
	case in.CaughtUp() && in.Limit.Value() < in.End.Value():
		return table.Cell{Text: "open transaction", Role: theme.Warning}
	}
	return table.Cell{}
}

func (p *Pane) partitionsView(width, height int) []string {
	focused := p.panel == partitionsPanel
	if e := p.selected(); e != nil && !focused {
		p.partitions.Select(e.TopicPartition)
	}
	p.partitions.Blurred = !focused
	return p.partitions.View(width, height)
}

func (p *Pane) partitionBindings() []action.Binding {
	in, selected := p.partitions.Selected()
	var refusal string
	if !selected || !in.Owned {
		refusal = "That partition is not being read."
	}
	pause := action.On(action.PausePartition, func() { p.togglePause(in.TopicPartition) }).As("pause")
	if in.Paused {
		pause = pause.As("resume")
	}
	return append(p.partitions.Bindings(),
		action.On(action.Inspect, func() {
			p.session.Isolate(in.TopicPartition)
			p.show(recordPanel)
		}).As("only this").Unless(refusal),
		pause.Unless(refusal),
		action.On(action.Seek, func() { p.askSeek(in.String() + " ") }).Unless(refusal),
		p.pauseAll(),
	)
}

// figures is one line on the selected record's partition, where there is no room for them all.
func (p *Pane) figures(width int) string {
	t := p.theme
	var in *consumer.Partition
	if e := p.selected(); e != nil {
		in = p.state.Partition(e.TopicPartition)
	} else if len(p.state.Partitions) > 0 {
		in = &p.state.Partitions[0]
	}
	if in == nil {
		return ""
	}
	figure := func(name string, c table.Cell) string { return t.Paint(theme.Muted, name) + " " + cell.Paint(t, c) }
	var line string
	for _, consumed := range []string{"last consumed", "consumed", ""} {
		figures := []string{figure(consumed, orNone(in.Consumed)), figure("position", cell.Number(in.Position)), figure("committed", orNone(in.Committed)), figure("end", cell.Number(in.End.Maybe()))}
		if p.state.Role == consumer.Browsing {
			figures[2] = ""
		}
		if consumed == "" {
			figures[0] = ""
		}
		line = t.Join(figures...)
		if layout.Width(line)+minNameWidth+4 <= width {
			break
		}
	}
	return " " + p.topics.FitPartition(in.TopicPartition, max(minNameWidth, width-layout.Width(line)-4)) + "  " + line
}

// unread counts the offsets below the cursor, listed or not. It is an upper bound on the records.
func (p *Pane) unread() string {
	n := int64(max(0, len(p.state.Entries)-1-p.index(p.cursor)))
	for _, in := range p.state.Partitions {
		switch {
		case !in.Owned || in.Paused:
		case !in.Position.Known || !in.Limit.Known():
			return ""
		default:
			n += max(0, in.Limit.Value()-in.Position.Value)
		}
	}
	if n == 0 {
		return ""
	}
	return p.theme.Down + " " + format.Number(n)
}
