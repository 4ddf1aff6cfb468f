// Package offsetfile reads and writes files of committed offsets.
//
// It writes the CSV of Kafka's own tool. It reads that (csv.go), the table that
// the same tool prints (table.go), and other tools' JSON (json.go), and tells them apart by their shape.
package offsetfile

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"lagtop/model"
)

// File is the offsets that a file holds.
type File struct {
	// Format says what kind of file it is: "Spark's checkpoint".
	Format string
	// byGroup has the rows under noGroup if the file names none.
	byGroup map[string][]Row
}

const noGroup = ""

// Row is one partition's offset.
type Row struct {
	Group string
	model.TopicPartition
	// Offset is negative only as [Latest] or [Earliest].
	Offset int64
	// Line is zero in JSON.
	Line int
}

// The offsets that stand for the ends of a log, in Spark's files.
const (
	Latest   = -1
	Earliest = -2
)

// Where is "line 7: ", to go before a complaint about the row, or empty.
func (r Row) Where() string {
	if r.Line == 0 {
		return ""
	}
	return fmt.Sprintf("line %d: ", r.Line)
}

// formats is for a file that is none of them.
const formats = "lagtop reads CSV of [group,]topic,partition,offset, the table of kafka-consumer-groups.sh --describe, its own describe -o csv and -o json, " +
	"rpk's file, Spark's offsets and checkpoints, and the JSON of Kafka Connect, Strimzi, kafka-utils and kafkactl"

// Parse reads a file in any of the formats.
func Parse(text string) (*File, error) {
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
	read := readCSV
	switch {
	case jsonStart.MatchString(text):
		read = readJSON
	case checkpointStart.MatchString(text):
		read = readCheckpoint
	case tableHeader.MatchString(text):
		read = readTable
	}
	format, rows, err := read(text)
	switch {
	case err != nil:
		return nil, err
	case len(rows) == 0:
		return nil, fmt.Errorf("read as %s, it has no rows with an offset", format)
	}
	file := &File{Format: format, byGroup: map[string][]Row{}}
	for _, row := range rows {
		file.byGroup[row.Group] = append(file.byGroup[row.Group], row)
	}
	return file, nil
}

// Groups lists the groups that the file names, sorted. Some formats name none.
func (f *File) Groups() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(f.byGroup)), func(group string) bool { return group == noGroup })
}

// Of returns the rows that apply to a group, sorted, and each partition once.
func (f *File) Of(group string) ([]Row, error) {
	rows := slices.Concat(f.byGroup[noGroup], f.byGroup[group])
	if len(rows) == 0 {
		return nil, fmt.Errorf("no row is for group %q; the first is for %q", group, f.Groups()[0])
	}
	slices.SortStableFunc(rows, func(a, b Row) int { return a.Compare(b.TopicPartition) })
	for i, row := range rows[1:] {
		if earlier := rows[i]; earlier.TopicPartition == row.TopicPartition && earlier.Offset != row.Offset {
			other := cmp.Or(strings.TrimSuffix(earlier.Where(), ": "), "another entry")
			return nil, fmt.Errorf("%s%s is set to %d, but %s sets it to %d", row.Where(), row.TopicPartition, row.Offset, other, earlier.Offset)
		}
	}
	return slices.CompactFunc(rows, func(a, b Row) bool { return a.TopicPartition == b.TopicPartition }), nil
}

const maxTopicNameLength = 249

var (
	topicName = regexp.MustCompile(`^[a-zA-Z0-9._-]+$`)
	// wholeNumber allows what a spreadsheet adds without ambiguity: "1,234,567", "1 234", "1234.00".
	wholeNumber = regexp.MustCompile(`^(?:(\d+)(?:[.,]00?)?|([1-9]\d{0,2}(?:[,.' _\x{a0}\x{202f}’]\d{3})+)(?:[.,]00?)?)$`)
)

// newRow checks the fields of a row in any format.
func newRow(group, topic, partition, offset string) (Row, error) {
	if topic = strings.TrimSpace(topic); topic == "" {
		return Row{}, errors.New("the topic is missing")
	}
	if len(topic) > maxTopicNameLength || !topicName.MatchString(topic) {
		return Row{}, fmt.Errorf("%q is not the name of a topic", clip(topic))
	}
	index, err := number("partition", strings.TrimSpace(partition), 32)
	if err != nil {
		return Row{}, err
	}
	row := Row{Group: group, TopicPartition: model.TopicPartition{Topic: topic, Partition: int32(index)}}
	row.Offset, err = number("offset", strings.TrimSpace(offset), 64)
	return row, err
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
