package main

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"lagtop/internal/cli"
)

var update = flag.Bool("update", false, "rewrite docs/commands.md")

const referencePage = "../../../docs/commands.md"

func reference(root *cobra.Command) string {
	var page strings.Builder
	page.WriteString("# Commands\n\n<!-- Generated from the program's own help by: make docs -->\n\n" +
		"`lagtop COMMAND --help` and `man lagtop-COMMAND` give each one's flags, with examples.\n")
	for _, group := range append(root.Groups(), &cobra.Group{Title: "When a connection fails:"}) {
		fmt.Fprintf(&page, "\n**%s**\n\n", group.Title)
		for _, cmd := range root.Commands() {
			if cmd.GroupID == group.ID {
				fmt.Fprintf(&page, "- `%s`: %s\n", strings.TrimSuffix(cmd.UseLine(), " [flags]"), cmd.Short)
			}
		}
	}
	var choosers []string
	choosing := pflag.NewFlagSet("", pflag.ContinueOnError)
	for _, cmd := range append([]*cobra.Command{root}, root.Commands()...) {
		cmd.LocalNonPersistentFlags().VisitAll(func(flag *pflag.Flag) {
			if _, shared := flag.Annotations[cli.GroupFlagAnnotation]; shared && cmd == root {
				choosing.AddFlag(flag)
			}
		})
		if cmd.Flags().Lookup("all-groups") != nil {
			choosers = append(choosers, "`"+cmd.Name()+"`")
		}
	}
	fmt.Fprintf(&page, "\n## Flags that choose groups\n\nFor %s.\n\n```text\n%s```\n", strings.Join(choosers, ", "), choosing.FlagUsagesWrapped(116))
	return page.String()
}

func TestTheReferenceIsTheProgramsOwnHelp(t *testing.T) {
	want := reference(cli.Commands())
	if *update {
		if err := os.WriteFile(referencePage, []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if got, err := os.ReadFile(referencePage); string(got) != want {
		t.Errorf("docs/commands.md is out of date (%v): run make docs", err)
	}
}

func TestEveryCommandHasAManPageAndEveryShellCompletions(t *testing.T) {
	dir := t.TempDir()
	if err := write(cli.Commands(), dir); err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]string{
		"man/lagtop.1": "bootstrap-server", "man/lagtop-reset.1": "to-earliest",
		"completions/lagtop.bash": "__start_lagtop", "completions/_lagtop": "#compdef lagtop", "completions/lagtop.fish": "complete -c lagtop",
	} {
		if content, err := os.ReadFile(filepath.Join(dir, name)); !strings.Contains(string(content), want) {
			t.Errorf("%s lacks %q (%v)", name, want, err)
		}
	}
}
