// Package frame draws what surrounds every screen: the header and the footer.
package frame

import (
	"slices"
	"strings"

	"lagtop/theme"
	"lagtop/tui/action"
	"lagtop/tui/layout"
)

// Footer lists the keys on offer, as many as fit. Help and quit always do.
func Footer(t *theme.Theme, bindings []action.Binding, width int) string {
	var hints, always, taken []string
	for _, b := range bindings {
		shadowed := slices.Contains(taken, b.Keys[0])
		taken = append(taken, b.Keys...)
		switch {
		case shadowed || b.Hidden:
		case b.ID == action.Help || b.ID == action.Quit:
			always = append(always, hint(t, b))
		default:
			hints = append(hints, hint(t, b))
		}
	}
	for {
		line := " " + strings.Join(slices.Concat(hints, always), "  ")
		if len(hints) == 0 || layout.Width(line) < width {
			return layout.Cut(t, line, width)
		}
		hints = hints[:len(hints)-1]
	}
}

func hint(t *theme.Theme, b action.Binding) string {
	key := b.KeyNames()[0]
	if b.Disabled != "" {
		return t.Say(theme.Muted, "("+key+" "+b.Label+")")
	}
	return t.Paint(theme.Accent, key) + " " + t.Text(b.Label)
}
