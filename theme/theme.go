// Package theme decides how things look: a [Role] says what a piece of text
// means, and [Glyphs] are the characters that the terminal can draw.
//
// Only the terminal's own sixteen colours are used, on its own background, so
// light and dark terminals both work and nothing has to be asked of them.
// Colour never says anything that a character or a word does not say too.
package theme

import (
	"cmp"
	"io"
	"strings"

	"github.com/charmbracelet/lipgloss"
	"github.com/muesli/termenv"

	"lagtop/internal/terminal/printable"
)

// Role is what a piece of text means.
type Role int

// The roles. Key, String, Number and Literal are for the parts of a document.
const (
	Plain Role = iota
	Muted
	Strong
	Accent
	Good
	Info
	Warning
	Critical
	Selected
	Key
	String
	Number
	Literal
	roleCount
)

// Colour is one of the terminal's own colours, by name.
type Colour string

// Terminal is what a terminal can show.
type Terminal struct {
	Colour, Unicode bool
}

// Detect reads the environment as the C library and no-color.org do.
func Detect(getenv func(string) string) Terminal {
	locale := strings.ToLower(cmp.Or(getenv("LC_ALL"), getenv("LC_CTYPE"), getenv("LANG")))
	return Terminal{
		Colour:  getenv("NO_COLOR") == "" && getenv("TERM") != "dumb",
		Unicode: strings.Contains(locale, "utf-8") || strings.Contains(locale, "utf8"),
	}
}

// Theme draws for one terminal.
type Theme struct {
	Glyphs
	terminal Terminal
	base     lipgloss.Style
	styles   [roleCount]lipgloss.Style
	// around is what each style puts before and after a line. A frame paints a thousand cells, and Render is slow.
	around [roleCount]struct{ before, after string }
}

// New returns the theme for a terminal.
func New(terminal Terminal) *Theme {
	renderer := lipgloss.NewRenderer(io.Discard)
	renderer.SetColorProfile(termenv.ANSI)
	t := &Theme{Glyphs: asciiGlyphs(), terminal: terminal, base: renderer.NewStyle()}
	if terminal.Unicode {
		t.Glyphs = unicodeGlyphs()
	}
	t.styles = [roleCount]lipgloss.Style{
		Plain:    t.base,
		Muted:    t.base.Faint(true),
		Strong:   t.base.Bold(true),
		Accent:   t.coloured("cyan").Bold(true),
		Good:     t.coloured("green"),
		Info:     t.coloured("cyan"),
		Warning:  t.coloured("yellow"),
		Critical: t.coloured("red").Bold(true),
		Selected: t.base.Reverse(true),
		Key:      t.coloured("cyan"),
		String:   t.coloured("green"),
		Number:   t.coloured("yellow"),
		Literal:  t.coloured("magenta"),
	}
	for role, style := range t.styles {
		t.around[role].before, t.around[role].after, _ = strings.Cut(style.Render("#"), "#")
	}
	return t
}

// coloured is plain for a name that is no colour.
func (t *Theme) coloured(name Colour) lipgloss.Style {
	code, known := map[Colour]lipgloss.Color{
		"black": "0", "red": "1", "green": "2", "yellow": "3", "blue": "4", "magenta": "5", "cyan": "6", "white": "7",
	}[name]
	if !known || !t.terminal.Colour {
		return t.base
	}
	return t.base.Foreground(code)
}

// Text makes any text one line that this terminal draws as it stands. All text
// from the cluster goes through it, or through [Theme.Say], once.
func (t *Theme) Text(raw string) string {
	if t.terminal.Unicode {
		return printable.Text(raw)
	}
	return printable.ASCII(raw)
}

// Paint styles one line that is already safe and has no style of its own.
func (t *Theme) Paint(role Role, safe string) string {
	if role == Plain || safe == "" {
		return safe
	}
	return t.around[role].before + safe + t.around[role].after
}

// Say is [Theme.Text] and then [Theme.Paint].
func (t *Theme) Say(role Role, raw string) string { return t.Paint(role, t.Text(raw)) }

// Style is the role's style, for widgets that take one.
func (t *Theme) Style(role Role) lipgloss.Style { return t.styles[role] }

// Badge draws safe text on a block of colour.
func (t *Theme) Badge(colour Colour, safe string) string {
	return t.coloured(colour).Reverse(true).Bold(true).Render(" " + safe + " ")
}

// Series paints the nth of several things that need telling apart.
func (t *Theme) Series(n int, safe string) string {
	colours := [...]Colour{"cyan", "magenta", "green", "yellow", "blue"}
	return t.coloured(colours[n%len(colours)]).Render(safe)
}

// Join puts a separator between the styled parts that are not empty.
func (t *Theme) Join(parts ...string) string {
	var kept []string
	for _, part := range parts {
		if part != "" {
			kept = append(kept, part)
		}
	}
	return strings.Join(kept, t.Paint(Muted, " "+t.Dot+" "))
}
