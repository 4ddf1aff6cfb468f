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

// Tape is a recording that gives the state after any refresh. Any goroutine may use it.
type Tape struct {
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

// New returns a tape of an open file.
func New(file *recording.File) *Tape {
	t := &Tape{File: file}
	t.rewind()
	return t
}

func (t *Tape) rewind() {
	t.reader, t.memory = t.NewReader(), monitor.NewMemory(t.Policy)
	t.kept, t.weight = nil, 0
	t.folded.Store(0)
}

// Folded is how many refreshes the work under way has been through. It does not wait.
func (t *Tape) Folded() int { return int(t.folded.Load()) }

// State is what the monitor showed after a refresh.
func (t *Tape) State(ctx context.Context, index int) (*monitor.State, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if index < t.Folded()-len(t.kept) {
		t.rewind()
	}
	for t.Folded() <= index {
		if err := t.advance(ctx); err != nil {
			return nil, err
		}
	}
	return t.kept[len(t.kept)-(t.Folded()-index)], nil
}

func (t *Tape) advance(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	refresh, err := t.reader.Next()
	if err != nil {
		return err
	}
	before, index := &monitor.State{}, t.Folded()
	if index > 0 {
		before = t.kept[len(t.kept)-1]
	}
	state := new(*before)
	state.Err = refresh.Err
	if state.Err == nil {
		state = t.memory.Fold(refresh.Snapshot)
	}
	if index == t.marked {
		for _, mark := range Marks(before, state, t.Time(0)) {
			mark.Index = index
			t.marks = append(t.marks, mark)
		}
		t.marked++
	}
	t.kept, t.weight = append(t.kept, state), t.weight+weight(state)
	for t.weight > maxKeptRows && len(t.kept) > minKeptStates {
		t.weight -= weight(t.kept[0])
		t.kept = slices.Delete(t.kept, 0, 1)
	}
	t.folded.Add(1)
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
func (t *Tape) After(ctx context.Context, index int, wanted func(Mark) bool) ([]Mark, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for seen := 0; ; {
		for ; seen < len(t.marks); seen++ {
			if mark := t.marks[seen]; mark.Index > index && wanted(mark) {
				return t.marksAt(mark.Index, wanted), nil
			}
		}
		if t.marked == t.Len() {
			return nil, nil
		}
		if err := t.advance(ctx); err != nil {
			return nil, err
		}
	}
}

// Before is [Tape.After] backwards, from a refresh that has been shown.
func (t *Tape) Before(index int, wanted func(Mark) bool) []Mark {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, mark := range slices.Backward(t.marks) {
		if mark.Index < index && wanted(mark) {
			return t.marksAt(mark.Index, wanted)
		}
	}
	return nil
}

func (t *Tape) marksAt(index int, wanted func(Mark) bool) []Mark {
	return slices.DeleteFunc(slices.Clone(t.marks), func(m Mark) bool { return m.Index != index || !wanted(m) })
}
