package offsetfile

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"lagtop/model"
)

// Format writes one group's commits as Kafka's tool does: topic, partition and offset, with no header.
func Format(commits model.Commits) string { return formatRows("", commits) }

// FormatGroups is [Format] for any number of groups, with the group first in each row.
func FormatGroups(groups map[string]model.Commits) string {
	var b strings.Builder
	for _, group := range slices.Sorted(maps.Keys(groups)) {
		b.WriteString(formatRows(groupField(group)+",", groups[group]))
	}
	return b.String()
}

// formatRows quotes nothing, since a topic's name never needs it.
func formatRows(lead string, commits model.Commits) string {
	var b strings.Builder
	for _, p := range commits.Partitions() {
		fmt.Fprintf(&b, "%s%s,%d,%d\n", lead, p.Topic, p.Partition, commits[p].Offset)
	}
	return b.String()
}

// formula is a name that a spreadsheet would run, or that reads as such a name with its apostrophe.
var formula = regexp.MustCompile(`^'*\s*[=+@-]`)

func groupField(name string) string {
	if formula.MatchString(name) {
		name = "'" + name
	}
	if strings.ContainsAny(name, ",;|\"\t\r\n") || strings.TrimSpace(name) != name {
		return `"` + strings.ReplaceAll(name, `"`, `""`) + `"`
	}
	return name
}

// groupName takes off the apostrophe that keeps a name from being a formula.
func groupName(field string) string {
	if formula.MatchString(field) {
		return strings.TrimPrefix(field, "'")
	}
	return field
}
