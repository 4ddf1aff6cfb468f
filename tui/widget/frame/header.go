package frame

import (
	"slices"
	"time"

	"lagtop/internal/monitor"
	"lagtop/model"
	"lagtop/model/diagnose"
	"lagtop/model/format"
	"lagtop/theme"
	"lagtop/tui/widget/layout"
	"lagtop/tui/widget/names"
)

// Cluster is how the header describes the cluster.
type Cluster struct {
	Name string
	// Colour, if set, makes the name stand out.
	Colour   theme.Colour
	ReadOnly bool
	Interval time.Duration
	// Recorded means that a recording is shown, not the cluster as it is now.
	Recorded bool
	// Advice says what to do if the cluster never answers.
	Advice string
}

// Status is what the header tells.
type Status struct {
	Cluster
	// ClusterNames shortens its name.
	ClusterNames *names.Set
	State        *monitor.State
	Counts       Counts
	Now          time.Time
	Paused       bool
	// Partial means that only some groups are read, so counting them would mislead.
	Partial bool
}

// Counts are a state's groups by health. Counting them is too slow to do for every frame.
type Counts struct{ groups, idle, muted, critical, warning int }

// Count counts a state's groups.
func Count(state *monitor.State) Counts {
	if state.Snapshot == nil {
		return Counts{}
	}
	counts := Counts{critical: state.Count(diagnose.HealthCritical), warning: state.Count(diagnose.HealthWarning)}
	for i := range state.Groups {
		g := &state.Groups[i]
		if g.Status != model.GroupNotFound {
			counts.groups++
		}
		if g.Idle() {
			counts.idle++
		}
		if g.HasMute() {
			counts.muted++
		}
	}
	return counts
}

// Header is one line about the cluster, and below it whatever is wrong with the connection.
func Header(t *theme.Theme, s Status, width int) []string {
	name := s.ClusterNames.Fit(s.Name, max(width/3, 8))
	if s.Colour != "" {
		name = t.Badge(s.Colour, name)
	}
	right := s.modes(t) + " "
	// The counts that matter least go first when the line is short.
	var line string
	for least := countOfBrokers; ; least++ {
		counts := s.counts(t, least)
		line = " " + t.Paint(theme.Accent, "lagtop") + "  " + t.Join(append([]string{name}, counts...)...)
		if len(counts) == 0 || layout.Width(line)+layout.Width(right)+2 < width {
			break
		}
	}
	return append([]string{layout.Spread(t, line, right, width)}, layout.Indent(1, s.problems(t, width-2))...)
}

// importance orders the header's counts, the least first.
type importance int

const (
	countOfBrokers importance = iota
	countOfIdle
	countOfGroups
	countOfMuted
	countOfWarning
	countOfCritical
)

// counts are styled phrases for those that are at least that important.
func (s Status) counts(t *theme.Theme, least importance) (phrases []string) {
	snapshot := s.State.Snapshot
	if snapshot == nil {
		return nil
	}
	add := func(of importance, phrase string) {
		if of >= least {
			phrases = append(phrases, phrase)
		}
	}
	addIfAny := func(of importance, n int, role theme.Role, word string) {
		if n > 0 {
			add(of, t.Paint(role, format.Number(n)+" "+word))
		}
	}
	add(countOfBrokers, format.Count(len(snapshot.Brokers), "broker"))
	if s.Partial {
		return phrases
	}
	add(countOfGroups, format.Count(s.Counts.groups, "group"))
	addIfAny(countOfIdle, s.Counts.idle, theme.Muted, "idle")
	addIfAny(countOfMuted, s.Counts.muted, theme.Info, "muted")
	addIfAny(countOfCritical, s.Counts.critical, theme.Critical, "critical")
	addIfAny(countOfWarning, s.Counts.warning, theme.Warning, "warning")
	return phrases
}

func (s Status) modes(t *theme.Theme) string {
	var readOnly string
	if s.ReadOnly {
		readOnly = "read-only"
	}
	refresh := t.Say(theme.Muted, "every "+format.Exact(s.Interval))
	switch snapshot := s.State.Snapshot; {
	case s.Recorded:
		refresh = t.Badge("cyan", "playback")
	case s.Paused && snapshot != nil:
		refresh = t.Badge("yellow", "paused at "+snapshot.Time.In(s.Now.Location()).Format(time.TimeOnly))
	case s.Paused:
		refresh = t.Badge("yellow", "paused")
	case snapshot != nil && s.Now.Sub(snapshot.Time) > 2*s.Interval+time.Second:
		refresh = t.Paint(theme.Warning, format.Duration(s.Now.Sub(snapshot.Time))+" old")
	}
	return t.Join(readOnly, refresh)
}

func (s Status) problems(t *theme.Theme, width int) []string {
	const maxLines = 2
	snapshot := s.State.Snapshot
	remark := func(role theme.Role, mark, text string) []string {
		return layout.Hang(t.Paint(role, mark)+" ", layout.Clip(t, layout.Prose(t, theme.Plain, text, width-2), width-2, maxLines))
	}
	switch {
	case s.State.Err != nil && snapshot != nil:
		lost := "Connection lost, retrying; this is as of " + format.Duration(s.Now.Sub(snapshot.Time)) + " ago. lagtop doctor finds why."
		return slices.Concat(remark(theme.Critical, t.Fail, lost), remark(theme.Plain, " ", s.State.Err.Error()))
	case snapshot == nil || len(snapshot.Problems) == 0:
		return nil
	case len(snapshot.Problems) > 1:
		return remark(theme.Warning, t.Warn, format.Count(len(snapshot.Problems), "problem")+" (? lists them): "+snapshot.Problems[0].Message)
	}
	return remark(theme.Warning, t.Warn, snapshot.Problems[0].Message)
}

// Waiting stands in for the screen until the cluster first answers.
func Waiting(t *theme.Theme, cluster Cluster, err error, width int) []string {
	if err == nil {
		return layout.Message(t, theme.Muted, "Connecting to "+t.Text(cluster.Name)+"...", "", width)
	}
	return slices.Concat(layout.Message(t, theme.Critical, err.Error(), cluster.Advice, width),
		layout.Message(t, theme.Muted, "lagtop keeps trying.", "", width))
}
