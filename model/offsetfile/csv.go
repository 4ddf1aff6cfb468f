package offsetfile

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

var (
	// brokenRow is a row that lacks its separators or its offset: "orders 3 100", "orders,3".
	brokenRow = regexp.MustCompile(`^[\w.-]+(?:[\s,;:/=]+\d+){1,2}$`)
	// rpkRow has spaces or tabs between its fields.
	rpkRow = regexp.MustCompile(`^\s*[\w.-]+\s+\d+\s+\d+\s*$`)
)

// layout has the index of each field in a row, and the least and the most fields.
type layout struct {
	format                          string
	group, topic, partition, offset int
	minWidth, width                 int
	// mayLackOffset means that the file also lists partitions without a commit.
	mayLackOffset bool
}

const absent = -1

// readCSV reads Kafka's three- or four-column CSV, that of lagtop describe, and rpk's rows. It also takes what a
// spreadsheet makes of them: semicolons or tabs, quotes, padding, empty rows and columns, a title and a header.
func readCSV(text string) (format string, rows []Row, err error) {
	lines, separator, err := split(text)
	var columns layout
	if err == nil {
		columns, lines, err = findLayout(withoutMargin(lines))
	}
	if err == nil {
		rows, err = columns.readAll(lines)
	}
	switch isRow := func(l line) bool { _, err := columns.read(l); return err == nil }; {
	case err == nil && len(lines) == 0:
		return "", nil, errors.New("it has no rows of topic,partition,offset; " + formats)
	case err != nil && (columns == layout{} || !slices.ContainsFunc(lines, isRow)):
		return "", nil, fmt.Errorf("%w; %s", err, formats)
	case columns == positional(line{}) && unicode.IsSpace(separator):
		return "rpk's file", rows, err
	}
	return columns.format, rows, err
}

func (l layout) readAll(lines []line) (rows []Row, err error) {
	for _, line := range lines {
		if l.mayLackOffset && len(line.fields) >= l.minWidth && slices.Contains([]string{"", "-"}, line.fields[l.offset]) {
			continue
		}
		row, err := l.read(line)
		if err != nil {
			return nil, fmt.Errorf("line %d: %w", line.number, err)
		}
		rows = append(rows, row)
	}
	return rows, nil
}

// line is a row that is not blank, trimmed, and without empty fields at its end.
type line struct {
	number int
	fields []string
}

// split uses the separator that gives the most rows of three fields or more.
func split(text string) (best []line, separator rune, failure error) {
	maxWide := -1
	for _, candidate := range ",;\t|" {
		lines, err := splitAt(text, candidate)
		wide := 0
		for _, line := range lines {
			if len(line.fields) >= 3 {
				wide++
			}
		}
		if wide > maxWide {
			best, separator, failure, maxWide = lines, candidate, err, wide
		}
	}
	if lines, rows := splitAtSpaces(text); rows > maxWide {
		return lines, ' ', nil
	}
	return best, separator, failure
}

// splitAtSpaces also counts the lines that are rows of rpk's. Words that hold no digit are a title, and stay together.
func splitAtSpaces(text string) (lines []line, rows int) {
	for i, content := range strings.Split(text, "\n") {
		if rpkRow.MatchString(content) {
			rows++
		}
		switch content = strings.TrimSpace(content); {
		case content == "" || content[0] == '#':
		case rows == 0 && !strings.ContainsFunc(content, unicode.IsDigit) && !strings.Contains(strings.ToLower(content), "partition"):
			lines = append(lines, line{i + 1, []string{content}})
		default:
			lines = append(lines, line{i + 1, strings.Fields(content)})
		}
	}
	return lines, rows
}

