package tui

import (
	"time"

	"lagtop/internal/monitor"
	"lagtop/internal/recording/playback"
	"lagtop/model/format"
	"lagtop/theme"
	"lagtop/tui/action"
	"lagtop/tui/part"
	"lagtop/tui/screen/player"
	"lagtop/tui/widget/prompt"
)

// Past is what the key that saves the recent past needs.
type Past struct {
	// Name proposes a file name.
	Name func(now time.Time) string
	// Save writes a new file, and returns its full path and the time that it covers. It may wait.
	Save func(name string) (path string, span time.Duration, err error)
}

func (p *Past) bindings(at place) []action.Binding {
	if p.Save == nil || at.inPane {
		return nil
	}
	save := action.On(action.SavePast, func() { p.ask(at.Host, p.Name(at.Now())) })
	if at.State().Snapshot == nil {
		save = save.Unless("Nothing has been read yet").Quiet()
	}
	return []action.Binding{save}
}

func (p *Past) ask(host part.Host, name string) {
	prompt.Ask(host, prompt.Question{
		Title: "Save the recent past", Label: "File:", Initial: name,
		Hint: "lagtop play opens it in these screens. It holds no records and no secrets.",
		Submit: func(name string) error {
			host.Go(func() func() {
				path, span, err := p.Save(name)
				return func() {
					if err != nil {
						p.ask(host, name)
						host.Flash(theme.Critical, "Not saved: "+err.Error())
						return
					}
					host.Flash(theme.Good, "Saved the last "+format.Duration(span)+" to "+path)
				}
			})
			return nil
		},
	})
}

func (*Past) observe(part.Host, *monitor.State) {}
func (*Past) banner(part.Host, int) []string    { return nil }

// Playback, unless it is empty, is where states and the time come from.
type Playback struct {
	States *playback.States
	// From is the first refresh to show.
	From   int
	Paused bool

	player *player.Player
	// groups are those that the screen on top is about.
	groups func() []string
}

func (p *Playback) start(r *root) {
	if p.States == nil {
		return
	}
	zone := r.now().Location()
	p.player = player.Start(r, p.States, r.receive, p.From, p.Paused)
	p.groups = func() []string { return r.screen().Focus().Named }
	r.now = func() time.Time { return p.player.Now().In(zone) }
}

func (p *Playback) bindings(place) []action.Binding {
	if p.player == nil {
		return nil
	}
	bindings := p.player.Bindings(p.groups())
	for _, id := range []action.ID{action.Records, action.Join} {
		bindings = append(bindings, action.On(id, nil).Quiet().Unless("A recording holds no records"))
	}
	for _, id := range []action.ID{action.Refresh, action.Clusters, action.Reset, action.Skip, action.Undo, action.Delete, action.Mute} {
		bindings = append(bindings, action.On(id, nil).Quiet().Unless("This is a recording, with no cluster behind it"))
	}
	return bindings
}

func (*Playback) observe(part.Host, *monitor.State) {}

func (p *Playback) banner(_ part.Host, width int) []string {
	if p.player == nil {
		return nil
	}
	return p.player.Banner(width)
}
