// Package hits is the screen of a search for records: those that match, and where each group stands on the selected one.
package hits

import (
	"context"
	"slices"
	"strconv"
	"time"

	"lagtop/internal/consume/find"
	"lagtop/internal/monitor"
	"lagtop/model"
	"lagtop/model/plan"
	"lagtop/tui/action"
	"lagtop/tui/part"
	"lagtop/tui/widget/cell"
	"lagtop/tui/widget/prompt"
	"lagtop/tui/widget/table"
)

const (
	// maxHitBytes is the memory for some ten thousand hits, which is more than anybody scrolls through.
	maxHitBytes = 16 << 20
	// pollInterval is the time between two looks at a search under way.
	pollInterval = 250 * time.Millisecond
)

// Finder searches one cluster until Scope ends.
type Finder struct {
	*find.Finder
	Scope context.Context
}

// Ask asks what to find in some topics, and opens the screen. open gives the key that shows a record among its neighbours.
func Ask(host part.Host, finder Finder, topics []model.Selection, open func(model.RecordID) action.Binding) {
	where := plan.FormatSelections(topics)
	prompt.Ask(host, prompt.Question{Title: "Find in " + where, Label: "Find:", Hint: find.QuerySyntax, Submit: func(text string) error {
		query, err := find.ParseQuery(text)
		if err != nil {
			return err
		}
		s := &Screen{host: host, finder: finder, topics: topics, open: open, title: "Find " + text + " in " + where, began: host.Now()}
		s.table = table.New(host.Theme(), func(h find.Hit) model.RecordID { return h.RecordID }, s.columns()...)
		s.search = finder.Start(finder.Scope, find.NewRequest(topics, query, maxHitBytes))
		host.ShowScreen(s)
		host.After(pollInterval, s.poll)
		return nil
	}})
}

// Screen lists a search's hits as they are found.
type Screen struct {
	host   part.Host
	finder Finder
	open   func(model.RecordID) action.Binding
	topics []model.Selection
	title  string
	began  time.Time

	search *find.Search
	status find.Status
	table  *table.Table[find.Hit, model.RecordID]
	// trace is nil until the groups have been read for the first hits.
	trace   *find.Trace
	tracing bool
	// traced is how many hits there were at the latest trace, and stale whether a group has passed one since.
	traced int
	stale  bool
}

func (s *Screen) columns() []table.Column[find.Hit] {
	return []table.Column[find.Hit]{
		{Title: "TIME", Drop: 1, Cell: func(h find.Hit) table.Cell {
			if h.Timestamp <= 0 {
				return cell.None()
			}
			return table.Text(time.UnixMilli(h.Timestamp).In(s.host.Now().Location()).Format("01-02 15:04:05"))
		}},
		{Title: "PARTITION", Name: true, Shrink: 16, Max: 50, Cell: func(h find.Hit) table.Cell { return table.Text(h.TopicPartition.String()) }},
		{Title: "OFFSET", Right: true, Cell: func(h find.Hit) table.Cell { return table.Text(strconv.FormatInt(h.Offset, 10)) }},
		{Title: "KEY", Shrink: 14, Max: 40, Cell: func(h find.Hit) table.Cell { return table.Text(h.Key) }},
		{Title: "VALUE", Width: 10, Max: 200, Draw: func(h find.Hit, _ int) table.Cell { return table.Text(h.Value) }},
	}
}

func (s *Screen) poll() {
	s.status = s.search.Status()
	if s.status.Matched != int64(len(s.table.Rows())) {
		s.table.SetRows(s.search.Hits())
	}
	s.retrace()
	if !s.status.Ended {
		s.host.After(pollInterval, s.poll)
	}
}

// retrace reads the groups for each topic's first hits, for all at the end, and when a commit has passed the selected one.
func (s *Screen) retrace() {
	hits := s.table.Rows()
	hasNewTopic := slices.ContainsFunc(hits, func(h find.Hit) bool { return !s.trace.Covers(h.Topic) })
	lacksLastHits := s.status.Ended && len(hits) > s.traced
	if due := hasNewTopic || lacksLastHits || s.stale; s.tracing || !due {
		return
	}
	s.tracing, s.traced, s.stale = true, len(hits), false
	finder := s.finder
	s.host.Go(func() func() {
		read := finder.Trace(finder.Scope, hits)
		return func() {
			s.trace, s.tracing = read, false
			s.retrace()
		}
	})
}

// Show implements [part.Screen].
func (s *Screen) Show(state *monitor.State) {
	hit, selected := s.table.Selected()
	if !selected || s.trace == nil || s.tracing {
		return
	}
	samePlace := func(a, b find.Standing) bool { return a.CommittedPast.Value == b.CommittedPast.Value }
	now := s.host.Now()
	s.stale = !slices.EqualFunc(s.trace.Standings(hit.RecordID, nil, now), s.trace.Standings(hit.RecordID, state, now), samePlace)
	s.retrace()
}

// Selection implements [part.Screen].
func (s *Screen) Selection() part.Selection {
	hit, selected := s.table.Selected()
	return part.Selection{Topic: hit.Topic, Browse: selected}
}

// Focus implements [part.Screen].
func (s *Screen) Focus() model.Focus {
	if s.trace == nil {
		return model.Focus{}
	}
	return model.Focus{Visible: s.trace.GroupNames()}
}

// Bindings implements [part.Part].
func (s *Screen) Bindings() (bindings []action.Binding) {
	if hit, selected := s.table.Selected(); selected {
		bindings = append(bindings, s.open(hit.RecordID), action.On(action.Copy, func() { s.host.Copy("the record's place", hit.String()) }))
	}
	bindings = append(bindings, action.On(action.FindRecords, func() {
		s.search.Stop()
		Ask(s.host, s.finder, s.topics, s.open)
	}))
	if !s.status.Ended {
		bindings = append(bindings, action.On(action.Back, s.search.Stop).As("stop"))
	}
	return append(bindings, s.table.Bindings()...)
}
