package journal

import (
	"time"

	"lagtop/model"
)

// Replay is the kind of an entry that changes no offset and has no group, and whose [Entry.Sending] is set.
const Replay Kind = "replay"

// Sending is what a replay has sent. It is saved before each round of batches, and after the last.
type Sending struct {
	// Total is how many records it set out to send.
	Total int64 `json:"total"`
	// Sent are the records that Kafka is known to have.
	Sent []Sent `json:"sent"`
	// Unconfirmed batches left at SentAt, and have had no answer. Each is in its log whole, under ProducerID, or not at all.
	Unconfirmed []Unconfirmed `json:"unconfirmed,omitempty"`
	ProducerID  int64         `json:"producer_id"`
	SentAt      time.Time     `json:"sent_at"`
}

// Sent is a run of records, named by where they first were, and the topic that they were sent to.
type Sent struct {
	To        string `json:"to"`
	Topic     string `json:"topic"`
	Partition int32  `json:"partition"`
	First     int64  `json:"first"`
	Last      int64  `json:"last"`
	Earliest  int64  `json:"earliest"`
	Latest    int64  `json:"latest"`
}

// Unconfirmed is a batch that may or may not have been appended to a partition, at or after the offset From.
type Unconfirmed struct {
	Topic     string `json:"topic"`
	Partition int32  `json:"partition"`
	From      int64  `json:"from"`
	Records   []Sent `json:"records"`
}

// SentTo lists a set's records as sent to a topic.
func SentTo(topic string, records *model.RecordSet) (sent []Sent) {
	for _, s := range records.Spans() {
		sent = append(sent, Sent{topic, s.Topic, s.Partition, s.First, s.Last, s.Earliest, s.Latest})
	}
	return sent
}

// Span is the records.
func (s Sent) Span() model.RecordSpan {
	return model.RecordSpan{
		TopicPartition: model.TopicPartition{Topic: s.Topic, Partition: s.Partition},
		First:          s.First, Last: s.Last, Earliest: s.Earliest, Latest: s.Latest,
	}
}

// Count is the number of records that Kafka is known to have.
func (s *Sending) Count() (count int64) {
	for _, sent := range s.Sent {
		count += sent.Span().Len()
	}
	return count
}

// Result is "done", "partial", "failed" or "unknown".
func (s *Sending) Result() string {
	switch count := s.Count(); {
	case len(s.Unconfirmed) > 0:
		return "unknown"
	case count == 0:
		return "failed"
	case count < s.Total:
		return "partial"
	}
	return "done"
}
