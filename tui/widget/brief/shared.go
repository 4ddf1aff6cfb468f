package brief

import (
	"lagtop/internal/monitor"
	"lagtop/theme"
	"lagtop/tui/widget/layout"
)

// SharedCauses say, in at most that many lines, what many groups in trouble have in common.
func SharedCauses(t *theme.Theme, state *monitor.State, width, height int) (lines []string) {
	for i := range state.Shared {
		lines = append(lines, layout.Indent(1, Remark(t, theme.Warning, state.Shared[i].Sentence(), width-2))...)
	}
	return lines[:min(len(lines), max(0, height))]
}
