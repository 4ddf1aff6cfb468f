package demo

import (
	"errors"
	"time"

	"github.com/IBM/sarama"
)

// sampleTopic is read by a group with no members, so it is where a user tries
// the consume pane. It has one of each thing that the pane can show.
const sampleTopic = "invoices"

// sampleAge is how far behind that group is.
const sampleAge = 3 * day

// makeUnusual changes a record if it is one of the few that lie just after the group's commit.
func makeUnusual(record *sarama.Record, partition int32, afterCommit int64) {
	switch {
	case partition == 1 && afterCommit == 2:
		record.Value = nil
	case partition == 2 && afterCommit == 5:
		record.Value = []byte("%PDF-1.7\n%\xe2\xe3\xcf\xd3\n1 0 obj\n<< /Type /Catalog /Pages 2 0 R >>\nendobj\n")
	}
}

// transact ends the topic with a committed transaction and an aborted one.
func (p *producer) transact() error {
	config := clientConfig("accounts")
	config.Producer.Idempotent, config.Producer.Transaction.ID = true, "accounts"
	config.Producer.RequiredAcks, config.Producer.Return.Successes = sarama.WaitForAll, true
	config.Producer.Partitioner, config.Net.MaxOpenRequests = sarama.NewManualPartitioner, 1
	writer, err := sarama.NewSyncProducer([]string{p.demo.Addr()}, config)
	if err != nil {
		return err
	}
	for _, end := range []func() error{writer.CommitTxn, writer.AbortTxn} {
		var messages []*sarama.ProducerMessage
		for range 2 {
			key, value := p.shop.invoice()
			messages = append(messages, &sarama.ProducerMessage{Topic: sampleTopic, Key: sarama.StringEncoder(key), Value: sarama.StringEncoder(value), Timestamp: time.Now()})
		}
		err = errors.Join(err, writer.BeginTxn(), writer.SendMessages(messages), end())
	}
	return errors.Join(err, writer.Close())
}
