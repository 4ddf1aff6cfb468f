// Package frame draws what surrounds every screen: the header and the footer.
package frame

import (
	"slices"
	"strings"

	"lagtop/theme"
	"lagtop/tui/action"
	"lagtop/tui/widget/layout"
)

// Footer lists the keys on offer, as many as fit. The way back, help and quit end the line, and are the last to go.
func Footer(t *theme.Theme, bindings []action.Binding, width int) string {
	var shown []action.Binding
	var taken []string
	for _, b := range bindings {
		if !b.Hidden && !slices.Contains(taken, b.Keys[0]) {
			shown = append(shown, b)
		}
		taken = append(taken, b.Keys...)
	}
	slices.SortStableFunc(shown, func(a, b action.Binding) int { return min(dropOrder(b), 0) - min(dropOrder(a), 0) })
	hints := make([]string, len(shown))
	for i, b := range shown {
		hints[i] = hint(t, b)
	}
	for {
		line := " " + strings.Join(hints, "  ")
		if len(hints) < 2 || layout.Width(line) < width {
			return layout.Cut(t, line, width)
		}
		drop := 0
		for i := range shown {
			if dropOrder(shown[i]) >= dropOrder(shown[drop]) {
				drop = i
			}
		}
		shown, hints = slices.Delete(shown, drop, drop+1), slices.Delete(hints, drop, drop+1)
	}
}

func dropOrder(b action.Binding) int {
	switch {
	case b.ID == action.Help || b.ID == action.Quit:
		return -2
	case b.Keys[0] == "esc":
		return -1
	case b.Disabled != "":
		return 2 * action.DropOrder(b.ID)
	}
	return action.DropOrder(b.ID)
}

func hint(t *theme.Theme, b action.Binding) string {
	key := b.KeyNames()[0]
	if b.Disabled != "" {
		return t.Say(theme.Muted, "("+key+" "+b.Label+")")
	}
	return t.Paint(theme.Accent, key) + " " + t.Text(b.Label)
}
