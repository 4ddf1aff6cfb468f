package monitor

import (
	"context"
	"errors"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"lagtop/model"
)

// scripted is a source whose reads take the given times, and fail where that is negative.
type scripted struct {
	takes   []time.Duration
	began   []time.Duration
	focuses []model.Focus
	start   time.Time
}

var errDown = errors.New("down")

func (s *scripted) Read(_ context.Context, focus model.Focus) (*model.Snapshot, error) {
	now, takes := time.Now(), s.takes[min(len(s.began), len(s.takes)-1)]
	s.began, s.focuses = append(s.began, now.Sub(s.start)), append(s.focuses, focus)
	if takes < 0 {
		return nil, errDown
	}
	time.Sleep(takes)
	return &model.Snapshot{Time: now}, nil
}

func watchScript(takes ...time.Duration) (*Monitor, *scripted) {
	source := &scripted{takes: takes, start: time.Now()}
	return New(source, model.Focus{}, Options{Interval: 2 * time.Second}), source
}

func wantStarts(t *testing.T, source *scripted, seconds ...int) {
	t.Helper()
	if !slices.EqualFunc(source.began, seconds, func(at time.Duration, want int) bool { return at == time.Duration(want)*time.Second }) {
		t.Errorf("refreshes began at %v, want %v seconds", source.began, seconds)
	}
}

func TestRefreshesKeepTheIntervalAndNeverOverlap(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m, source := watchScript(time.Second, 5*time.Second, time.Second)
		for range m.Watch(t.Context()) {
			if len(source.began) == 4 {
				break
			}
		}
		wantStarts(t, source, 0, 2, 7, 9)
	})
}

func TestRefreshNowUsesTheNewFocus(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m, source := watchScript(0)
		for range m.Watch(t.Context()) {
			if len(source.began) == 3 {
				break
			}
			if len(source.began) == 1 {
				m.SetFocus(model.Focus{Named: []string{"billing"}})
				m.Refresh()
				m.Refresh()
			}
		}
		wantStarts(t, source, 0, 0, 2)
		if got := source.focuses[1].Named; !slices.Equal(got, []string{"billing"}) {
			t.Errorf("focus %q", got)
		}
	})
}

func TestFailureKeepsTheLastSnapshot(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m, _ := watchScript(0, -1, 0)
		var states []*State
		for state := range m.Watch(t.Context()) {
			if states = append(states, state); len(states) == 3 {
				break
			}
		}
		if states[0].Err != nil || !errors.Is(states[1].Err, errDown) || states[1].Snapshot != states[0].Snapshot || states[2].Err != nil {
			t.Errorf("got %+v, %+v, %+v", states[0], states[1], states[2])
		}
	})
}

func TestAfter(t *testing.T) {
	for name, c := range map[string]struct {
		span   time.Duration
		takes  []time.Duration
		starts []int
		err    error
	}{
		"no span is one refresh":         {0, []time.Duration{0}, []int{0}, nil},
		"the last refresh is on the dot": {5 * time.Second, []time.Duration{0}, []int{0, 2, 4, 5}, nil},
		"a cluster that never answers":   {time.Minute, []time.Duration{-1}, []int{0}, errDown},
		"one that is away meanwhile":     {3 * time.Second, []time.Duration{0, -1, 0}, []int{0, 2, 3}, nil},
		"one that is gone at the end":    {3 * time.Second, []time.Duration{0, -1}, []int{0, 2, 3}, errDown},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				m, source := watchScript(c.takes...)
				if _, err := m.After(t.Context(), c.span); !errors.Is(err, c.err) {
					t.Errorf("got %v, want %v", err, c.err)
				}
				wantStarts(t, source, c.starts...)
			})
		})
	}
}
