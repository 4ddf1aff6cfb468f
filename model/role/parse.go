package role

import (
	"fmt"
	"slices"
	"strings"
)

// Parse reads a role's name, in any case.
func Parse(text string) (Role, error) {
	if r := Role(strings.ToLower(strings.TrimSpace(text))); slices.Contains(All(), r) {
		return r, nil
	}
	var names []string
	for _, r := range All() {
		names = append(names, string(r))
	}
	return "", fmt.Errorf("%.40q is not one of %s", text, strings.Join(names, ", "))
}
