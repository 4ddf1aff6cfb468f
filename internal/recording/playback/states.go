// Package playback turns a recording back into the states that the monitor showed.
//
// Its snapshots are folded as the live ones were. Since a state depends on all
// that came before it, going back further than the states at hand means folding
// again from the first refresh.
package playback

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"lagtop/internal/monitor"
	"lagtop/internal/recording"
)

// The latest states are kept for stepping back: as many as have this many rows together, and always a few.
const maxKeptRows, minKeptStates = 200_000, 5

// States gives the state after any refresh of a recording. Any goroutine may use it.
type States struct {
	*recording.File
	// folded counts the refreshes in memory.
	folded atomic.Int64

	mu     sync.Mutex
	reader *recording.Reader
	memory *monitor.Memory
	// kept are the states of the latest refreshes folded, and weight is theirs together.
	kept   []*monitor.State
	weight int
	// marks are those of the refreshes before marked.
	marks  []Mark
	marked int
}

// New returns the states of an open file.
func New(file *recording.File) *States {
	s := &States{File: file}
	s.rewind()
	return s
}

func (s *States) rewind() {
	s.reader, s.memory = s.NewReader(), monitor.NewMemory(s.Policy)
	s.kept, s.weight = nil, 0
	s.folded.Store(0)
}

// Folded is how many refreshes the work under way has been through. It does not wait.
func (s *States) Folded() int { return int(s.folded.Load()) }

// State is what the monitor showed after a refresh.
func (s *States) State(ctx context.Context, index int) (*monitor.State, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if index < s.Folded()-len(s.kept) {
		s.rewind()
	}
	for s.Folded() <= index {
		if err := s.advance(ctx); err != nil {
			return nil, err
		}
	}
	return s.kept[len(s.kept)-(s.Folded()-index)], nil
}

func (s *States) advance(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	refresh, err := s.reader.Next()
	if err != nil {
		return err
	}
	before, index := &monitor.State{}, s.Folded()
	if index > 0 {
		before = s.kept[len(s.kept)-1]
	}
	state := new(*before)
	state.Err = refresh.Err
	if state.Err == nil {
		state = s.memory.Fold(refresh.Snapshot)
	}
	if index == s.marked {
		for _, mark := range Marks(before, state, s.Time(0)) {
			mark.Index = index
			s.marks = append(s.marks, mark)
		}
		s.marked++
	}
	s.kept, s.weight = append(s.kept, state), s.weight+weight(state)
	for s.weight > maxKeptRows && len(s.kept) > minKeptStates {
		s.weight -= weight(s.kept[0])
		s.kept = slices.Delete(s.kept, 0, 1)
	}
	s.folded.Add(1)
	return nil
}

// weight is about the memory that a state takes, in rows.
func weight(state *monitor.State) int {
	rows := 20 + len(state.Snapshot.Topics)
	for i := range state.Groups {
		rows += 2 + len(state.Groups[i].Rows)
	}
	return rows
}

// After returns the wanted marks of the first refresh after index that has any, or none.
func (s *States) After(ctx context.Context, index int, wanted func(Mark) bool) ([]Mark, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for seen := 0; ; {
		for ; seen < len(s.marks); seen++ {
			if mark := s.marks[seen]; mark.Index > index && wanted(mark) {
				return s.marksAt(mark.Index, wanted), nil
			}
		}
		if s.marked == s.Len() {
			return nil, nil
		}
		if err := s.advance(ctx); err != nil {
			return nil, err
		}
	}
}

// Before is [States.After] backwards, from a refresh that has been shown.
func (s *States) Before(index int, wanted func(Mark) bool) []Mark {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, mark := range slices.Backward(s.marks) {
		if mark.Index < index && wanted(mark) {
			return s.marksAt(mark.Index, wanted)
		}
	}
	return nil
}

func (s *States) marksAt(index int, wanted func(Mark) bool) []Mark {
	return slices.DeleteFunc(slices.Clone(s.marks), func(m Mark) bool { return m.Index != index || !wanted(m) })
}
