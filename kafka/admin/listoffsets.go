package admin

import (
	"cmp"
	"context"
	"slices"

	"github.com/IBM/sarama"
	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kmsg"

	"lagtop/kafka/conn"
	"lagtop/model"
)

// listOffsetsVersion is recent enough for every [Query].
const listOffsetsVersion = 7

// listOffsets answers by index in the set.
func (c *Client) listOffsets(ctx context.Context, leader int32, set PartitionSet, query func(model.TopicPartition) Query) ([]Listed, error) {
	return c.listOffsetsIn(ctx, new(listOffsetsMemory), leader, set, query)
}

// listOffsetsIn is [Client.listOffsets] with an answer that is part of memory.
func (c *Client) listOffsetsIn(ctx context.Context, memory *listOffsetsMemory, leader int32, set PartitionSet, query func(model.TopicPartition) Query) ([]Listed, error) {
	request := &listOffsetsRequest{set: set, query: query}
	answer := &listOffsetsAnswer{listOffsetsMemory: memory, set: set}
	err := c.pool.Do(ctx, leader, func(broker *conn.Conn) error {
		request.Version = listOffsetsVersion
		return broker.Request(request, answer)
	})
	if err != nil {
		return nil, err
	}
	for i, p := range set {
		if answer.Version < listOffsetsVersion && query(p) == Latest() {
			memory.listed[i] = Listed{Err: sarama.ErrUnsupportedVersion} // an older broker takes it for a time
		}
	}
	return memory.listed, nil
}

// listOffsetsMemory can be reused from one request to the next.
type listOffsetsMemory struct {
	answerBuffer
	// listed has an entry for each of the partitions.
	listed []Listed
}

// expect marks each of the partitions as left out, until it is found in an answer.
func (m *listOffsetsMemory) expect(set PartitionSet) {
	m.listed = slices.Grow(m.listed[:0], len(set))
	for range set {
		m.listed = append(m.listed, Listed{Err: ErrLeftOut})
	}
}

// listOffsetsRequest encodes straight from its set.
type listOffsetsRequest struct {
	kmsg.ListOffsetsRequest
	set   PartitionSet
	query func(model.TopicPartition) Query
}

// AppendTo implements [kmsg.Request].
func (r *listOffsetsRequest) AppendTo(dst []byte) []byte {
	const consumer, noEpoch, usualPartitionBytes = -1, -1, 24
	dst = slices.Grow(dst, usualPartitionBytes*len(r.set))
	appendLength, appendName, noTags := kbin.AppendArrayLen, kbin.AppendString, ""
	if r.IsFlexible() {
		appendLength, appendName, noTags = kbin.AppendCompactArrayLen, kbin.AppendCompactString, "\x00"
	}
	var isolation sarama.IsolationLevel
	for _, p := range r.set {
		isolation = max(isolation, r.query(p).isolation)
	}
	if dst = kbin.AppendInt32(dst, consumer); r.Version >= 2 {
		dst = kbin.AppendInt8(dst, int8(isolation))
	}
	dst = appendLength(dst, r.set.topicCount())
	for _, partitions := range r.set.topics() {
		dst = appendLength(appendName(dst, partitions[0].Topic), len(partitions))
		for _, p := range partitions {
			if dst = kbin.AppendInt32(dst, p.Partition); r.Version >= 4 {
				dst = kbin.AppendInt32(dst, noEpoch)
			}
			dst = append(kbin.AppendInt64(dst, r.query(p).timestamp), noTags...)
		}
		dst = append(dst, noTags...)
	}
	return append(dst, noTags...)
}

// listOffsetsAnswer decodes straight into its memory.
type listOffsetsAnswer struct {
	kmsg.ListOffsetsResponse
	*listOffsetsMemory
	set PartitionSet
}

// ReadFrom implements [kmsg.Response].
func (a *listOffsetsAnswer) ReadFrom(src []byte) error {
	if a.expect(a.set); !a.IsFlexible() {
		return a.readOld(src)
	}
	r := kbin.Reader{Src: src}
	a.ThrottleMillis = r.Int32()
	for topics := r.CompactArrayLen(); topics > 0 && r.Ok(); topics-- {
		asked := a.set.rangeOf(r.UnsafeCompactString())
		for n := r.CompactArrayLen(); n > 0 && r.Ok(); n-- {
			a.take(asked, &kmsg.ListOffsetsResponseTopicPartition{
				Partition: r.Int32(), ErrorCode: r.Int16(), Timestamp: r.Int64(), Offset: r.Int64(), LeaderEpoch: r.Int32(),
			})
			skipTags(&r)
		}
		skipTags(&r)
	}
	return r.Complete()
}

// readOld decodes an answer from before Kafka 2.8.
func (a *listOffsetsAnswer) readOld(src []byte) error {
	err := a.ListOffsetsResponse.ReadFrom(src)
	for _, topic := range a.Topics {
		asked := a.set.rangeOf(topic.Topic)
		for i := range topic.Partitions {
			a.take(asked, &topic.Partitions[i])
		}
	}
	return err
}

// take stores the answer for a partition of the topic that has that range in the set.
func (a *listOffsetsAnswer) take(topic indexRange, p *kmsg.ListOffsetsResponseTopicPartition) {
	i, asked := slices.BinarySearchFunc(a.set[topic.from:topic.until], p.Partition, func(a model.TopicPartition, b int32) int { return cmp.Compare(a.Partition, b) })
	switch {
	case asked && p.ErrorCode == 0:
		a.listed[topic.from+i] = Listed{Offset: model.OffsetOf(p.Offset), Timestamp: p.Timestamp}
	case asked:
		a.listed[topic.from+i].Err = sarama.KError(p.ErrorCode)
	}
}
