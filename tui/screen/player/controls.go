package player

import (
	"fmt"
	"strings"
	"time"

	"lagtop/internal/recording/playback"
	"lagtop/model/format"
	"lagtop/theme"
	"lagtop/tui/action"
	"lagtop/tui/widget/layout"
	"lagtop/tui/widget/prompt"
)

// Bindings are the player's keys, which its banner lists. Jumps keep to the groups, if any are given.
func (p *Player) Bindings(groups []string) []action.Binding {
	isEvent := func(m playback.Mark) bool { return !m.IsFinding() }
	isAny := func(playback.Mark) bool { return true }
	bindings := []action.Binding{
		action.On(action.Play, p.toggle),
		action.On(action.StepOn, func() { p.step(1) }),
		action.On(action.StepBack, func() { p.step(-1) }),
		action.On(action.MinuteOn, func() { p.skip(time.Minute) }),
		action.On(action.MinuteBack, func() { p.skip(-time.Minute) }),
		action.On(action.Faster, func() { p.changeSpeed(1) }),
		action.On(action.Slower, func() { p.changeSpeed(-1) }),
		action.On(action.GoToTime, p.askTime),
		action.On(action.NextEvent, func() { p.jump(search{name: "later event", wanted: isEvent}, groups) }),
		action.On(action.NextFinding, func() { p.jump(search{name: "later finding", wanted: playback.Mark.IsFinding}, groups) }),
		action.On(action.PreviousMark, func() { p.jump(search{name: "earlier event or finding", wanted: isAny, backward: true}, groups) }),
	}
	for i := range bindings {
		bindings[i] = bindings[i].Quiet()
	}
	return bindings
}

func (p *Player) askTime() {
	zone := p.host.Now().Location()
	prompt.Ask(p.host, prompt.Question{
		Title: p.states.Span(zone), Label: "Go to:",
		Hint: "A time like " + p.host.Now().Format(time.TimeOnly) + ", 5m from the start, -5m before the end, start or end.",
		Submit: func(text string) error {
			index, err := p.states.Find(text, zone)
			if err == nil {
				p.playing = false
				p.goTo(index)
			}
			return err
		},
	})
}

// Banner is the position, and below it the keys or what the last jump found.
func (p *Player) Banner(width int) []string {
	t := p.host.Theme()
	start := p.states.Time(0)
	into, length := p.Now().Sub(start), p.states.Time(p.states.Last()).Sub(start)
	left := " " + layout.Pad(p.mode(t), len("playing 100x")) + " " + format.Time(p.host.Now().Truncate(time.Second), p.host.Now().Location()) + "  "
	right := "  " + layout.PadLeft(clock(into), len(clock(length))) + " of " + clock(length) + " "
	cells := max(0, width-layout.Width(left+right))
	played := cells
	if length > 0 {
		played = max(0, min(cells, int(float64(cells)*float64(into)/float64(length))))
	}
	band := t.Band
	if band == t.Rule {
		band = "="
	}
	bar := t.Paint(theme.Accent, layout.Repeat(band, played)) + t.Paint(theme.Muted, layout.Repeat(t.Rule, cells-played))
	return []string{layout.Cut(t, left+bar+right, width), layout.Cut(t, " "+p.statusLine(t, width-2), width)}
}

func (p *Player) mode(t *theme.Theme) string {
	switch speed := speeds[p.speed]; {
	case p.playing:
		return t.Paint(theme.Good, fmt.Sprintf("playing %dx", speed))
	case p.at == p.states.Last():
		return t.Paint(theme.Strong, "the end")
	default:
		return t.Paint(theme.Warning, fmt.Sprintf("paused %dx", speed))
	}
}

func (p *Player) statusLine(t *theme.Theme, width int) string {
	switch {
	case p.slow:
		return t.Say(theme.Muted, fmt.Sprintf("Working through the recording: at %d%%. p stops.", p.states.Progress()))
	case p.note.text != "":
		return t.Say(p.note.role, p.note.text)
	}
	play := "play"
	if p.playing {
		play = "pause"
	}
	var hints []string
	for _, hint := range []struct {
		label string
		ids   []action.ID
	}{
		{play, []action.ID{action.Play}},
		{"step", []action.ID{action.StepBack, action.StepOn}},
		{"speed", []action.ID{action.Slower, action.Faster}},
		{"go to", []action.ID{action.GoToTime}},
		{"next event", []action.ID{action.NextEvent}},
		{"next finding", []action.ID{action.NextFinding}},
		{"previous", []action.ID{action.PreviousMark}},
		{"a minute", []action.ID{action.MinuteBack, action.MinuteOn}},
	} {
		var keys string
		for _, id := range hint.ids {
			keys += t.Paint(theme.Accent, action.On(id, nil).KeyNames()[0]) + " "
		}
		if layout.Width(strings.Join(append(hints, keys+hint.label), "  ")) <= width {
			hints = append(hints, keys+hint.label)
		}
	}
	return strings.Join(hints, "  ")
}

// clock gives "4:05" or "1:04:05".
func clock(d time.Duration) string {
	seconds := int(max(0, d) / time.Second)
	if seconds < 3600 {
		return fmt.Sprintf("%d:%02d", seconds/60, seconds%60)
	}
	return fmt.Sprintf("%d:%02d:%02d", seconds/3600, seconds/60%60, seconds%60)
}
