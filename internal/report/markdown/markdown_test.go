package markdown_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"lagtop/internal/report/markdown"
)

func TestTextStaysText(t *testing.T) {
	for raw, want := range map[string]string{
		"api-7 (10.0.4.2) left; orders/0-2,5 moved; took <1s": "api-7 (10.0.4.2) left; orders/0-2,5 moved; took <1s",
		"order_events at 03:12:09":                            "order_events at 03:12:09",
		"__consumer_offsets.":                                 "`__consumer_offsets`.",
		"<img src=x> *bold* [a](b) ~x~ &amp; $x$":             "`<img` `src=x>` `*bold*` `[a](b)` `~x~` `&amp`; `$x$`",
		"https://e.x www.e.x a@e.x #12 :fire:":                "`https://e.x` `www.e.x` `a@e.x` `#12` `:fire:`",
		"a`b ``c":                                             "`` a`b `` ``` ``c ```",
		"two\n# lines\x1b[2J":                                 "`two\\n#` `lines\\x1b[2J`",
	} {
		if got := strings.Join(markdown.Text(raw), " "); got != want {
			t.Errorf("%q: got %q, want %q", raw, got, want)
		}
	}
}

func TestBlocks(t *testing.T) {
	var out strings.Builder
	doc := markdown.New(&out)
	doc.Heading(1, markdown.Text("Lag of"), markdown.Code(" a  b #"))
	full := strings.Repeat("x", 98)
	doc.List([]markdown.Words{markdown.Text(full + " - 1. === then"), markdown.Text("- 7")})
	doc.Table([]markdown.Column{{Title: "Name"}, {Title: "Lag", Right: true}}, [][]string{{"a|b", "7"}, {`a\|b`, "1,200"}, {"订单", "0"}})
	if err := doc.Flush(); err != nil {
		t.Fatal(err)
	}
	want := strings.Join([]string{
		"# Lag of `  a  b # `",
		"",
		"- " + full + " - 1. ===",
		"  then",
		"- `-` 7",
		"",
		"| Name      |   Lag |",
		"| --------- | ----: |",
		"| `a\\|b`    |     7 |",
		"| `a\\\\x7cb` | 1,200 |",
		"| 订单      |     0 |",
		"",
	}, "\n")
	if diff := cmp.Diff(want, out.String()); diff != "" {
		t.Error(diff)
	}
}
