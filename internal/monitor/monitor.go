// Package monitor is the refresh loop. It reads snapshots from a [Source], folds
// each into history, events and findings, and publishes an immutable [State].
// The only thing that flows back is the focus.
package monitor

import (
	"context"
	"iter"
	"sync/atomic"
	"time"

	"lagtop/internal/background/wait"
	"lagtop/model"
	"lagtop/model/diagnose"
	"lagtop/model/selector"
)

// Source reads a cluster. Calls never overlap.
type Source interface {
	// Read returns an error only when nothing at all could be read.
	Read(ctx context.Context, focus model.Focus) (*model.Snapshot, error)
}

// Options configure a monitor.
type Options struct {
	// Interval is the time from the start of one refresh to the start of the next.
	Interval time.Duration
	// Policy has the user's limits and mutes.
	Policy diagnose.Policy
	// Groups narrows the states. A group stays once it has been chosen, since one that leaves a state or a role is the one to see.
	Groups selector.Selector
	// Mutes, unless it is nil, has those that were set from the keyboard.
	Mutes MuteStore
	// Observe, unless it is nil, is called with each new state before Groups narrows it.
	Observe func(*State)
	// Inspector, unless it is nil, makes the further requests for findings.
	Inspector Inspector
}

// Monitor watches one source.
type Monitor struct {
	source    Source
	interval  time.Duration
	memory    *Memory
	mutes     MuteStore
	observe   func(*State)
	inspector Inspector
	focus     atomic.Pointer[model.Focus]
	wake      chan struct{}
	groups    selector.Selector
	chosen    map[string]bool
}

// New returns a monitor that reads nothing until [Monitor.Watch] is ranged over.
func New(source Source, focus model.Focus, options Options) *Monitor {
	m := &Monitor{source: source, interval: options.Interval, memory: NewMemory(options.Policy), mutes: options.Mutes, wake: make(chan struct{}, 1)}
	m.groups, m.chosen, m.observe = options.Groups, map[string]bool{}, options.Observe
	m.inspector = options.Inspector
	m.SetFocus(focus)
	return m
}

// SetFocus applies from the next refresh on. Any goroutine may call it.
func (m *Monitor) SetFocus(focus model.Focus) { m.focus.Store(&focus) }

// Refresh starts the next refresh as soon as the one under way has ended. Any goroutine may call it.
func (m *Monitor) Refresh() {
	select {
	case m.wake <- struct{}{}:
	default:
	}
}

// Watch refreshes at once and then every interval, and yields the state after
// each refresh until ctx ends. A failed refresh yields the last state with its Err set.
func (m *Monitor) Watch(ctx context.Context) iter.Seq[*State] {
	return func(yield func(*State) bool) {
		if m.inspector != nil {
			m.memory.UseInspector(ctx, m.inspector)
		}
		state := &State{}
		due := time.NewTimer(m.interval)
		defer due.Stop()
		for {
			due.Reset(m.interval)
			focus := *m.focus.Load()
			snapshot, err := m.source.Read(ctx, focusFor(&m.groups, focus))
			switch {
			case ctx.Err() != nil:
				return
			case err != nil:
				failed := *state
				failed.Err = err
				state = &failed
			default:
				state = m.choose(m.observed(m.fold(snapshot)), focus)
			}
			if !yield(state) {
				return
			}
			select {
			case <-ctx.Done():
				return
			case <-due.C:
			case <-m.wake:
			}
		}
	}
}

func (m *Monitor) observed(state *State) *State {
	if m.observe != nil {
		m.observe(state)
	}
	return state
}

// After watches until a refresh that began at least span after the first, and
// returns its state. With a span of zero that is one refresh. A cluster that
// does not answer the first or the last refresh is an error.
func (m *Monitor) After(ctx context.Context, span time.Duration) (*State, error) {
	var deadline time.Time
	for state := range m.Watch(ctx) {
		if state.Snapshot == nil {
			return nil, state.Err
		}
		if deadline.IsZero() {
			deadline = state.Snapshot.Time.Add(span)
			last := time.AfterFunc(time.Until(deadline), m.Refresh)
			defer last.Stop()
		}
		if state.Err != nil && !time.Now().Before(deadline) {
			return nil, state.Err
		}
		if !state.Snapshot.Time.Before(deadline) {
			return state, nil
		}
	}
	return nil, context.Cause(ctx)
}

// AwaitPast goes on from a state until the past that a selector needs has been read, or the limit is over.
func (m *Monitor) AwaitPast(ctx context.Context, state *State, groups selector.Selector, limit time.Duration) (*State, error) {
	const pause = 250 * time.Millisecond
	for deadline := time.Now().Add(limit); state.AwaitsPast(groups) && time.Now().Before(deadline); {
		err := wait.For(ctx, pause)
		if err == nil {
			state, err = m.After(ctx, 0)
		}
		if err != nil {
			return nil, err
		}
	}
	return state, nil
}
