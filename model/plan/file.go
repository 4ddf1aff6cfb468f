package plan

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"lagtop/model"
)

// FileRow is one partition's offset in a file.
type FileRow struct {
	model.TopicPartition
	Offset int64
	Line   int
}

// FormatFile writes commits as Kafka's tool does for one group: topic, partition
// and offset, with no header. A topic's name never needs quoting.
func FormatFile(commits model.Commits) string {
	var b strings.Builder
	for _, p := range commits.Partitions() {
		fmt.Fprintf(&b, "%s,%d,%d\n", p.Topic, p.Partition, commits[p].Offset)
	}
	return b.String()
}

const maxTopicNameLength = 249

var (
	topicName = regexp.MustCompile(`^[a-zA-Z0-9._-]+$`)
	// brokenRow is a row that lacks its separators or its offset: "orders 3 100", "orders,3".
	brokenRow = regexp.MustCompile(`^[\w.-]+(?:[\s,;:/=]+\d+){1,2}$`)
	// wholeNumber allows what a spreadsheet adds without ambiguity: "1,234,567", "1 234", "1234.00".
	wholeNumber = regexp.MustCompile(`^(?:(\d+)(?:[.,]00?)?|([1-9]\d{0,2}(?:[,.' _\x{a0}\x{202f}’]\d{3})+)(?:[.,]00?)?)$`)
)

// layout has the index of each field in a row, and the number of fields.
type layout struct{ group, topic, partition, offset, width int }

const absent = -1

// ParseFile reads one group's rows, sorted, from Kafka's three- or four-column
// CSV. It also takes what a spreadsheet makes of that: semicolons or tabs,
// quotes, padding, empty rows and columns, a title and a header. others names
// the other groups that the file has rows for.
func ParseFile(text, group string) (rows []FileRow, others []string, err error) {
	lines, err := split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text))
	if err != nil {
		return nil, nil, err
	}
	columns, lines, err := findLayout(withoutMargin(lines))
	if err != nil {
		return nil, nil, err
	}
	first := map[model.TopicPartition]FileRow{}
	for _, line := range lines {
		row, err := columns.read(line)
		if err != nil {
			return nil, nil, fmt.Errorf("line %d: %w", line.number, err)
		}
		if columns.group != absent && line.fields[columns.group] != strings.TrimSpace(group) {
			others = append(others, line.fields[columns.group])
			continue
		}
		earlier, repeated := first[row.TopicPartition]
		if !repeated {
			first[row.TopicPartition], rows = row, append(rows, row)
		} else if earlier.Offset != row.Offset {
			return nil, nil, fmt.Errorf("line %d: %s is set to %d, but line %d sets it to %d", row.Line, row.TopicPartition, row.Offset, earlier.Line, earlier.Offset)
		}
	}
	switch {
	case len(rows) == 0 && len(others) > 0:
		return nil, nil, fmt.Errorf("no row is for group %q; the first is for %q", group, others[0])
	case len(rows) == 0:
		return nil, nil, errors.New("it has no rows of topic,partition,offset")
	}
	slices.SortFunc(rows, func(a, b FileRow) int { return a.Compare(b.TopicPartition) })
	slices.Sort(others)
	return rows, slices.Compact(others), nil
}

// line is a row that is not blank, trimmed, and without empty fields at its end.
type line struct {
	number int
	fields []string
}

// split uses the separator that gives the most rows of three fields or more.
func split(text string) ([]line, error) {
	var best []line
	var failure error
	maxWide := -1
	for _, separator := range ",;\t|" {
		lines, err := splitAt(text, separator)
		wide := 0
		for _, line := range lines {
			if len(line.fields) >= 3 {
				wide++
			}
		}
		if wide > maxWide {
			best, failure, maxWide = lines, err, wide
		}
	}
	return best, failure
}

func splitAt(text string, separator rune) (lines []line, err error) {
	reader := csv.NewReader(strings.NewReader(text))
	reader.Comma, reader.FieldsPerRecord, reader.TrimLeadingSpace = separator, -1, separator != '\t'
	for {
		fields, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return lines, nil
		}
		if malformed, ok := errors.AsType[*csv.ParseError](err); ok {
			return lines, fmt.Errorf("line %d: %w", malformed.StartLine, malformed.Err)
		}
		for i := range fields {
			fields[i] = strings.TrimSpace(fields[i])
		}
		for len(fields) > 0 && fields[len(fields)-1] == "" {
			fields = fields[:len(fields)-1]
		}
		// A group's name may start with #, so only what cannot be a row of four is a comment.
		if len(fields) == 0 || len(fields) < 4 && strings.HasPrefix(fields[0], "#") || strings.EqualFold(fields[0], "sep=") {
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
		header := layout{named("group", "groupid"), named("topic"), named("partition"), named("offset", "newoffset"), len(line.fields)}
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
		return layout{0, 1, 2, 3, 4}
	}
	return layout{absent, 0, 1, 2, 3}
}

func (l layout) read(line line) (FileRow, error) {
	if n := len(line.fields); n > l.width || n <= max(l.group, l.topic, l.partition, l.offset) {
		want := "topic,partition,offset"
		if l.group != absent {
			want = "group," + want
		}
		return FileRow{}, fmt.Errorf("%q is not a row of %s", clip(strings.Join(line.fields, ",")), want)
	}
	if l.group != absent && line.fields[l.group] == "" {
		return FileRow{}, errors.New("the group is missing")
	}
	topic := line.fields[l.topic]
	if topic == "" {
		return FileRow{}, errors.New("the topic is missing")
	}
	if len(topic) > maxTopicNameLength || !topicName.MatchString(topic) {
		return FileRow{}, fmt.Errorf("%q is not the name of a topic", clip(topic))
	}
	partition, err := number("partition", line.fields[l.partition], 32)
	if err != nil {
		return FileRow{}, err
	}
	offset, err := number("offset", line.fields[l.offset], 64)
	return FileRow{model.TopicPartition{Topic: topic, Partition: int32(partition)}, offset, line.number}, err
}

func number(what, field string, bits int) (int64, error) {
	match := wholeNumber.FindStringSubmatch(field)
	if match != nil && strings.Count(match[2], ".") == 1 {
		return 0, fmt.Errorf("the %s %q has a point that could mark thousands or a fraction; write plain digits", what, field)
	}
	if match != nil {
		digits := strings.Map(func(r rune) rune {
			if r < '0' || r > '9' {
				return -1
			}
			return r
		}, match[1]+match[2])
		if value, err := strconv.ParseInt(digits, 10, bits); err == nil {
			return value, nil
		}
	}
	if _, err := strconv.ParseFloat(strings.Replace(field, ",", ".", 1), 64); err == nil && strings.ContainsAny(field, "eE") {
		return 0, fmt.Errorf("the %s %q was rounded by a spreadsheet; format the column as plain numbers", what, field)
	}
	return 0, fmt.Errorf("the %s %q is not a whole number from 0 up, in plain digits", what, clip(field))
}

func clip(text string) string {
	const maxRunes = 60
	if runes := []rune(text); len(runes) > maxRunes {
		return string(runes[:maxRunes]) + "..."
	}
	return text
}
