// Package recorder feeds a monitor's refreshes to a recording, or to the recent past that the screens can save.
package recorder

import (
	"context"
	"iter"
	"time"

	"lagtop/internal/monitor"
	"lagtop/internal/recording"
	"lagtop/internal/recording/playback"
)

// Options say how long to record, and whom to tell.
type Options struct {
	// Span is how long after the first refresh the last begins. Zero records until the context ends.
	Span time.Duration
	// Started is called once the first refresh is in the file.
	Started func(*monitor.State)
	// Log takes a dated line for each finding, event, and loss or return of the connection.
	Log func(line string)
}

// Run records a monitor's refreshes. It fails if the first one does, and outlasts any later failure.
func Run(ctx context.Context, m *monitor.Monitor, file *recording.Writer, options Options) error {
	var start time.Time
	before := &monitor.State{}
	for state := range m.Watch(ctx) {
		if state.Snapshot == nil {
			return state.Err
		}
		refresh := RefreshOf(state)
		if err := file.Add(refresh); err != nil {
			return err
		}
		if start.IsZero() {
			start = refresh.Time
			options.Started(state)
			if options.Span > 0 {
				defer time.AfterFunc(time.Until(start.Add(options.Span)), m.Refresh).Stop()
			}
		}
		for _, line := range changes(before, state, start) {
			options.Log(refresh.Time.UTC().Format(time.RFC3339) + " " + line)
		}
		if options.Span > 0 && refresh.Time.Sub(start) >= options.Span {
			break
		}
		before = state
	}
	if start.IsZero() {
		return ctx.Err()
	}
	return nil
}

// Tee passes states on, and adds the refresh that led to each to recent.
func Tee(states iter.Seq[*monitor.State], recent *recording.Recent) iter.Seq[*monitor.State] {
	return func(yield func(*monitor.State) bool) {
		for state := range states {
			recent.Add(RefreshOf(state))
			if !yield(state) {
				return
			}
		}
	}
}

func changes(before, after *monitor.State, start time.Time) (lines []string) {
	switch {
	case after.Err != nil && before.Err == nil:
		lines = append(lines, "connection lost, retrying: "+after.Err.Error())
	case after.Err == nil && before.Err != nil:
		lines = append(lines, "the cluster answers again")
	}
	for _, mark := range playback.Marks(before, after, start) {
		lines = append(lines, mark.Group+": "+mark.Text)
	}
	return lines
}

// RefreshOf is the refresh that has just led to a state.
func RefreshOf(state *monitor.State) recording.Refresh {
	if state.Err != nil {
		return recording.Refresh{Time: time.Now(), Err: state.Err}
	}
	return recording.Refresh{Time: state.Snapshot.Time, Snapshot: state.Snapshot}
}
