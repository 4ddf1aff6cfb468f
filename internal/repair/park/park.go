package repair

import (
	"context"
	"slices"
	"strconv"

	"lagtop/kafka/conn"
	"lagtop/kafka/write"
	"lagtop/model"
)

const (
	// parkBatch is the most bytes that are sent at once, unless the topic takes less or one record has more.
	parkBatch = 512 << 10
	// framing is above what Kafka adds to a record or a header.
	framing = 32
)

// Parked is a record as it goes to another topic: intact, with headers after its
// own that say where it came from. It gets the time of parking, because its own
// could be so old that the topic's retention deleted it at once.
func Parked(record *model.Record, group string, to *model.Topic) model.Record {
	parked := record.Clone()
	// One partition's records stay together, and so in order.
	parked.TopicPartition = model.TopicPartition{Topic: to.Name, Partition: record.Partition % int32(len(to.Leaders))}
	parked.Timestamp = 0
	parked.Headers = slices.Concat(parked.Headers, []model.Header{
		{Key: []byte("lagtop.group"), Value: []byte(group)},
		{Key: []byte("lagtop.topic"), Value: []byte(record.Topic)},
		{Key: []byte("lagtop.partition"), Value: strconv.AppendInt(nil, int64(record.Partition), 10)},
		{Key: []byte("lagtop.offset"), Value: strconv.AppendInt(nil, record.Offset, 10)},
		{Key: []byte("lagtop.timestamp"), Value: strconv.AppendInt(nil, record.Timestamp, 10)},
	})
	return parked
}

// topicKeeper parks records in a topic.
type topicKeeper struct {
	producer *write.Producer
	topic    *model.Topic
	group    string

	batch       []model.Record
	size, limit int
}

func openTopic(ctx context.Context, cluster *conn.Writable, topic *model.Topic, destination write.Destination, group string) (keeper, error) {
	producer, err := write.NewProducer(ctx, cluster)
	if err != nil {
		return nil, err
	}
	k := &topicKeeper{producer: producer, topic: topic, group: group, limit: parkBatch}
	if destination.MaxBatch > 0 {
		k.limit = min(parkBatch, destination.MaxBatch/2)
	}
	return k, nil
}

func (k *topicKeeper) keep(record *model.Record) error {
	parked := Parked(record, k.group, k.topic)
	size := parked.Size() + framing*(1+len(parked.Headers))
	if k.size+size > k.limit {
		if err := k.secure(); err != nil {
			return err
		}
	}
	k.batch, k.size = append(k.batch, parked), k.size+size
	return nil
}

func (k *topicKeeper) secure() error {
	batch := k.batch
	k.batch, k.size = nil, 0
	return k.producer.Send(batch)
}

func (k *topicKeeper) close() { k.producer.Close() }
