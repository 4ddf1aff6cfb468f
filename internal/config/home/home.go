// Package home expands ~/ in file names that come from a prompt or a file, and writes the files that a key saves.
package home

import (
	"os"
	"path/filepath"
	"strings"
)

// Expand reads a leading ~/ as the shell would have. Without a home directory the name stays as it is.
func Expand(name string) string {
	rest, atHome := strings.CutPrefix(name, "~/")
	if dir, err := os.UserHomeDir(); err == nil && atHome {
		return filepath.Join(dir, rest)
	}
	return name
}
