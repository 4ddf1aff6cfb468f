// Package player moves through a recording, and hands each state to the screens.
package player

import (
	"context"
	"fmt"
	"slices"
	"time"

	"lagtop/internal/monitor"
	"lagtop/internal/recording/playback"
	"lagtop/theme"
	"lagtop/tui/part"
)

var speeds = [...]int{1, 2, 5, 10, 30, 100}

// minFrameInterval keeps fast playing to ten screens a second.
const minFrameInterval = 100 * time.Millisecond

// Player is the position in a recording, and the keys that change it.
type Player struct {
	host   part.Host
	states *playback.States
	show   func(*monitor.State)

	// at is the refresh on screen, and target the one that is on its way.
	at, target int
	playing    bool
	speed      int // index of speeds
	// generation counts the moves. The result of an earlier one is ignored.
	generation int
	cancel     context.CancelFunc
	// slow means that the move under way has taken long enough to be mentioned.
	slow bool
	note note
}

// note is raw text about the place that a jump led to.
type note struct {
	role theme.Role
	text string
}

// Start shows a refresh, and plays on from it unless paused.
func Start(host part.Host, states *playback.States, show func(*monitor.State), index int, paused bool) *Player {
	p := &Player{host: host, states: states, show: show, at: index, playing: !paused, cancel: func() {}}
	p.goTo(index)
	return p
}

// Now is the time of the refresh on screen.
func (p *Player) Now() time.Time { return p.states.Time(p.at) }

// cancelMove cancels the move or the wait under way, and returns a test of whether the next has been cancelled too.
func (p *Player) cancelMove() (cancelled func() bool) {
	p.cancel()
	p.generation++
	p.target, p.slow = p.at, false
	generation := p.generation
	return func() bool { return generation != p.generation }
}

// move shows the refresh that find chooses, off the event loop.
func (p *Player) move(find func(context.Context) (int, note, error)) {
	cancelled := p.cancelMove()
	ctx, cancel := context.WithCancel(context.Background())
	p.cancel = cancel
	p.host.After(3*minFrameInterval, func() { p.slow = p.slow || !cancelled() })
	p.host.Go(func() func() {
		var state *monitor.State
		index, remark, err := find(ctx)
		if err == nil {
			state, err = p.states.State(ctx, index)
		}
		return func() {
			switch {
			case cancelled():
			case err != nil:
				p.cancelMove()
				p.playing, p.note = false, note{theme.Critical, err.Error()}
			default:
				p.at, p.note = index, remark
				p.show(state)
				p.scheduleNext()
			}
		}
	})
}

func (p *Player) goTo(index int) {
	index = max(0, min(index, p.states.Last()))
	p.move(func(context.Context) (int, note, error) { return index, note{}, nil })
	p.target = index
}

// scheduleNext waits for the next refresh that is due, if playing.
func (p *Player) scheduleNext() {
	cancelled := p.cancelMove()
	p.playing = p.playing && p.at < p.states.Last()
	if !p.playing {
		return
	}
	next, wait := p.at, time.Duration(0)
	for next < p.states.Last() && wait < minFrameInterval {
		// A gap, as when the recording machine slept, is not waited for.
		gap := p.states.Time(next + 1).Sub(p.states.Time(next))
		next, wait = next+1, wait+max(0, min(gap, 2*p.states.Interval))/time.Duration(speeds[p.speed])
	}
	p.host.After(wait, func() {
		if !cancelled() {
			p.goTo(next)
		}
	})
}

func (p *Player) toggle() {
	p.playing, p.note = !p.playing, note{}
	switch {
	case p.playing && p.at == p.states.Last():
		p.goTo(0)
	case p.host.State().Snapshot != nil: // or the first is still on its way
		p.scheduleNext()
	}
}

func (p *Player) changeSpeed(by int) {
	p.speed = max(0, min(p.speed+by, len(speeds)-1))
	moving := p.target != p.at || p.host.State().Snapshot == nil
	if p.playing && !moving {
		p.scheduleNext()
	}
}

func (p *Player) step(by int) {
	p.playing = false
	p.goTo(p.target + by)
}

// skip goes on or back by a length of time, and by one refresh at least.
func (p *Player) skip(by time.Duration) {
	index := p.states.At(p.states.Time(p.target).Add(by))
	if by > 0 {
		index = max(index, p.target+1)
	}
	p.goTo(index)
}

// search says what to jump to.
type search struct {
	name     string
	wanted   func(playback.Mark) bool
	backward bool
}

// jump pauses at the nearest mark of one of the groups, or of any if there are none.
func (p *Player) jump(s search, groups []string) {
	from := p.at
	wanted := func(m playback.Mark) bool {
		return s.wanted(m) && (len(groups) == 0 || slices.Contains(groups, m.Group))
	}
	p.playing = false
	find := p.states.After
	if s.backward {
		find = p.states.Before
	}
	p.move(func(ctx context.Context) (int, note, error) {
		switch marks, err := find(ctx, from, wanted); {
		case err != nil:
			return 0, note{}, err
		case len(marks) > 0:
			return marks[0].Index, describe(marks), nil
		case len(groups) > 0:
			return from, note{theme.Warning, "There is no " + s.name + " of " + groups[0] + "."}, nil
		}
		return from, note{theme.Warning, "There is no " + s.name + "."}, nil
	})
}

func describe(marks []playback.Mark) note {
	name := marks[0].Group
	if len(marks) > 1 {
		name += fmt.Sprintf(" (and %d more)", len(marks)-1)
	}
	return note{theme.Plain, name + ": " + marks[0].Text}
}
