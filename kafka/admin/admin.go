// Package admin asks Kafka about topics, logs, settings, groups and commits. Each
// question is written here once, for the refresh and for the commands alike.
//
// A question about many things costs one request to each broker concerned. The
// error that a method returns means that a broker gave no answer; Kafka's refusal
// of one topic, partition or group is beside the data on the others.
//
// No question changes the cluster. Metadata never creates a topic, and a group is
// looked for without FindCoordinator, which creates the offsets topic on a new
// cluster. Only [Client.AtCoordinator] sends that, for members and writers.
//
// Requests use sarama's types. kmsg encodes those that sarama lacks (share and
// streams groups), and those with long answers that mostly repeat the last: Metadata, DescribeGroups,
// ListGroups, ListOffsets and OffsetFetch. sarama decodes each anew. BenchmarkDecoding shows what that would cost for the last three.
package admin

import (
	"sync"
	"sync/atomic"

	"lagtop/kafka/conn"
	"lagtop/model"
)

// Client asks one cluster, and remembers leaders and coordinators. It is safe for concurrent use.
type Client struct {
	pool *conn.Pool
	// hasOffsetsTopic is set once a coordinator has answered, which proves that the topic exists.
	hasOffsetsTopic atomic.Bool
	allTopics       atomic.Pointer[allTopics]

	mu           sync.Mutex
	topics       map[string]model.Topic
	topicNames   map[[16]byte]string          // by id
	coordinators map[string]int32             // by group
	groupLists   map[int32]*spares[groupList] // by broker
}

// New asks through a pool, which stays the caller's to close.
func New(pool *conn.Pool) *Client {
	return &Client{
		pool: pool, topics: map[string]model.Topic{}, topicNames: map[[16]byte]string{},
		coordinators: map[string]int32{}, groupLists: map[int32]*spares[groupList]{},
	}
}

// Pool has the client's connections, and knows the brokers that the client has heard of.
func (c *Client) Pool() *conn.Pool { return c.pool }

// NullableString is unknown for the protocol's null.
func NullableString(text *string) model.Maybe[string] {
	if text == nil {
		return model.Maybe[string]{}
	}
	return model.Some(*text)
}

// nonNegative is unknown for -1, which is how Kafka says that there is no leader or epoch.
func nonNegative(value int32) model.Maybe[int32] {
	if value < 0 {
		return model.Maybe[int32]{}
	}
	return model.Some(value)
}
