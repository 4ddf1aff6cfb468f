package theme_test

import (
	"testing"

	"lagtop/theme"
)

func TestDetect(t *testing.T) {
	type env = map[string]string
	for _, c := range []struct {
		env  env
		want theme.Terminal
	}{
		{env{"LANG": "en_GB.UTF-8"}, theme.Terminal{Colour: true, Unicode: true}},
		{env{"LC_CTYPE": "C.utf8", "NO_COLOR": "1"}, theme.Terminal{Unicode: true}},
		{env{"LANG": "en_GB.UTF-8", "LC_ALL": "C"}, theme.Terminal{Colour: true}},
		{env{"LANG": "de_DE.ISO-8859-1", "TERM": "dumb"}, theme.Terminal{}},
		{env{}, theme.Terminal{Colour: true}},
	} {
		if got := theme.Detect(func(name string) string { return c.env[name] }); got != c.want {
			t.Errorf("%v: got %+v, want %+v", c.env, got, c.want)
		}
	}
}

func TestSay(t *testing.T) {
	for terminal, want := range map[theme.Terminal]string{
		{Colour: true, Unicode: true}: "\x1b[33m订\\x1b[2J\x1b[0m",
		{Unicode: true}:               `订\x1b[2J`,
		{}:                            `\u8ba2\x1b[2J`,
	} {
		if got := theme.New(terminal).Say(theme.Warning, "订\x1b[2J"); got != want {
			t.Errorf("%+v: got %q, want %q", terminal, got, want)
		}
	}
}