func splitAt(text string, separator rune) (lines []line, err error) {
	reader := csv.NewReader(strings.NewReader(text))
	reader.Comma, reader.FieldsPerRecord, reader.TrimLeadingSpace = separator, -1, separator != '\t'
	source := strings.Split(text, "\n")
	for {
		fields, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return lines, nil
		}
		if malformed, ok := errors.AsType[*csv.ParseError](err); ok {
			return lines, fmt.Errorf("line %d: %w", malformed.StartLine, malformed.Err)
		}
		for i := range fields {
			// Within quotes, spaces may be part of a group's name.
			row, column := reader.FieldPos(i)
			if trimmed := strings.TrimSpace(fields[i]); trimmed == "" || !strings.HasPrefix(source[row-1][min(column-1, len(source[row-1])):], `"`) {
				fields[i] = trimmed
			}
		}
		for len(fields) > 0 && fields[len(fields)-1] == "" {
			fields = fields[:len(fields)-1]
		}
		// A group's name may start with #, so only what cannot be a row of four is a comment.
		isComment := len(fields) > 0 && len(fields) < 4 && strings.HasPrefix(fields[0], "#")
		if len(fields) == 0 || isComment || strings.EqualFold(fields[0], "sep=") {
			continue
		}
		number, _ := reader.FieldPos(0)
		lines = append(lines, line{number, fields})
	}
}

// withoutMargin drops the columns on the left that are empty in every row.
func withoutMargin(lines []line) []line {
	margin := math.MaxInt
	for _, line := range lines {
		margin = min(margin, slices.IndexFunc(line.fields, func(field string) bool { return field != "" }))
	}
	for i := range lines {
		lines[i].fields = lines[i].fields[margin:]
	}
	return lines
}

// findLayout returns the rows below a header or, if there is none, those below any title, in Kafka's order of columns.
func findLayout(lines []line) (layout, []line, error) {
	for i, line := range lines {
		var doubled string
		named := func(names ...string) int {
			matches := func(field string) bool { return slices.Contains(names, strings.Map(letterOnly, field)) }
			first := slices.IndexFunc(line.fields, matches)
			if slices.ContainsFunc(line.fields[first+1:], matches) {
				doubled = names[0]
			}
			return first
		}
		header := layout{
			format: "CSV", group: named("group", "groupid"), topic: named("topic"), partition: named("partition"),
			offset: named("offset", "newoffset"), width: len(line.fields),
		}
		last := absent
		if header.offset == absent {
			header.offset, header.mayLackOffset = named("committed", "currentoffset"), true
			if last = named("status"); last != absent { // which is never empty, unless the row is cut short
				header.format = "the CSV of lagtop describe"
			}
		}
		header.minWidth = 1 + max(header.group, header.topic, header.partition, header.offset, last)
		if header.topic != absent && header.partition != absent && header.offset != absent {
			if doubled != "" {
				return layout{}, nil, fmt.Errorf("line %d: the header has two columns for the %s", line.number, doubled)
			}
			return header, lines[i+1:], nil
		}
		if _, err := positional(line).read(line); err == nil {
			break
		}
	}
	for i, line := range lines {
		if len(line.fields) >= 3 || brokenRow.MatchString(strings.Join(line.fields, ",")) {
			return positional(line), lines[i:], nil
		}
	}
	return layout{}, nil, nil
}

func letterOnly(r rune) rune {
	if !unicode.IsLetter(r) {
		return -1
	}
	return unicode.ToLower(r)
}

func positional(first line) layout {
	if len(first.fields) == 4 {
		return layout{format: "CSV", group: 0, topic: 1, partition: 2, offset: 3, minWidth: 4, width: 4}
	}
	return layout{format: "CSV", group: absent, topic: 0, partition: 1, offset: 2, minWidth: 3, width: 3}
}

func (l layout) read(line line) (Row, error) {
	if n := len(line.fields); n > l.width || n < l.minWidth {
		want := "topic,partition,offset"
		if l.group != absent {
			want = "group," + want
		}
		return Row{}, fmt.Errorf("%q is not a row of %s", clip(strings.Join(line.fields, ",")), want)
	}
	group := noGroup
	if l.group != absent {
		if group = groupName(line.fields[l.group]); group == "" {
			return Row{}, errors.New("the group is missing")
		}
	}
	row, err := newRow(group, line.fields[l.topic], line.fields[l.partition], line.fields[l.offset])
	row.Line = line.number
	return row, err
}
