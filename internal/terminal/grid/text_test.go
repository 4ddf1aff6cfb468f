package grid_test

import (
	"testing"

	"github.com/charmbracelet/x/ansi"

	"lagtop/internal/terminal/grid"
)

func TestWidthAgreesWithGraphemeClusters(t *testing.T) {
	t.Parallel()
	lines := []string{"", "a·b…", "\x1b[1;38;5;9m● ok\x1b[0m", "\x1b[2Kx", "\x1b[1", "◻\ufe0f", "e\u0301", "注文", "a\tb", "\xff"}
	for r := '─' - 64; r < '◻'+64; r++ {
		lines = append(lines, string([]rune{r, 'x', r, r}))
	}
	for _, line := range lines {
		if got, want := grid.Width(line), ansi.StringWidth(line); got != want {
			t.Errorf("%q takes %d cells, not %d", line, want, got)
		}
	}
}
