// Package playback turns a recording back into the states that the monitor showed.
//
// Its snapshots are folded as the live ones were. Since a state depends on all
// that came before it, going back further than the states at hand means folding
// again: from the monitor's first refresh, or in a flight recording from a lead-in.
package playback

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"lagtop/internal/monitor"
	"lagtop/internal/recording"
)

// The latest states are kept for stepping back: as many as have this many rows together, and always a few.
const maxKeptRows, minKeptStates = 200_000, 5

// States gives the state after any refresh of a recording. Any goroutine may use it.
type States struct {
	*recording.File
	// isFlight means that a state is folded from a lead-in, and not from the first refresh.
	isFlight bool
	// from is the first refresh in memory, and folded the one after the last.
	from, folded atomic.Int64
	// target is the refresh that the work under way leads to.
	target atomic.Int64

	mu     sync.Mutex
	reader *recording.Reader
	memory *monitor.Memory
	// began is the time of the memory's first refresh, and fit is as leadIn gave it.
	began time.Time
	fit   int
	// kept are the states of the latest refreshes folded, and weight is theirs together.
	kept   []*monitor.State
	weight int
	// marks has those of each refresh that is marked.
	marks  map[int][]Mark
	marked []bool
}

// New returns the states of an open file, exactly as the monitor had them.
func New(file *recording.File) *States {
	return &States{File: file, marks: map[int][]Mark{}, marked: make([]bool, file.Len())}
}

// Copy returns states of the same file that are folded apart from these.
func (s *States) Copy() *States {
	other := New(s.File)
	other.isFlight = s.isFlight
	return other
}

// Progress is how far the work under way has got, in percent. It does not wait.
func (s *States) Progress() int {
	from := s.from.Load()
	return int(max(0, min(100, 100*(s.folded.Load()-from)/max(1, s.target.Load()-from))))
}

func (s *States) next() int { return int(s.folded.Load()) }

// State is what the monitor showed after a refresh.
func (s *States) State(ctx context.Context, index int) (*monitor.State, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.target.Store(int64(index))
	return s.state(ctx, index)
}

func (s *States) state(ctx context.Context, index int) (*monitor.State, error) {
	isBehind := s.reader == nil || index < max(s.fit, s.next()-len(s.kept))
	if isBehind || index > s.next() {
		if from, fit := s.leadIn(index); isBehind || from > s.next() {
			s.reader, s.memory, s.fit = s.NewReaderAt(from), nil, fit
			s.kept, s.weight = nil, 0
			s.from.Store(int64(from))
			s.folded.Store(int64(from))
		}
	}
	for s.next() <= index {
		if err := s.advance(ctx); err != nil {
			return nil, err
		}
	}
	return s.kept[len(s.kept)-(s.next()-index)], nil
}

func (s *States) advance(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	refresh, err := s.reader.Next()
	if err != nil {
		return err
	}
	before, index := &monitor.State{}, s.next()
	if len(s.kept) > 0 {
		before = s.kept[len(s.kept)-1]
	}
	if s.memory == nil || s.BeginsRun(index) {
		s.memory, s.began = monitor.NewMemory(s.HeaderAt(index).Policy), refresh.Time
	}
	state := new(*before)
	state.Err = refresh.Err
	if state.Err == nil {
		state = s.memory.Fold(refresh.Snapshot)
	}
	if index >= s.fit && !s.marked[index] {
		for _, mark := range Marks(before, state, s.began) {
			mark.Index = index
			s.marks[index] = append(s.marks[index], mark)
		}
		s.marked[index] = true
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
	s.target.Store(int64(s.Last()))
	return s.search(ctx, index, 1, wanted)
}

// Before is [States.After] backwards.
func (s *States) Before(ctx context.Context, index int, wanted func(Mark) bool) ([]Mark, error) {
	s.target.Store(int64(index))
	return s.search(ctx, index, -1, wanted)
}

func (s *States) search(ctx context.Context, index, step int, wanted func(Mark) bool) ([]Mark, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for index += step; index >= 0 && index < s.Len(); index += step {
		if !s.marked[index] {
			if _, err := s.state(ctx, index); err != nil {
				return nil, err
			}
		}
		if slices.ContainsFunc(s.marks[index], wanted) {
			return slices.DeleteFunc(slices.Clone(s.marks[index]), func(m Mark) bool { return !wanted(m) }), nil
		}
	}
	return nil, nil
}
