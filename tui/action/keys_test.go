package action_test

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"lagtop/tui/action"
)

var update = flag.Bool("update", false, "rewrite docs/keys.md")

const preface = `# Keys

<!-- Generated from the table of actions by: make docs -->

The footer shows the keys that apply where you are, and ` + "`?`" + ` shows them all. A key in parentheses in the footer cannot
be used now; press it to see why. Whatever changes the cluster is a capital letter.
`

func TestTheKeyReferenceIsTheTable(t *testing.T) {
	const path = "../../docs/keys.md"
	var want strings.Builder
	want.WriteString(preface)
	for _, section := range action.Table() {
		fmt.Fprintf(&want, "\n## %s\n\n| Key | Action |\n|---|---|\n", section.Title)
		for _, a := range section.Actions {
			fmt.Fprintf(&want, "| `%s` | %s |\n", strings.Join(a.KeyNames(), "` `"), a.Help)
		}
	}
	if *update {
		if err := os.WriteFile(path, []byte(want.String()), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	got, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(want.String(), string(got)); diff != "" {
		t.Errorf("run go test ./tui/action -update:\n%s", diff)
	}
}

func TestNoKeyOrIDIsUsedTwice(t *testing.T) {
	ids := map[action.ID]bool{}
	for _, section := range action.Table() {
		keys := map[string]bool{}
		for _, a := range section.Actions {
			if ids[a.ID] {
				t.Errorf("two actions are called %s", a.ID)
			}
			ids[a.ID] = true
			for _, key := range a.Keys {
				if keys[key] {
					t.Errorf("%q does two things under %q", key, section.Title)
				}
				keys[key] = true
			}
		}
	}
}
