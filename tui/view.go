package tui

import (
	"fmt"
	"slices"
	"strings"

	"lagtop/theme"
	"lagtop/tui/part"
	"lagtop/tui/widget/frame"
	"lagtop/tui/widget/layout"
)

const (
	minWidth, minHeight = 40, 10
	// minBesideWidth is the narrowest window in which the pane goes beside the screen.
	minBesideWidth = 190
	// minScreenHeight is the least height at which a screen above the pane is of use.
	minScreenHeight = 7
)

type size struct{ width, height int }

// regions is how the window is shared out. The pane has a rule above it, on top of its size.
type regions struct {
	top, bottom  []string
	screen, pane size
	beside       bool
}

func (r *root) regions() regions {
	g := regions{top: r.header()}
	for _, feature := range r.features {
		g.bottom = append(g.bottom, feature.banner(r, r.width)...)
	}
	body := size{r.width, max(0, r.height-len(g.top)-len(g.bottom)-1)}
	fitsBoth := body.height >= 3*minScreenHeight-2
	paneFills := r.zoomed || r.inPane && !fitsBoth
	switch {
	case r.pane == nil:
		g.screen = body
	case r.screen() == nil || paneFills:
		g.pane = size{body.width, max(0, body.height-1)}
	case r.width >= minBesideWidth:
		g.beside = true
		g.screen = size{body.width * 9 / 20, body.height}
		g.pane = size{body.width - g.screen.width - 1, max(0, body.height-1)}
	default:
		g.screen = size{body.width, min(body.height, max(minScreenHeight, body.height/3))}
		g.pane = size{body.width, max(0, body.height-g.screen.height-1)}
	}
	return g
}

func (r *root) tooSmall() bool { return r.width < minWidth || r.height < minHeight }

func (r *root) render() string {
	r.viewport.Group = ""
	if r.tooSmall() {
		r.frames.track(nil, 0)
		message := fmt.Sprintf("The window is too small: lagtop needs %dx%d. q quits.", minWidth, minHeight)
		return strings.Join(layout.Fit(r.theme, layout.Wrap(message, r.width), r.width, r.height), "\n")
	}
	g := r.regions()
	lines := layout.Fit(r.theme, slices.Concat(g.top, r.body(g), g.bottom), r.width, r.height-1)
	// Dialogs and notices cover the bottom of the body, so that nothing moves when they come and go.
	overlay := r.overlay(len(lines) - 1)
	r.frames.track(r.pane, g.pane.height+len(g.bottom)-len(overlay))
	copy(lines[len(lines)-len(overlay):], overlay)
	return strings.Join(append(lines, frame.Footer(r.theme, r.bindings(), r.width)), "\n")
}

func (r *root) body(g regions) []string {
	var screen, pane []string
	switch {
	case g.screen.height == 0 || r.screen() == nil:
	case r.shown.Snapshot == nil:
		screen = layout.Fit(r.theme, frame.Waiting(r.theme, r.options.Cluster, r.shown.Err, g.screen.width), g.screen.width, g.screen.height)
	default:
		screen = r.draw(r.screen(), g.screen)
	}
	if r.pane != nil {
		title := r.pane.Title()
		if r.inPane && g.screen.height > 0 {
			title = r.theme.Paint(theme.Accent, r.theme.Cursor) + " " + title
		}
		pane = append([]string{layout.Rule(r.theme, title, "", g.pane.width)}, r.draw(r.pane, g.pane)...)
	}
	if g.beside {
		return layout.Beside(r.theme, screen, g.screen.width, r.theme.Paint(theme.Muted, r.theme.Bar), pane)
	}
	return append(screen, pane...)
}

func (r *root) draw(p part.Part, in size) []string {
	return layout.Fit(r.theme, p.View(in.width, in.height), in.width, in.height)
}

// overlay is the top dialog and the notice, in at most height lines.
func (r *root) overlay(height int) []string {
	var lines, notice []string
	if r.notice != nil {
		notice = layout.Indent(1, layout.Paragraph(r.theme, r.notice.role, r.notice.text, r.width-2))
		notice = notice[:min(len(notice), height/3)]
	}
	if dialog := r.dialog(); dialog != nil {
		if title := dialog.Title(); title != "" {
			lines = append(lines, layout.Rule(r.theme, r.theme.Say(theme.Accent, title), "", r.width))
		}
		lines = append(lines, dialog.View(r.width, height-len(lines)-len(notice))...)
	}
	lines = append(lines, notice...)
	return layout.Fit(r.theme, lines, r.width, min(len(lines), height))
}

func (r *root) header() []string {
	status := frame.Status{
		Cluster: r.options.Cluster, ClusterNames: r.clusterNames, State: r.shown, Counts: r.counts,
		Now: r.now(), Paused: r.paused, Partial: r.screen() == nil,
	}
	return frame.Header(r.theme, status, r.width)
}
