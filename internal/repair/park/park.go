// Package park copies records to a topic where they are set aside: those that
// a change skips, and those on which a command keeps failing.
package park

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"lagtop/kafka/admin"
	"lagtop/kafka/conn"
	"lagtop/kafka/write"
	"lagtop/model"
	"lagtop/model/format"
	"lagtop/model/suggest"
)

const (
	// maxSendBytes is the most that is sent at once, unless the topic takes less or one record has more.
	maxSendBytes = 512 << 10
	// overheadBytes is more than Kafka adds to a record or a header.
	overheadBytes = 32
)

// Topic is one that records can be parked in.
type Topic struct {
	model.Topic
	// Config has an error if the settings could not be read, which needs a right that writing does not.
	Config admin.TopicConfig
}

// Find describes a topic, and refuses one that would not keep what is parked in it.
func Find(ctx context.Context, client *admin.Client, name string) (Topic, error) {
	metadata, err := client.Metadata(ctx, name)
	if err != nil {
		return Topic{}, err
	}
	topic := metadata.Topic(name)
	switch {
	case topic == nil:
		names, _ := client.TopicNames(ctx) // they are only for the hint
		return Topic{}, fmt.Errorf("cannot park: there is no topic %q that you may describe%s", name, suggest.Hint(name, names))
	case topic.Internal:
		return Topic{}, fmt.Errorf("cannot park in %s, which is Kafka's own topic", name)
	}
	configs, err := client.TopicConfigs(ctx, name)
	config := configs[name]
	config.Err = errors.Join(err, config.Err)
	if config.Compacted {
		return Topic{}, fmt.Errorf("cannot park in %s: it is compacted, and would drop records that share a key", name)
	}
	return Topic{*topic, config}, nil
}

// Writer parks one group's records. It is not safe for concurrent use.
type Writer struct {
	producer *write.Producer
	topic    Topic
	group    string

	batch                []model.Record
	batchBytes, maxBytes int
	// parked records were acknowledged. Unconfirmed ones were sent, and may or may not be in the topic.
	parked, unconfirmed int
}

// Open connects. The caller must close the writer.
func Open(ctx context.Context, cluster *conn.Writable, topic Topic, group string) (*Writer, error) {
	producer, err := write.NewProducer(ctx, cluster)
	if err != nil {
		return nil, err
	}
	w := &Writer{producer: producer, topic: topic, group: group, maxBytes: maxSendBytes}
	if limit := topic.Config.MaxMessageBytes; limit > 0 {
		w.maxBytes = min(maxSendBytes, limit/2)
	}
	return w, nil
}

// Write adds a record to the batch, having sent the batch if it was full.
func (w *Writer) Write(ctx context.Context, record *model.Record) error {
	return w.add(ctx, w.copyOf(record))
}

// WriteFailed is [Writer.Write] with one more header, which says why the record could not be processed.
func (w *Writer) WriteFailed(ctx context.Context, record *model.Record, failure error) error {
	parked := w.copyOf(record)
	parked.Headers = append(parked.Headers, header("lagtop.error", failure.Error()))
	return w.add(ctx, parked)
}

// copyOf is the record intact, with headers after its own that say where it came from. It gets
// the time of parking, because its own could be so old that retention deleted it at once.
func (w *Writer) copyOf(record *model.Record) model.Record {
	parked := record.Clone()
	// One partition's records stay together, and so in order.
	parked.TopicPartition = model.TopicPartition{Topic: w.topic.Name, Partition: record.Partition % int32(len(w.topic.Leaders))}
	parked.Timestamp = 0
	parked.Headers = slices.Concat(parked.Headers, []model.Header{
		header("lagtop.group", w.group),
		header("lagtop.topic", record.Topic),
		header("lagtop.partition", strconv.Itoa(int(record.Partition))),
		header("lagtop.offset", strconv.FormatInt(record.Offset, 10)),
		header("lagtop.timestamp", strconv.FormatInt(record.Timestamp, 10)),
	})
	return parked
}

func header(key, value string) model.Header {
	return model.Header{Key: []byte(key), Value: []byte(value)}
}

func (w *Writer) add(ctx context.Context, parked model.Record) error {
	size := parked.Size() + overheadBytes*(1+len(parked.Headers))
	if w.batchBytes+size > w.maxBytes {
		if err := w.Flush(ctx); err != nil {
			return err
		}
	}
	w.batch = append(w.batch, parked)
	w.batchBytes += size
	return nil
}

// Flush returns once every in-sync replica has all that was written.
func (w *Writer) Flush(ctx context.Context) error {
	batch := w.batch
	w.batch, w.batchBytes = nil, 0
	acknowledged, err := w.producer.SendCounted(ctx, batch)
	w.parked += acknowledged
	w.unconfirmed += len(batch) - acknowledged
	return err
}

// Discard can take nothing back from a topic. It says in a sentence what is left there, if anything.
func (w *Writer) Discard() string {
	const advice = "though none was skipped; another try parks them again."
	name, unconfirmed := w.topic.Name, format.Count(w.unconfirmed, "record")
	switch {
	case w.parked == 0 && w.unconfirmed == 0:
		return ""
	case w.parked == 0:
		return fmt.Sprintf("Up to %s may have reached topic %s, %s", unconfirmed, name, advice)
	case w.unconfirmed == 0:
		return fmt.Sprintf("A copy of %s stays in topic %s, %s", format.Count(w.parked, "record"), name, advice)
	}
	return fmt.Sprintf("A copy of %s, and perhaps of %s more, stays in topic %s, %s", format.Count(w.parked, "record"), unconfirmed, name, advice)
}

// Close closes the connections.
func (w *Writer) Close() { w.producer.Close() }
