package theme

// Glyphs are the characters that screens draw with. Each is one cell wide, unless noted.
type Glyphs struct {
	// Cursor marks the selected row.
	Cursor string
	// OK, Warn, Fail and Pending go before a status.
	OK, Warn, Fail, Pending string
	// Ellipsis stands for text that was cut, and Dot separates phrases.
	Ellipsis, Dot string
	// Crumb separates the steps of a path.
	Crumb string
	// Arrow and AtLeast may be two cells wide.
	Arrow, AtLeast string
	Up, Down       string
	// Rule and Bar are the horizontal and vertical lines; the others join them in a chart's axes.
	Rule, Bar, Tick, Corner string
	// Levels are the eight heights of a sparkline, lowest first.
	Levels [8]string
}

func unicodeGlyphs() Glyphs {
	return Glyphs{
		Cursor: ">", OK: "●", Warn: "▲", Fail: "✖", Pending: "○",
		Ellipsis: "…", Dot: "·", Crumb: "›", Arrow: "→", AtLeast: "≥", Up: "↑", Down: "↓",
		Rule: "─", Bar: "│", Tick: "┤", Corner: "└",
		Levels: [8]string{"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"},
	}
}

func asciiGlyphs() Glyphs {
	return Glyphs{
		Cursor: ">", OK: "*", Warn: "!", Fail: "X", Pending: "o",
		Ellipsis: "~", Dot: "|", Crumb: ">", Arrow: "->", AtLeast: ">=", Up: "^", Down: "v",
		Rule: "-", Bar: "|", Tick: "+", Corner: "+",
		Levels: [8]string{"_", ".", ".", ":", ":", "=", "=", "#"},
	}
}
