package offsetfile

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

var (
	jsonStart       = regexp.MustCompile(`^\s*(?:\{\s*(?:["}]|$)|\[\s*[{\[\]"])`)
	checkpointStart = regexp.MustCompile(`^[\s\x00]*v1[ \t]*\n`)
)

// document has the fields of every shape but Spark's, whose keys are topics.
type document struct {
	Groups, GroupID, Group, Topics, Offsets json.RawMessage
}

// jsonShape is one tool's document.
type jsonShape struct {
	format string
	fits   func(*document) bool
	read   func(data []byte, rows *jsonRows) error
}

func jsonShapes() []jsonShape {
	isList := func(value json.RawMessage) bool { return bytes.HasPrefix(value, []byte("[")) }
	return []jsonShape{
		{"the JSON of lagtop describe", func(d *document) bool { return isList(d.Groups) }, readLagtop},
		{"kafkactl's JSON", func(d *document) bool { return d.Group != nil && isList(d.Topics) }, readKafkactl},
		{"kafka-utils' JSON", func(d *document) bool { return d.GroupID != nil && d.Offsets != nil }, readKafkaUtils},
		{"Kafka Connect's JSON", func(d *document) bool { return isList(d.Offsets) }, readConnect},
	}
}

func readJSON(text string) (format string, _ []Row, err error) {
	data := []byte(text)
	if err := checkJSON(data, 1); err != nil {
		return "", nil, err
	}
	var d document
	_ = json.Unmarshal(data, &d) // what is no object fits no shape
	shape := jsonShape{format: "Spark's offsets", read: readSpark}
	if i := slices.IndexFunc(jsonShapes(), func(s jsonShape) bool { return s.fits(&d) }); i >= 0 {
		shape = jsonShapes()[i]
	} else if !isTopicMap(data) {
		return "", nil, errors.New("it is JSON of a shape that is not known; " + formats)
	}
	var rows jsonRows
	if err := rows.readWith(shape.read, data); err != nil {
		return "", nil, fmt.Errorf("read as %s: %w", shape.format, err)
	}
	return shape.format, rows.rows, nil
}

// readCheckpoint reads a file of Spark's offset log: its version, its metadata, and a line for each source.
func readCheckpoint(text string) (format string, _ []Row, err error) {
	var rows jsonRows
	for i, line := range strings.Split(text, "\n") {
		data := bytes.Trim([]byte(line), " \t\x00")
		if slices.Contains([]string{"", "-", "v1"}, string(data)) {
			continue
		}
		if err := checkJSON(data, i+1); err != nil {
			return "", nil, err
		}
		if !isTopicMap(data) { // the metadata, or a source other than Kafka
			continue
		}
		if err := rows.readWith(readSpark, data); err != nil {
			return "", nil, fmt.Errorf("line %d: %w", i+1, err)
		}
	}
	return "Spark's checkpoint", rows.rows, nil
}

func checkJSON(data []byte, firstLine int) error {
	malformed, is := errors.AsType[*json.SyntaxError](json.Unmarshal(data, new(json.RawMessage)))
	if !is {
		return nil
	}
	return fmt.Errorf("line %d: its JSON is cut short or damaged: %w", firstLine+bytes.Count(data[:max(0, malformed.Offset-1)], []byte("\n")), malformed)
}

// isTopicMap reports whether data is an object of objects, whose keys are numbers.
func isTopicMap(data []byte) bool {
	var topics map[string]map[int64]json.RawMessage
	return json.Unmarshal(data, &topics) == nil && len(topics) > 0
}

// jsonRows collects rows, and keeps the first error.
type jsonRows struct {
	rows []Row
	err  error
}

func (r *jsonRows) readWith(read func([]byte, *jsonRows) error, data []byte) error {
	err := read(data, r)
	if mistyped, is := errors.AsType[*json.UnmarshalTypeError](err); is {
		return fmt.Errorf("%s cannot be a JSON %s", mistyped.Field, mistyped.Value)
	}
	if err != nil {
		return err
	}
	return r.err
}

