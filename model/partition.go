package model

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// TopicPartition names one partition.
type TopicPartition struct {
	Topic     string
	Partition int32
}

// String gives "orders/3".
func (p TopicPartition) String() string { return p.Topic + "/" + strconv.Itoa(int(p.Partition)) }

// Compare orders by topic, then by number.
func (p TopicPartition) Compare(other TopicPartition) int {
	if p.Topic != other.Topic {
		return strings.Compare(p.Topic, other.Topic)
	}
	return cmp.Compare(p.Partition, other.Partition)
}

// ByTopic has the partitions' numbers under their topics, in the order given.
func ByTopic(partitions []TopicPartition) map[string][]int32 {
	topics := map[string][]int32{}
	for _, p := range partitions {
		topics[p.Topic] = append(topics[p.Topic], p.Partition)
	}
	return topics
}

// FormatPartitions writes sorted partitions briefly: "orders/0-2,5 refunds/1".
func FormatPartitions(sorted []TopicPartition) string {
	var b strings.Builder
	for first := 0; first < len(sorted); {
		last := first
		for last+1 < len(sorted) && sorted[last+1] == (TopicPartition{sorted[last].Topic, sorted[last].Partition + 1}) {
			last++
		}
		switch {
		case first == 0:
			b.WriteString(sorted[first].String())
		case sorted[first-1].Topic == sorted[first].Topic:
			fmt.Fprintf(&b, ",%d", sorted[first].Partition)
		default:
			b.WriteString(" " + sorted[first].String())
		}
		if last > first {
			fmt.Fprintf(&b, "-%d", sorted[last].Partition)
		}
		first = last + 1
	}
	return b.String()
}

// Selection is a topic, or some of its partitions.
type Selection struct {
	Topic string
	// Partitions is sorted and without repeats; nil means all.
	Partitions []int32
}

// ParseSelection reads "orders" or "orders:0,3", as Kafka's tools do.
func ParseSelection(text string) (Selection, error) {
	topic, list, hasList := strings.Cut(text, ":")
	if topic == "" {
		return Selection{}, fmt.Errorf("%q names no topic", text)
	}
	selection := Selection{Topic: topic}
	if !hasList {
		return selection, nil
	}
	for field := range strings.SplitSeq(list, ",") {
		number, err := strconv.ParseInt(strings.TrimSpace(field), 10, 32)
		if err != nil || number < 0 {
			return Selection{}, fmt.Errorf("%q in %q is not a partition number; write it like orders:0,3", field, text)
		}
		selection.Partitions = append(selection.Partitions, int32(number))
	}
	slices.Sort(selection.Partitions)
	selection.Partitions = slices.Compact(selection.Partitions)
	return selection, nil
}

// Contains reports whether the partition is selected.
func (s Selection) Contains(p TopicPartition) bool {
	return p.Topic == s.Topic && (s.Partitions == nil || slices.Contains(s.Partitions, p.Partition))
}
