package theme

// Glyphs are the characters that screens draw with. Each is one cell wide, unless noted.
type Glyphs struct {
	// Cursor marks the selected row.
	Cursor string
	// OK, Warn, Fail and Pending go before a status.
	OK, Warn, Fail, Pending string
	// Done marks a record that is committed.
	Done string
	// Ellipsis stands for text that was cut, and Dot separates phrases.
	Ellipsis, Dot string
	// Crumb separates the steps of a path.
	Crumb string
	// Arrow and AtLeast may be two cells wide.
	Arrow, AtLeast string
	Up, Down       string
	// Rule and Bar are the horizontal and vertical lines; the others join them in a chart's axes.
	Rule, Bar, Tick, Corner string
	// Band is a heavier horizontal line, and Dashed a broken one.
	Band, Dashed string
	// Levels are the heights of a sparkline, lowest first. The highest stays clear of the row above.
	Levels [6]string
}

func unicodeGlyphs() Glyphs {
	return Glyphs{
		Cursor: ">", OK: "●", Warn: "▲", Fail: "✖", Pending: "○", Done: "✓",
		Ellipsis: "…", Dot: "·", Crumb: "›", Arrow: "→", AtLeast: "≥", Up: "↑", Down: "↓",
		Rule: "─", Bar: "│", Tick: "┤", Corner: "└", Band: "━", Dashed: "┄",
		Levels: [6]string{"▁", "▂", "▃", "▄", "▅", "▆"},
	}
}

func asciiGlyphs() Glyphs {
	return Glyphs{
		Cursor: ">", OK: "*", Warn: "!", Fail: "X", Pending: "o", Done: "+",
		Ellipsis: "~", Dot: "|", Crumb: ">", Arrow: "->", AtLeast: ">=", Up: "^", Down: "v",
		Rule: "-", Bar: "|", Tick: "+", Corner: "+", Band: "-", Dashed: ".",
		Levels: [6]string{"_", ".", "-", "-", "'", "^"},
	}
}

// Dots is one cell of a plot: two columns of four dots, each counted from the top.
type Dots [2][4]bool

// Plot draws a cell as a braille pattern, or else as the ASCII character that is most like it.
func (t *Theme) Plot(dots Dots) string {
	bits := [2][4]rune{{0x01, 0x02, 0x04, 0x40}, {0x08, 0x10, 0x20, 0x80}}
	pattern, highest, lowest := rune(0), 3, 0
	for x := range dots {
		for y, set := range dots[x] {
			if set {
				pattern, highest, lowest = pattern|bits[x][y], min(highest, y), max(lowest, y)
			}
		}
	}
	switch {
	case pattern == 0:
		return " "
	case t.terminal.Unicode:
		return string(0x2800 + pattern)
	case lowest-highest == 3:
		return "|"
	}
	return [...]string{"'", "-", ".", "_"}[(highest+lowest)/2]
}
