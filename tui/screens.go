package tui

import (
	"slices"

	"lagtop/tui/part"
	"lagtop/tui/screen/events"
	"lagtop/tui/screen/group"
	"lagtop/tui/screen/groups"
	"lagtop/tui/screen/help"
	"lagtop/tui/screen/topics"
)

func (r *root) showGroups() {
	screen := groups.New(r)
	screen.Markable = r.options.Repair.Changes != nil || r.options.Mutes.Store != nil
	r.ShowScreen(screen)
}

func (r *root) showHelp() { r.ShowDialog(help.New(r, r.bindings())) }

func (r *root) showTopics() { r.showOnce(is[*topics.Screen], topics.New(r)) }

func (r *root) showEvents() {
	r.showOnce(is[*events.Screen], events.New(r, r.screen().Selection().Group))
}

func (r *root) ShowGroup(name string) {
	if len(r.screens) == 0 {
		return // the pane is alone
	}
	r.showOnce(func(screen part.Screen) bool {
		g, isGroup := screen.(*group.Screen)
		return isGroup && g.Name() == name
	}, group.New(r, name))
}

// showOnce goes back to a screen that is already on the stack, so that esc never passes one screen twice.
func (r *root) showOnce(wanted func(part.Screen) bool, fresh part.Screen) {
	if i := slices.IndexFunc(r.screens, wanted); i >= 0 {
		r.backTo(i + 1)
	} else {
		r.ShowScreen(fresh)
	}
}

func is[S part.Screen](screen part.Screen) bool {
	_, ok := screen.(S)
	return ok
}