func (r *jsonRows) add(group, topic string, partition, offset json.Number) {
	row, err := newRow(group, topic, string(partition), string(offset))
	if err != nil && r.err == nil {
		r.err = fmt.Errorf("%s/%s: %w", clip(topic), clip(string(partition)), err)
	}
	r.rows = append(r.rows, row)
}

// noCommit is how Kafka, and the tools that pass on its answer, say so.
const noCommit = "-1"

func readLagtop(data []byte, rows *jsonRows) error {
	var d struct {
		Groups []struct {
			Group      string
			Partitions []struct {
				Topic                string
				Partition, Committed json.Number
			}
		}
	}
	err := json.Unmarshal(data, &d)
	for _, g := range d.Groups {
		for _, p := range g.Partitions {
			if p.Committed != "" {
				rows.add(g.Group, p.Topic, p.Partition, p.Committed)
			}
		}
	}
	return err
}

func readKafkactl(data []byte, rows *jsonRows) error {
	var d struct {
		Group  struct{ Name string }
		Topics []struct {
			Name       string
			Partitions []struct{ Partition, ConsumerOffset json.Number }
		}
	}
	err := json.Unmarshal(data, &d)
	for _, topic := range d.Topics {
		for _, p := range topic.Partitions {
			if p.ConsumerOffset != noCommit {
				rows.add(d.Group.Name, topic.Name, p.Partition, p.ConsumerOffset)
			}
		}
	}
	return err
}

func readConnect(data []byte, rows *jsonRows) error {
	var d struct {
		Offsets []struct {
			Partition struct {
				Topic     string      `json:"kafka_topic"`
				Partition json.Number `json:"kafka_partition"`
			}
			Offset struct {
				Offset json.Number `json:"kafka_offset"`
			}
		}
	}
	err := json.Unmarshal(data, &d)
	for _, entry := range d.Offsets {
		if err == nil && entry.Partition.Topic == "" {
			return errors.New("an entry has no kafka_topic: the offsets of a source connector are no group's")
		}
		rows.add(noGroup, entry.Partition.Topic, entry.Partition.Partition, entry.Offset.Offset)
	}
	return err
}

func readKafkaUtils(data []byte, rows *jsonRows) error {
	var d struct {
		GroupID string
		Offsets json.RawMessage
	}
	if err := json.Unmarshal(data, &d); err != nil {
		return err
	}
	return eachOffset(d.Offsets, func(topic string, partition, offset json.Number) {
		if offset != noCommit {
			rows.add(d.GroupID, topic, partition, offset)
		}
	})
}

func readSpark(data []byte, rows *jsonRows) error {
	return eachOffset(data, func(topic string, partition, offset json.Number) {
		if end, _ := offset.Int64(); end == Latest || end == Earliest {
			rows.add(noGroup, topic, partition, "0")
			rows.rows[len(rows.rows)-1].Offset = end
			return
		}
		rows.add(noGroup, topic, partition, offset)
	})
}

// eachOffset goes through {"topic": {"0": 17}}.
func eachOffset(data []byte, visit func(topic string, partition, offset json.Number)) error {
	return eachField(data, func(topic string, partitions json.RawMessage) error {
		return eachField(partitions, func(partition string, offset json.RawMessage) error {
			visit(topic, json.Number(partition), json.Number(bytes.Trim(offset, `"`)))
			return nil
		})
	})
}

// eachField also visits a key that is repeated, of which a map would keep only the last. data is valid JSON.
func eachField(data []byte, visit func(key string, value json.RawMessage) error) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	if opening, _ := decoder.Token(); opening != json.Delim('{') {
		return fmt.Errorf("%s is not an object", clip(string(data)))
	}
	for decoder.More() {
		key, _ := decoder.Token()
		var value json.RawMessage
		if err := decoder.Decode(&value); err != nil {
			return err
		}
		if err := visit(fmt.Sprint(key), value); err != nil {
			return err
		}
	}
	return nil
}
