package model

import (
	"cmp"
	"strings"
	"testing"
)

func TestPairsMatchesTwoListsByName(t *testing.T) {
	for _, c := range []struct{ a, b, want string }{
		{"", "", ""},
		{"a b", "", "a- b-"},
		{"", "a b", "-a -b"},
		{"a c d", "b c e", "a- -b cc d- -e"},
	} {
		var got []string
		for a, b := range Pairs(WalkNames(strings.Fields(c.a)), WalkNames(strings.Fields(c.b))) {
			got = append(got, *cmp.Or(a, new("-"))+*cmp.Or(b, new("-")))
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%q with %q gave %q", c.a, c.b, got)
		}
	}
}
