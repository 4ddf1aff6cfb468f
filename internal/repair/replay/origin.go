package replay

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"lagtop/model"
)

// copied is a record that was set aside.
type copied struct {
	// Record has the place and time of the original, where they are known, and otherwise of the copy.
	model.Record
	hasOrigin bool
	// place is that of the copy in its topic, or the original's for one in a file.
	place model.RecordID
	// group is the one that it was set aside for, or empty.
	group string
	// convention is that of the headers that gave the origin, or nil.
	convention *convention
}

// convention is the headers in which one kind of program notes where a record came from.
type convention struct {
	name string
	// The headers are prefix followed by topic, partition, offset and, for some, timestamp.
	prefix string
	// binary numbers are big-endian, and the others decimal.
	binary bool
	// The group is groupPrefix followed by the value of groupHeader.
	groupHeader, groupPrefix string
	// The program's headers are those that begin with one of added. If it always writes
	// firstAdded first, any before that came with the original.
	added      []string
	firstAdded string
}

func conventions() []convention {
	const springGroup = "kafka_dlt-original-consumer-group"
	return []convention{
		{name: "lagtop", prefix: "lagtop.", groupHeader: "lagtop.group", added: []string{"lagtop."}, firstAdded: "lagtop.group"},
		{
			name: "Kafka Connect", prefix: "__connect.errors.", groupHeader: "__connect.errors.connector.name", groupPrefix: "connect-",
			added: []string{"__connect.errors."},
		},
		{name: "Spring", prefix: "kafka_dlt-original-", binary: true, groupHeader: springGroup, added: []string{"kafka_dlt-"}},
		{ // with retry topics
			name: "Spring", prefix: "kafka_original-", binary: true, groupHeader: springGroup,
			added: []string{"kafka_original-", "kafka_exception-", "kafka_key-exception-", "retry_topic-", springGroup},
		},
	}
}

// fromTopic finds the origin of a record in a topic. Of several notes the last counts, since headers are appended.
func fromTopic(record *model.Record, known []convention) (copied, error) {
	c := copied{Record: *record, place: record.ID()}
	latest := -1
	for i := range known {
		if at := lastHeader(record.Headers, known[i].prefix, "topic"); at > latest {
			latest, c.convention = at, &known[i]
		}
	}
	if c.convention == nil {
		return c, nil
	}
	partition, hasPartition := c.convention.number(record.Headers, "partition", 4)
	offset, hasOffset := c.convention.number(record.Headers, "offset", 8)
	topic := string(record.Headers[latest].Value)
	complete := topic != "" && hasPartition && hasOffset
	inRange := min(partition, offset) >= 0 && partition <= math.MaxInt32
	if !complete || !inRange {
		return c, fmt.Errorf("its headers %s* do not give a topic, a partition and an offset", c.convention.prefix)
	}
	c.TopicPartition, c.Offset, c.hasOrigin = model.TopicPartition{Topic: topic, Partition: int32(partition)}, offset, true
	// Connect has no such header, and gives the copy the original's time.
	if timestamp, given := c.convention.number(record.Headers, "timestamp", 8); given {
		c.Timestamp = timestamp
	}
	if at := lastHeader(record.Headers, c.convention.groupHeader, ""); at >= 0 && len(record.Headers[at].Value) > 0 {
		c.group = c.convention.groupPrefix + string(record.Headers[at].Value)
	}
	return c, nil
}

// lastHeader is the index of the last header named prefix+name, or -1.
func lastHeader(headers []model.Header, prefix, name string) int {
	for i, header := range slices.Backward(headers) {
		if string(header.Key) == prefix+name {
			return i
		}
	}
	return -1
}

func (c *convention) number(headers []model.Header, name string, size int) (_ int64, ok bool) {
	at := lastHeader(headers, c.prefix, name)
	if at < 0 {
		return 0, false
	}
	switch value := headers[at].Value; {
	case !c.binary:
		n, err := strconv.ParseInt(string(value), 10, 64)
		return n, err == nil
	case len(value) != size:
		return 0, false
	case size == 4:
		return int64(int32(binary.BigEndian.Uint32(value))), true
	default:
		return int64(binary.BigEndian.Uint64(value)), true
	}
}

// original is the record without the headers that setting it aside added. It shares no memory with c.
func (c *copied) original() model.Record {
	record := c.Record
	if by := c.convention; by != nil {
		own := 0
		if by.firstAdded != "" {
			own = max(0, lastHeader(record.Headers, by.firstAdded, ""))
		}
		record.Headers = slices.Concat(record.Headers[:own], slices.DeleteFunc(slices.Clone(record.Headers[own:]), by.isAdded))
	}
	return record.Clone()
}

func (c *convention) isAdded(header model.Header) bool {
	return slices.ContainsFunc(c.added, func(prefix string) bool { return strings.HasPrefix(string(header.Key), prefix) })
}
