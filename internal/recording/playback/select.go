package playback

import (
	"fmt"
	"slices"
	"time"

	"lagtop/internal/monitor"
	"lagtop/model"
	"lagtop/model/format"
	"lagtop/model/suggest"
)

// Select returns a recorded state with only the named groups, or all if none is named.
// A name that it lacks, and a connection that was lost at the time, are among its problems.
func Select(recorded *monitor.State, names []string) *monitor.State {
	state, snapshot := *recorded, *recorded.Snapshot
	state.Snapshot = &snapshot
	problem := func(message string) {
		snapshot.Problems = append(slices.Clip(snapshot.Problems), model.Problem{Message: message})
	}
	if state.Err != nil {
		problem(fmt.Sprintf("the connection was lost then, so this is as of %s: %v", format.Time(snapshot.Time.Truncate(time.Second), time.UTC), state.Err))
	}
	known := snapshot.GroupNames()
	for _, name := range names {
		if !slices.Contains(known, name) {
			problem(fmt.Sprintf("the recording has no group named %q at that time%s", name, suggest.Hint(name, known)))
		}
	}
	state.Groups = slices.DeleteFunc(slices.Clone(state.Groups), func(g monitor.Entry) bool {
		return g.Status == model.GroupNotFound || len(names) > 0 && !slices.Contains(names, g.Name)
	})
	return &state
}
