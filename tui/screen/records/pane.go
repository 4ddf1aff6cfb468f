// Package records is the consume pane: a list of records, with a panel under it
// for the selected record, the partitions, or the log of what happened.
//
// The pane holds only where the user is. All else is in the [consumer.State] that
// its [Session] publishes. It tells the session which records have reached the
// terminal, since only those count as delivered.
package records

import (
	"math"
	"slices"
	"sync/atomic"
	"time"

	"lagtop/internal/decode"
	"lagtop/internal/decode/filter"
	"lagtop/internal/decode/outlier"
	"lagtop/internal/repair/confirmed"
	"lagtop/model"
	"lagtop/model/consumer"
	"lagtop/theme"
	"lagtop/tui/part"
	"lagtop/tui/widget/names"
	"lagtop/tui/widget/pager"
	"lagtop/tui/widget/table"
)

// Session is a reading session. Any goroutine may call it.
type Session interface {
	State() *consumer.State
	Look(consumer.View)
	Seen([]*consumer.Entry)
	Touch()
	Earlier()
	Tail()
	Seek(consumer.Seek)
	Search(consumer.Query)
	SearchOdd(from int64)
	StopSearch()
	Filter(*filter.Filter)
	Pause(paused bool, only ...model.TopicPartition)
	Isolate(model.TopicPartition)
	ShowMarkers(bool)
	Join(consumer.JoinPlan)
	Leave()
	Commit(consumer.CommitPlan) (wait func() consumer.CommitReport)

	// The rest may wait.
	Await() (open bool)
	PlanCommit(through *consumer.Entry, all bool) (consumer.CommitPlan, error)
	PlanJoin(group string) (consumer.JoinPlan, error)
	Unseen(p model.TopicPartition, from, to int64) int64
	Close() error
}

// panel is what is shown under the list. The partitions and the log take the keyboard.
type panel int

const (
	recordPanel panel = iota
	partitionsPanel
	logPanel
)

// Pane implements [part.Pane].
type Pane struct {
	host     part.Host
	theme    *theme.Theme
	session  Session
	writes   *confirmed.Writes
	state    *consumer.State
	cache    *decodeCache
	outliers *outlier.Detector

	// topics shortens the names of topicNames, which are those being read. The monitor may not know them all.
	topics     *names.Set
	topicNames []string

	width, height int
	// first and cursor are the Seq of the top row and of the selected one.
	first, cursor int64
	following     bool
	// sentView is the view that the session has.
	sentView consumer.View
	// pendingUp is how far up the cursor goes once earlier records have arrived.
	pendingUp int
	// drawn is the Seq of the lowest record that has reached the terminal.
	drawn atomic.Int64

	panel panel
	// opened gives the whole pane to the selected record.
	opened   bool
	display  display
	rendered rendered
	pager    pager.Pager

	list       *table.Table[*consumer.Entry, int64]
	partitions *table.Table[consumer.Partition, model.TopicPartition]

	pressedAt time.Time
	// planning is set while a commit or a join is being prepared.
	planning, closed bool
}

// top is a Seq above every record.
const top = math.MinInt64

// New returns a pane that closes the session when it is closed itself. writes keeps the outcomes of its commits until they are told.
func New(host part.Host, session Session, formats *decode.Formats, writes *confirmed.Writes) *Pane {
	p := &Pane{
		host: host, theme: host.Theme(), session: session, writes: writes, state: &consumer.State{}, topics: names.NewSet(host.Theme()),
		cache: newDecodeCache(host, formats), outliers: outlier.NewDetector(formats, maxInlineBytes),
	}
	p.list, p.partitions = p.newList(), p.newPartitions()
	p.setState(session.State())
	p.watch()
	return p
}

// statePause keeps a producer at full speed from taking the event loop from the keys.
const statePause = 25 * time.Millisecond

func (p *Pane) watch() {
	session := p.session
	p.host.Go(func() func() {
		time.Sleep(statePause)
		if !session.Await() {
			return nil
		}
		return func() {
			if !p.closed {
				p.setState(session.State())
				p.watch()
			}
		}
	})
}

// setState moves on to a later state.
func (p *Pane) setState(state *consumer.State) {
	before := p.state
	p.state = state
	if topics := state.TopicNames(); !slices.Equal(topics, p.topicNames) {
		p.topicNames = topics
		if snapshot := p.host.State().Snapshot; snapshot != nil { // a name must differ from those on the screen above too
			topics = slices.Compact(slices.Sorted(slices.Values(slices.Concat(topics, snapshot.TopicNames()))))
		}
		p.topics.Update(topics)
	}
	p.partitions.SetRows(state.Partitions)
	if state.Loads != before.Loads {
		p.first, p.cursor, p.pendingUp = top, top, 0
		p.drawn.Store(top)
	}
	if state.Prepends != before.Prepends && p.pendingUp > 0 {
		p.finishMoveUp(before)
	}
	if state.Search.Hits != before.Search.Hits {
		p.cursor = state.Search.Found
	}
	joinedOrLeft := state.Role != before.Role && before.Group != ""
	if joinedOrLeft || state.Membership.Generation != before.Membership.Generation {
		p.host.Refresh()
	}
	p.syncView()
}

// Resize implements [part.Pane].
func (p *Pane) Resize(width, height int) {
	p.width, p.height = width, height
	p.list = p.newList()
	p.syncView()
}

// Pressed is called for every key, whichever part has the keyboard.
func (p *Pane) Pressed() {
	p.pressedAt = p.host.Now()
	p.session.Touch()
}

// Drawn returns what to call once a frame with that many of the pane's lines has been written.
func (p *Pane) Drawn(lines int) func() {
	shown := p.visible()
	if p.opened {
		shown = nil
		if e := p.selected(); e != nil {
			shown = append(shown, e)
		}
	}
	shown = shown[:max(0, min(len(shown), lines-1))] // below the header
	return func() {
		if len(shown) > 0 {
			p.drawn.Store(shown[len(shown)-1].Seq)
			p.session.Seen(shown)
		}
	}
}

// Close implements [part.Pane].
func (p *Pane) Close() {
	p.closed = true
	member := p.Joined()
	p.host.Go(func() func() {
		err := p.session.Close()
		return func() {
			if err != nil {
				p.host.Flash(theme.Critical, err.Error())
			} else if member {
				p.host.Flash(theme.Good, "Left "+p.state.Group)
			}
			if member {
				p.host.Refresh()
			}
		}
	})
}

// Done implements [part.Pane].
func (*Pane) Done() bool { return false }

// Joined reports whether lagtop is a member of the group.
func (p *Pane) Joined() bool { return p.state.Role == consumer.Member }

// Group is empty while browsing.
func (p *Pane) Group() string { return p.state.Group }

// Selected is the record under the cursor. seen counts the offsets of a range
// in its partition that were on screen or hold no record, and may wait.
func (p *Pane) Selected() (group string, record *model.Record, seen func(from, to int64) int64, ok bool) {
	e := p.selected()
	if e == nil {
		return p.state.Group, nil, nil, false
	}
	return p.state.Group, &e.Record, func(from, to int64) int64 {
		return max(0, to-from) - p.session.Unseen(e.TopicPartition, from, to)
	}, true
}
