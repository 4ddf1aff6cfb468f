package offsetfile

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

var tableHeader = regexp.MustCompile(`(?m)^[ \t]*(?:GROUP[ \t]+)?TOPIC[ \t]+PARTITION[ \t]+(?:\S+[ \t]+)?CURRENT-OFFSET[ \t]`)

// readTable reads what kafka-consumer-groups.sh --describe prints: a table for each group, among
// remarks and, in a paste, prompts. A table's columns are those of its header.
func readTable(text string) (format string, rows []Row, err error) {
	var header, previous string
	for i, line := range strings.Split(text, "\n") {
		switch fields := strings.Fields(line); {
		case tableHeader.MatchString(line):
			header, previous = line, ""
		case header == "" || len(fields) == 0:
		case looksLikeRow(line, fields[0], previous):
			row, committed, err := readTableRow(header, line)
			if err != nil {
				return "", nil, fmt.Errorf("line %d: %w", i+1, err)
			}
			row.Line, previous = i+1, fields[0]
			if committed {
				rows = append(rows, row)
			}
		}
	}
	if previous == "" {
		return "", nil, errTableCutShort
	}
	return "the table of kafka-consumer-groups.sh", rows, nil
}

var (
	errTableCutShort = errors.New("its last table has no rows, so it seems to be cut short")
	// twoFigures is a partition and the column after it.
	twoFigures = regexp.MustCompile(`\s(\d+|-)\s+(\d+|-)(\s|$)`)
)

// looksLikeRow also knows a row that is cut short, by its beginning as the one before did.
func looksLikeRow(line, first, previous string) bool {
	return twoFigures.MatchString(line) || strings.HasPrefix(previous, first)
}

func readTableRow(header, line string) (row Row, committed bool, err error) {
	columns, fields := strings.Fields(header), strings.Fields(line)
	hasGroup := columns[0] == "GROUP"
	if groupWidth, runes := strings.Index(header, "TOPIC"), []rune(line); hasGroup && len(fields) > len(columns) && len(runes) > groupWidth {
		// The group's name or the client's has spaces, and the padding tells which.
		fields = slices.Insert(strings.Fields(string(runes[groupWidth:])), 0, strings.TrimSpace(string(runes[:groupWidth])))
	}
	if len(fields) < len(columns) {
		return Row{}, false, fmt.Errorf("%q has fewer columns than its header, so it seems to be cut short", clip(strings.Join(fields, " ")))
	}
	field := func(column string) string { return fields[slices.Index(columns, column)] }
	if field("CURRENT-OFFSET") == "-" {
		return Row{}, false, nil
	}
	group := noGroup
	if hasGroup {
		group = fields[0]
	}
	row, err = newRow(group, field("TOPIC"), field("PARTITION"), field("CURRENT-OFFSET"))
	return row, true, err
}
