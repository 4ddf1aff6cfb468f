package plan

import (
	"fmt"
	"math"
	"time"

	"lagtop/model"
)

// Position is one partition as it stands.
type Position struct {
	model.TopicPartition
	Old model.Maybe[model.Commit]
	// Log has known bounds, except for a delete, which needs none.
	Log model.Log
	// Given is what the time, the file, the other group or the journal names for the partition.
	Given model.Maybe[model.Commit]
	// Left is where the change that is being undone left the partition.
	Left model.Maybe[model.Commit]
}

// Move is one partition's part in a plan. An unknown commit is no commit.
type Move struct {
	Position
	New model.Maybe[model.Commit]
	// LeftAlone means that the partition is not written, and New is Old.
	LeftAlone bool
	// Note says why New is what it is, where that is not plain.
	Note string
	// RecordTime is the time of the first record that would be read from New.
	RecordTime model.Maybe[time.Time]
	// OnlyMarkers means that the offsets passed were read, and hold nothing that a consumer is handed.
	OnlyMarkers bool

	// wanted is the target before the log's bounds and the direction are considered.
	wanted int64
	// fromStart counts a partition with no commit as unread from the start of its log.
	fromStart bool
}

// From is the offset that the group would read next if nothing were changed.
func (m *Move) From() model.Offset {
	if !m.Old.Known && m.fromStart {
		return m.Log.Start
	}
	return m.within(m.Old)
}

// To is the offset that the group would read next after the change.
func (m *Move) To() model.Offset { return m.within(m.New) }

func (m *Move) within(commit model.Maybe[model.Commit]) model.Offset {
	if !commit.Known || !m.Log.Start.Known() || !m.Log.End.Known() {
		return model.Offset{}
	}
	return model.OffsetOf(min(max(commit.Value.Offset, m.Log.Start.Value()), m.Log.End.Value()))
}

// Skipped is how many offsets of the log the move passes unread. Like a lag, it is an upper bound on records.
func (m *Move) Skipped() int64 {
	if m.OnlyMarkers {
		return 0
	}
	return span(m.From(), m.To())
}

// SkipsOpenTransaction reports whether the move passes records that may yet be committed or aborted.
func (m *Move) SkipsOpenTransaction() bool {
	return m.Skipped() > 0 && m.To().Value() > m.Log.Stable.Value()
}

// ReadAgain is how many offsets of the log the move goes back over.
func (m *Move) ReadAgain() int64 { return span(m.To(), m.From()) }

// Counted is false where a commit is missing before or after, so that where
// the group reads depends on its auto.offset.reset.
func (m *Move) Counted() bool { return m.LeftAlone || m.From().Known() && m.To().Known() }

func span(from, to model.Offset) int64 {
	if !from.Known() || !to.Known() {
		return 0
	}
	return max(0, to.Value()-from.Value())
}

// setWanted sets the wanted offset.
func (m *Move) setWanted(r *Request) error {
	switch r.Mode {
	case ToEarliest:
		m.wanted = m.Log.Start.Value()
	case ToOffset:
		m.wanted = r.Number
	case Skip:
		if r.Number >= m.Log.End.Value() {
			return fmt.Errorf("that record is no longer in the log: %s ends at %d", m.TopicPartition, m.Log.End.Value())
		}
		m.wanted = r.Number + 1
	case ShiftBy:
		if !m.Old.Known {
			return fmt.Errorf("%s has no commit to shift; leave it out, or move it to an offset or a time", m.TopicPartition)
		}
		m.wanted = m.Old.Value.Offset + min(r.Number, math.MaxInt64-m.Old.Value.Offset)
	default:
		m.wanted = m.Log.End.Value()
		if m.Given.Known {
			m.wanted = m.Given.Value.Offset
		}
	}
	return nil
}

// setNew sets New from the wanted offset. late means that the commit is no longer the one that was previewed.
func (m *Move) setNew(r *Request, late bool) {
	m.LeftAlone, m.Note = false, ""
	switch r.Mode {
	case Delete:
		m.New, m.LeftAlone = model.Maybe[model.Commit]{}, !m.Old.Known
		return
	case Undo:
		m.restore()
		return
	}

	start, end := m.Log.Start.Value(), m.Log.End.Value()
	offset := min(max(m.wanted, start), end)
	switch {
	case r.Mode == ToCurrent && m.Old.Known:
		offset = m.Old.Value.Offset
	case r.Mode == ToCurrent:
		m.Note = "no commit: the log's end"
	case r.Mode == ToTime && !m.Given.Known:
		m.Note = "no later record: the log's end"
	case m.wanted < start:
		m.Note = fmt.Sprintf("%d clamped to the log's start", m.wanted)
	case m.wanted > end:
		m.Note = fmt.Sprintf("%d clamped to the log's end", m.wanted)
	case r.Mode == ToEarliest:
		m.Note = "the log's start"
	case r.Mode == ToLatest:
		m.Note = "the log's end"
	}
	m.New = model.Some(m.commitAt(offset, r))

	switch {
	case r.Mode == ToGroup && !m.Given.Known:
		m.leaveAlone("the other group has no commit")
	case r.Mode == ToTime && r.Forward == RewindOnly && m.Skipped() > 0:
		m.leaveAlone("already before that time")
	case m.forwardOnly(r, late) && m.Old.Known && m.Old.Value.Offset >= offset:
		m.leaveAlone(fmt.Sprintf("has already passed %d", offset-1))
	}
}

// forwardOnly reports whether the request was meant to get the group ahead, so that it must not take back a commit that is further.
func (m *Move) forwardOnly(r *Request, late bool) bool {
	switch r.Mode {
	case Skip:
		return true
	case ToLatest:
		return late && m.ReadAgain() > 0
	case ShiftBy:
		return late && r.Number > 0
	}
	return false
}

// commitAt adds metadata and a leader epoch to an offset. Both describe one
// position in the log, so they come only from a commit of that very offset.
func (m *Move) commitAt(offset int64, r *Request) model.Commit {
	bare := model.Commit{Offset: offset}
	sources := []model.Maybe[model.Commit]{m.Old}
	if r.Mode == ToGroup {
		sources = []model.Maybe[model.Commit]{m.Given, m.Old}
	}
	for _, source := range sources {
		if commit := source.Value; commit.Offset == offset && commit != bare {
			return commit
		}
	}
	return bare
}

// LosesMetadata reports whether the commit has metadata that the move drops or replaces.
// What an undone change stored itself is no loss.
func (m *Move) LosesMetadata() bool {
	metadata := m.Old.Value.Metadata
	if metadata == "" || metadata == m.Left.Value.Metadata {
		return false
	}
	return m.New.Known && m.New.Value.Metadata != metadata
}

// restore goes back to the very commit that the journal has, even outside the log.
func (m *Move) restore() {
	m.New = m.Given
	switch offset := m.New.Value.Offset; {
	case m.New == m.Old:
		m.leaveAlone("already as it was")
	case !m.New.Known:
		m.Note = "had no commit"
	case offset < m.Log.Start.Value():
		m.Note = fmt.Sprintf("before the log's start, %d", m.Log.Start.Value())
	case offset > m.Log.End.Value():
		m.Note = fmt.Sprintf("beyond the log's end, %d", m.Log.End.Value())
	}
}

func (m *Move) leaveAlone(why string) { m.New, m.LeftAlone, m.Note = m.Old, true, why }

// sameOffset ignores metadata and epoch, which a consumer rewrites without having moved.
func sameOffset(a, b model.Maybe[model.Commit]) bool {
	return a.Known == b.Known && a.Value.Offset == b.Value.Offset
}
