// Command manual writes the man pages and the shell completions of a release into a directory.
// Its tests keep docs/commands.md, and the commands that the docs quote, true.
package main

import (
	"errors"
	"log"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"
	"github.com/spf13/cobra/doc"

	"lagtop/internal/cli"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: manual DIRECTORY")
	}
	if err := write(cli.Commands(), os.Args[1]); err != nil {
		log.Fatal(err)
	}
}

func write(root *cobra.Command, dir string) error {
	man, completions := filepath.Join(dir, "man"), filepath.Join(dir, "completions")
	root.DisableAutoGenTag = true
	for _, cmd := range append(root.Commands(), root) {
		cmd.Long = "```\n" + cmd.Long + "\n```" // help is laid out already, and is not Markdown
	}
	return errors.Join(
		os.MkdirAll(man, 0o755), os.MkdirAll(completions, 0o755),
		doc.GenManTree(root, &doc.GenManHeader{Section: "1", Source: "lagtop", Manual: "lagtop manual"}, man),
		root.GenBashCompletionFileV2(filepath.Join(completions, "lagtop.bash"), true),
		root.GenZshCompletionFile(filepath.Join(completions, "_lagtop")),
		root.GenFishCompletionFile(filepath.Join(completions, "lagtop.fish"), true),
	)
}
