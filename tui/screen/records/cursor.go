package records

import (
	"lagtop/model/consumer"
	"lagtop/theme"
)

// index finds a Seq in the list, or the nearest that is left. It is 0 in an empty list.
func (p *Pane) index(seq int64) int {
	return max(0, min(consumer.Find(p.state.Entries, seq), len(p.state.Entries)-1))
}

// selected is nil in an empty list.
func (p *Pane) selected() *consumer.Entry {
	if len(p.state.Entries) == 0 {
		return nil
	}
	return p.state.Entries[p.index(p.cursor)]
}

// visible are the records that the list has room for.
func (p *Pane) visible() []*consumer.Entry {
	first := p.index(p.first)
	return p.state.Entries[first:min(first+p.rows(), len(p.state.Entries))]
}

// followsByPage reports whether following goes a screen at a time. An automatic commit
// stops at the first record that was never drawn, so none may be passed by.
func (p *Pane) followsByPage() bool { return p.following && p.state.Commit != consumer.Manual }

// AwaitsDraw reports whether following has records left that wait for this screen of them to be drawn.
func (p *Pane) AwaitsDraw() bool {
	return p.followsByPage() && p.index(p.cursor) < len(p.state.Entries)-1
}

// syncView brings the cursor on screen, and tells the session where the user is.
func (p *Pane) syncView() {
	entries, rows := p.state.Entries, p.rows()
	if len(entries) > 0 {
		cursor := p.index(p.cursor)
		switch {
		case p.followsByPage():
			cursor = min(len(entries), consumer.Find(entries, p.drawn.Load()+1)+rows) - 1
		case p.following:
			cursor = len(entries) - 1
		}
		first := max(0, min(p.index(p.first), cursor), cursor-rows+1)
		p.first, p.cursor = entries[first].Seq, entries[cursor].Seq
	}
	view := consumer.View{Loads: p.state.Loads, First: p.first, Cursor: p.cursor, Rows: rows, Following: p.following && !p.followsByPage()}
	if view != p.sentView {
		p.sentView = view
		p.session.Look(view)
	}
}

// stopMoving ends following and searching, so that the cursor stays on its record.
func (p *Pane) stopMoving() {
	p.following, p.pendingUp = false, 0
	if p.state.Search.Running {
		p.session.StopSearch()
	}
	p.syncView()
}

// move asks for earlier records when it runs into the top of the list.
func (p *Pane) move(by int) {
	p.stopMoving()
	to := p.index(p.cursor) + by
	p.moveTo(to)
	switch {
	case to >= 0:
	case p.filtering():
		p.host.Flash(theme.Muted, "The filter looks from here on; o goes further back.")
	default:
		p.pendingUp = -to
		p.session.Earlier()
	}
}

func (p *Pane) moveTo(index int) {
	if entries := p.state.Entries; len(entries) > 0 {
		p.cursor = entries[max(0, min(index, len(entries)-1))].Seq
	}
	p.syncView()
}

// turnPage scrolls by a whole screen, so that paging down shows every record once.
func (p *Pane) turnPage(direction int) {
	entries, by := p.state.Entries, direction*p.rows()
	cursor := p.index(p.cursor)
	if first := p.index(p.first) + by; first >= 0 && first < len(entries) {
		p.first, p.cursor = entries[first].Seq, entries[max(0, min(cursor+by, len(entries)-1))].Seq
		p.stopMoving()
		return
	}
	p.move(by)
}

func (p *Pane) finishMoveUp(before *consumer.State) {
	from := len(p.state.Entries)
	if len(before.Entries) > 0 {
		from = consumer.Find(p.state.Entries, before.Entries[0].Seq)
	}
	if from == 0 {
		p.host.Flash(theme.Muted, "There are no earlier records.")
	} else {
		p.first = p.state.Entries[max(0, len(p.state.Entries)-p.rows())].Seq // fills a list that was short
		p.moveTo(from - p.pendingUp)
	}
	p.pendingUp = 0
}

func (p *Pane) follow() {
	p.stopMoving()
	p.following = true
	p.session.Tail()
	p.syncView()
}
