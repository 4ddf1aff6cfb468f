package admin

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/IBM/sarama"
	"github.com/twmb/franz-go/pkg/kmsg"

	"lagtop/kafka/conn"
	"lagtop/model"
)

// PendingCommits asks a coordinator, with no retry, which of a group's partitions have a commit pending in an open transaction. They are sorted.
func (c *Client) PendingCommits(ctx context.Context, coordinator int32, group string, partitions []model.TopicPartition) (pending []model.TopicPartition, _ error) {
	fetched, err := c.fetchGroup(ctx, coordinator, group, partitions, true)
	if err != nil {
		return nil, err
	}
	for _, commit := range fetched.commits {
		if commit.code == sarama.ErrUnstableOffsetCommit {
			pending = append(pending, commit.TopicPartition)
		}
	}
	slices.SortFunc(pending, model.TopicPartition.Compare)
	return pending, Refused(fetched.code)
}

// maxDescribedTransactions is how many of one broker's are described.
const maxDescribedTransactions = 1000

// OpenTransactions asks the brokers for the open transactions that we may describe, oldest first. Kafka
// leaves out the partitions of topics that we may not describe. It needs Kafka 3.0.
func (c *Client) OpenTransactions(ctx context.Context, brokers []model.Broker) (open []model.Transaction, err error) {
	for _, broker := range brokers {
		described, failure := conn.Call(ctx, c.pool, broker.ID, describeOpenTransactions)
		open, err = append(open, described...), errors.Join(err, failure)
	}
	slices.SortFunc(open, func(a, b model.Transaction) int { return cmp.Or(a.Began.Compare(b.Began), cmp.Compare(a.ID, b.ID)) })
	return open, err
}

func describeOpenTransactions(broker *conn.Conn) (open []model.Transaction, _ error) {
	const ongoing, anyDuration = sarama.TransactionStateOngoing, -1
	if broker.MaxVersion(kmsg.ListTransactions) < 0 {
		return nil, nil
	}
	listed, err := broker.ListTransactions(&sarama.ListTransactionsRequest{StateFilters: []string{ongoing}, DurationFilter: anyDuration})
	if err != nil || len(listed.TransactionStates) == 0 {
		return nil, err
	}
	request := &sarama.DescribeTransactionsRequest{}
	for _, t := range listed.TransactionStates[:min(len(listed.TransactionStates), maxDescribedTransactions)] {
		request.TransactionalIDs = append(request.TransactionalIDs, t.TransactionalID)
	}
	described, err := broker.DescribeTransactions(request)
	if err != nil {
		return nil, err
	}
	for _, t := range described.TransactionStates {
		if t.ErrorCode != sarama.ErrNoError || t.TransactionState != ongoing {
			continue
		}
		transaction := model.Transaction{ID: t.TransactionalID, Began: time.UnixMilli(t.TransactionStartTime), Timeout: t.TransactionTimeout}
		for _, topic := range t.Topics {
			for _, number := range topic.Partitions {
				transaction.Partitions = append(transaction.Partitions, model.TopicPartition{Topic: topic.Topic, Partition: number})
			}
		}
		open = append(open, transaction)
	}
	return open, nil
}
