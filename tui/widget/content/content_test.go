package content

import (
	"strings"
	"testing"
	"unicode"

	"github.com/charmbracelet/x/ansi"

	"lagtop/theme"
	"lagtop/tui/widget/layout"
)

func FuzzAnyBytesStayInTheirBox(f *testing.F) {
	for _, seed := range []string{`{"a":[1,{"订单":"🎉\"\\"}],"b":{}}`, "a\x1b[2J\r\n\tb\x9b\xff", `]]}"`} {
		f.Add([]byte(seed), uint8(9), uint8(4))
	}
	plain := theme.New(theme.Terminal{Unicode: true})
	f.Fuzz(func(t *testing.T, raw []byte, width, height uint8) {
		box := Box{Theme: plain, Width: minWidth + int(width), Height: int(height)}
		for _, draw := range []func([]byte) ([]string, bool){box.Text, box.Hex, box.JSON, box.PackedJSON} {
			lines, _ := draw(raw)
			for _, line := range lines {
				if len(lines) > box.Height || layout.Width(line) > box.Width || strings.ContainsFunc(ansi.Strip(line), unicode.IsControl) {
					t.Fatalf("%q does not fit %dx%d", lines, box.Width, box.Height)
				}
			}
		}
	})
}
