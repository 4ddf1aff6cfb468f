package admin

import (
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kbin"

	"lagtop/model"
)

// DecodeConsumer fills in a classic consumer's Topics and Assigned, or marks it Unreadable.
// Both inputs are empty during a rebalance. It reads only what every version
// begins with: some clients claim a version whose later fields they do not write.
func DecodeConsumer(m *model.Member, subscription, assignment []byte) {
	var subscribed, assigned bool
	m.Topics, subscribed = decodeList(subscription, func(r *kbin.Reader, topics []string) []string { return append(topics, r.String()) })
	m.Assigned, assigned = decodeList(assignment, func(r *kbin.Reader, partitions []model.TopicPartition) []model.TopicPartition {
		topic := r.String()
		n := r.ArrayLen()
		for partitions = slices.Grow(partitions, int(max(0, n))); n > 0 && r.Ok(); n-- {
			partitions = append(partitions, model.TopicPartition{Topic: topic, Partition: r.Int32()})
		}
		return partitions
	})
	m.Unreadable = !subscribed || !assigned
	slices.Sort(m.Topics)
	slices.SortFunc(m.Assigned, model.TopicPartition.Compare)
}

// decodeList reads a version and then an array.
func decodeList[T any](encoded []byte, element func(*kbin.Reader, []T) []T) (list []T, ok bool) {
	if len(encoded) == 0 {
		return nil, true
	}
	r := kbin.Reader{Src: encoded}
	version := r.Int16()
	for n := r.ArrayLen(); n > 0 && r.Ok(); n-- {
		list = element(&r, list)
	}
	if version < 0 || !r.Ok() {
		return nil, false
	}
	return list, true
}

// Host drops the slash that Java puts before an address.
func Host(host string) string { return strings.TrimPrefix(host, "/") }
