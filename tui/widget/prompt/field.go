package prompt

import (
	"github.com/charmbracelet/bubbles/cursor"
	"github.com/charmbracelet/bubbles/textinput"
	"github.com/charmbracelet/x/ansi"

	"lagtop/theme"
	"lagtop/tui/part"
	"lagtop/tui/widget/layout"
)

// maxInputLength is above any name, path or time that a user would type.
const maxInputLength = 4096

// Field is a line of text being edited with readline's keys.
type Field struct {
	theme *theme.Theme
	input textinput.Model
}

// NewField returns a field with the cursor after its text.
func NewField(t *theme.Theme, text string) *Field {
	input := textinput.New()
	input.CharLimit = maxInputLength
	input.Cursor.SetMode(cursor.CursorStatic)
	input.Focus()
	input.SetValue(text)
	return &Field{theme: t, input: input}
}

// Value is the text as typed.
func (f *Field) Value() string { return f.input.Value() }

// Press edits the text.
func (f *Field) Press(key part.Key) {
	// Letters that arrive together may spell a key, such as "end". As a paste they stay text.
	key.Paste = key.Paste || len(key.Runes) > 1
	f.input, _ = f.input.Update(key)
}

// View draws the text, scrolled so that the cursor shows. The theme draws it,
// because textinput would pass characters that the terminal may not have.
func (f *Field) View(width int) string {
	text, at := []rune(f.Value()+" "), f.input.Position()
	before, under := f.theme.Text(string(text[:at])), f.theme.Text(string(text[at]))
	if over := layout.Width(before+under) - width; over > 0 {
		before = ansi.TruncateLeft(before, over+2, f.theme.Ellipsis)
	}
	return ansi.Truncate(before+f.theme.Paint(theme.Selected, under)+f.theme.Text(string(text[at+1:])), max(width, 0), "")
}
