package mute

import (
	"slices"
	"time"

	"lagtop/internal/monitor"
	"lagtop/model/diagnose"
	"lagtop/model/format"
)

// choice is a row of the dialog: to lift the mutes, or what to mute.
type choice struct {
	lift bool
	// kind is empty for the whole group.
	kind diagnose.Kind
}

// choicesFor has the likeliest first.
func choicesFor(groups []*monitor.Group) []choice {
	var choices []choice
	if slices.ContainsFunc(groups, func(g *monitor.Group) bool { return len(g.Mutes) > 0 }) {
		choices = append(choices, choice{lift: true})
	}
	choices = append(choices, choice{})
	for _, g := range groups {
		for i := range g.Findings {
			if f := &g.Findings[i]; f.CanBeMuted() && !slices.Contains(choices, choice{kind: f.Kind}) {
				choices = append(choices, choice{kind: f.Kind})
			}
		}
	}
	return choices
}

func (c choice) label(groups int) string {
	switch {
	case c.lift:
		return "lift " + format.Agree(groups, "its", "their") + " mutes"
	case c.kind != "":
		return `mute only "` + c.kind.Label() + `"`
	}
	return "mute the whole " + format.Agree(groups, "group", "groups")
}

// length is how long a mute lasts. Its span is untilChanged, askUser or a time.
type length struct {
	label string
	span  time.Duration
}

const untilChanged, askUser time.Duration = 0, -1

// lengthsFor offers to wait for a change only if there is a finding that could change.
func lengthsFor(choices []choice) []length {
	lengths := []length{
		{"until it changes", untilChanged}, {"1h", time.Hour}, {"4h", 4 * time.Hour}, {"12h", 12 * time.Hour}, {"3d", 72 * time.Hour}, {"other", askUser},
	}
	if !slices.ContainsFunc(choices, func(c choice) bool { return c.kind != "" }) {
		return lengths[1:]
	}
	return lengths
}

// mutes makes the choice's mutes for one group. Until it changes, that is one for each finding that it has.
func (c choice) mutes(g *monitor.Group, span time.Duration, now time.Time) (mutes []diagnose.Mute) {
	if span != untilChanged {
		return []diagnose.Mute{{Group: g.Name, Kind: c.kind, Since: now, Until: now.Add(span)}}
	}
	for i := range g.Findings {
		if f := &g.Findings[i]; f.CanBeMuted() && (c.kind == "" || c.kind == f.Kind) {
			mutes = append(mutes, diagnose.MuteUntilChanged(g.Group, f, now))
		}
	}
	return mutes
}
