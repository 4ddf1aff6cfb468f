package properties

import (
	"maps"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestJAASLine(t *testing.T) {
	for line, want := range map[string]map[string]string{
		`a.B required;`: {},
		`a.B Required username="ops" password="a;b=c$d'e";`: {"username": "ops", "password": "a;b=c$d'e"},
		`a.B required password = 'a"b\'c\\d' ;`:             {"password": `a"b'c\d`},
		`a.B required password="\101\t\q" empty="";`:        {"password": "A\tq", "empty": ""},
		`a.B required url="http://a/*b*/" /* c */ on=true;`: {"url": "http://a/*b*/", "on": "true"},
		`a.B required password=";";`:                        {"password": ";"},
	} {
		if got, err := JAASLine(line); err != nil || got.Class != "a.B" || !maps.Equal(got.Options, want) {
			t.Errorf("%s: got %v, %v", line, got, err)
		}
	}
}

func TestABadJAASLineIsExplainedAndNeverQuoted(t *testing.T) {
	for line, want := range map[string]string{
		`password="hunter";`:                  "login module's class",
		`a.B required password="hunter"`:      "end with a semicolon",
		`a.B required password="hunter;`:      "quote is not closed",
		`a.B required password="a"hunter"b";`: `name="value"`,
		`a.B required password=a;hunter;`:     "more after the semicolon",
	} {
		if _, err := JAASLine(line); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter") {
			t.Errorf("%s: got %v, want %q", line, err, want)
		}
	}
}

func TestJAASFileTakesTheClientsSection(t *testing.T) {
	const server = "KafkaServer {\r\n a.B required password=\"broker\";\r\n};\r\n"
	got, err := JAASFile(server + "// KafkaClient { old\r\nKafkaClient {\r\n a.B required\r\n password=\"client\";\r\n};")
	if err != nil || got.Options["password"] != "client" {
		t.Errorf("got %v, %v", got, err)
	}
	if got, err := JAASFile(server); err == nil {
		t.Errorf("took the broker's own login: %v", got)
	}
}

// FuzzJAAS reads any text without a crash, and reads back that text quoted as a password.
func FuzzJAAS(f *testing.F) {
	for _, seed := range []string{`a.B required a="b";`, `KafkaClient {`, `\377'"`, "/* \n"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		_, _ = JAASLine(text)
		_, _ = JAASFile(text)
		quoted := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace(text)
		if got, err := JAASLine(`a.B required password="` + quoted + `";`); utf8.ValidString(text) && (err != nil || got.Options["password"] != text) {
			t.Errorf("got %q, %v", got, err)
		}
	})
}
