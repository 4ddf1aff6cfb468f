// Package mute is the dialog that mutes groups or their findings, and lifts such mutes.
package mute

import (
	"errors"
	"slices"
	"strings"
	"time"

	"lagtop/internal/monitor"
	"lagtop/model/diagnose"
	"lagtop/model/format"
	"lagtop/theme"
	"lagtop/tui/action"
	"lagtop/tui/part"
	"lagtop/tui/widget/layout"
	"lagtop/tui/widget/prompt"
)

// maxSpan keeps a slip of the finger from muting a group for good. That is for the config to do.
const maxSpan = 90 * 24 * time.Hour

// Store keeps the mutes. Its methods may wait.
type Store interface {
	Add(clusterID string, mutes []diagnose.Mute) error
	Lift(clusterID string, groups []string) error
}

// Ask opens the dialog for the named groups, as they are on screen now.
func Ask(host part.Host, store Store, names ...string) {
	d := &dialog{host: host, store: store}
	for _, name := range names {
		if g := host.State().Group(name); g != nil {
			d.groups, d.names = append(d.groups, g), append(d.names, name)
		}
	}
	if len(d.groups) == 0 {
		return
	}
	d.clusterID, d.choices = host.State().Snapshot.ClusterID, choicesFor(d.groups)
	d.lengths = lengthsFor(d.choices)
	host.ShowDialog(d)
}

type dialog struct {
	host      part.Host
	store     Store
	clusterID string
	groups    []*monitor.Group
	names     []string

	choices []choice
	lengths []length
	// choice and length are the indexes of those selected.
	choice, length int
	done           bool
}

func (d *dialog) Title() string       { return "Mute " + d.subject(len(d.groups), d.names[0]) }
func (d *dialog) Press(part.Key) bool { return false }
func (d *dialog) Done() bool          { return d.done }

func (*dialog) subject(groups int, first string) string {
	if groups == 1 {
		return first
	}
	return format.Count(groups, "group")
}

func (d *dialog) Bindings() []action.Binding {
	step := func(index *int, by, count int) func() { return func() { *index = max(0, min(*index+by, count-1)) } }
	cancel := func() { d.done = true }
	bindings := []action.Binding{
		action.On(action.Up, step(&d.choice, -1, len(d.choices))).Quiet(), action.On(action.Down, step(&d.choice, 1, len(d.choices))).Quiet(),
		action.Local("esc", "cancel", cancel), action.On(action.Mute, cancel).Quiet(),
	}
	if d.choices[d.choice].lift {
		return append(bindings, action.Local("enter", "lift", d.lift))
	}
	shorter, longer := step(&d.length, -1, len(d.lengths)), step(&d.length, 1, len(d.lengths))
	return append(bindings, action.Local("enter", "mute", d.accept),
		action.Local("left", "shorter", shorter), action.Local("h", "shorter", shorter).Quiet(),
		action.Local("right", "longer", longer), action.Local("l", "longer", longer).Quiet())
}

func (d *dialog) accept() {
	d.done = true
	if chosen := d.lengths[d.length]; chosen.span != askUser {
		d.mute(chosen)
		return
	}
	prompt.Ask(d.host, prompt.Question{Title: d.Title(), Label: "For:", Hint: "Such as 20m, 8h or 14d.", Submit: func(text string) error {
		text = strings.TrimSpace(text)
		span, err := format.ParseDuration(text)
		switch {
		case err != nil || span <= 0:
			return errors.New("that is not a length of time, such as 20m, 8h or 14d")
		case span > maxSpan:
			return errors.New("the longest is " + format.Duration(maxSpan) + "; the config can mute a group for good")
		}
		d.mute(length{text, span})
		return nil
	}})
}

func (d *dialog) mute(chosen length) {
	var mutes []diagnose.Mute
	groups := 0
	for _, g := range d.groups {
		own := d.choices[d.choice].mutes(g, chosen.span, d.host.Now())
		mutes, groups = append(mutes, own...), groups+min(len(own), 1)
	}
	what, howLong := d.subject(groups, mutes[0].Group), chosen.label
	if kind := d.choices[d.choice].kind; kind != "" {
		what = `"` + kind.Label() + `" of ` + what
	}
	if chosen.span != untilChanged {
		howLong = "for " + howLong
	}
	d.save("Muted "+what+" "+howLong+". m lifts it, and /muted lists what is muted.", "Not muted: ", func() error { return d.store.Add(d.clusterID, mutes) })
}

func (d *dialog) lift() {
	d.done = true
	d.save("Lifted the mutes of "+d.subject(len(d.groups), d.names[0])+".", "Not lifted: ", func() error { return d.store.Lift(d.clusterID, d.names) })
}

func (d *dialog) save(success, failure string, write func() error) {
	d.host.Go(func() func() {
		err := write()
		return func() {
			if err != nil {
				d.host.Flash(theme.Critical, failure+err.Error())
				return
			}
			d.host.Refresh()
			d.host.Flash(theme.Good, success)
		}
	})
}

func (d *dialog) View(width, height int) []string {
	t := d.host.Theme()
	var rows []string
	for i, c := range d.choices {
		row := "  " + c.label(len(d.groups))
		if i == d.choice {
			row = t.Paint(theme.Accent, t.Cursor) + " " + t.Paint(theme.Selected, c.label(len(d.groups)))
		}
		rows = append(rows, row)
	}
	// The same height for every choice, so that the rows hold still.
	const detailHeight = 4
	detail := layout.Fit(t, d.detail(width-2), width-2, detailHeight)
	shown := max(1, min(len(rows), height-detailHeight-1))
	top := max(0, d.choice-shown+1)
	return layout.Indent(1, slices.Concat(rows[top:top+shown], []string{""}, detail))
}

// detail is the lengths to choose from, and what the choice would do.
func (d *dialog) detail(width int) []string {
	t := d.host.Theme()
	if d.choices[d.choice].lift {
		return layout.Prose(t, theme.Muted, d.mutesInForce(), width)
	}
	var labels []string
	for i, l := range d.lengths {
		label := " " + l.label + " "
		if i == d.length {
			label = t.Paint(theme.Accent, "["+l.label+"]")
		}
		labels = append(labels, label)
	}
	ends := ""
	if d.lengths[d.length].span == untilChanged {
		ends = "It ends when a finding clears, gets worse or its commit moves, or in " + format.Duration(diagnose.MaxMuteUntilChanged) + ". "
	}
	return append([]string{strings.Join(labels, " ")},
		layout.Prose(t, theme.Muted, ends+"check and the other commands heed it too. A limit that you set still alarms.", width)...)
}

func (d *dialog) mutesInForce() string {
	var sentences []string
	for _, g := range d.groups {
		for _, m := range g.Mutes {
			sentences = append(sentences, m.Sentence(d.host.Now()))
		}
	}
	if len(d.groups) > 1 {
		return "That is " + format.Count(len(sentences), "mute") + "."
	}
	return strings.Join(sentences, " ")
}
