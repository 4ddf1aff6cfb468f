package printable

import (
	"encoding/json"
	"os/exec"
	"strings"
	"testing"
)

func TestEscapes(t *testing.T) {
	for _, c := range []struct{ got, want string }{
		{Text("orders 订单 🙂"), "orders 订单 🙂"},
		{Text("\x1b[2J\x1b]52;c;eA==\a"), `\x1b[2J\x1b]52;c;eA==\x07`},
		{Text("a\r\n\tb\x7f"), `a\r\n\tb\x7f`},
		{Text("\u009b \x9b \xff"), `\u009b \x9b \xff`},
		{Text("abc\u202edef\u2028"), `abc\u202edef\u2028`},
		{ASCII("订🙂 x\n"), `\u8ba2\U0001f642 x\n`},
		{Cell("=1+1"), "'=1+1"}, {Cell(" @sum"), "' @sum"}, {Cell("-x"), "'-x"}, {Cell("\t=1"), `\t=1`}, {Cell("a=b"), "a=b"}, {Cell(""), ""},
	} {
		if c.got != c.want {
			t.Errorf("got %q, want %q", c.got, c.want)
		}
	}
}

func TestJSONKeepsTheValue(t *testing.T) {
	const value = "a\u009b\x7f\u202e订"
	encoded, err := json.Marshal(value)
	if err != nil {
		t.Fatal(err)
	}
	safe := JSON(encoded)
	var decoded string
	if err := json.Unmarshal(safe, &decoded); err != nil || decoded != value || Text(string(safe)) != string(safe) {
		t.Errorf("%s decodes to %q, %v", safe, decoded, err)
	}
}

func TestArgumentReachesAShellUnchanged(t *testing.T) {
	for _, name := range []string{"billing", "", "a/b #1, [x]", "it's $HOME `id`", "*", "~", "订单", "a\\b\x1b'\n"} {
		quoted := Argument(name)
		out, err := exec.Command("bash", "-c", "printf '<%s>' "+quoted).Output()
		if err != nil || string(out) != "<"+name+">" || strings.ContainsAny(quoted, "\x1b\n") {
			t.Errorf("%q as %s arrived as %q, %v", name, quoted, out, err)
		}
	}
}
