package inspect

import (
	"context"
	"slices"
	"time"

	"lagtop/model"
)

// readTransactions asks whether a stalled group's commits are pending, and names the transactions that may hold it up.
func (in *Inspector) readTransactions(ctx context.Context, t *task) {
	if len(t.Stalled)+len(t.Held) == 0 {
		return
	}
	t.transactionsAt, t.Pending, t.Transactions = t.now, nil, nil
	if coordinator, known := t.group.Coordinator.Get(); known && len(t.Stalled) > 0 {
		t.Pending, _ = in.admin.PendingCommits(ctx, coordinator, t.group.Name, t.Stalled)
	}
	matter := slices.Clone(t.Held)
	if offsets := t.topic(model.OffsetsTopic); offsets != nil && len(t.Pending) > 0 {
		matter = append(matter, model.TopicPartition{Topic: offsets.Name, Partition: model.OffsetsPartition(t.group.Name, len(offsets.Leaders))})
	}
	if len(matter) == 0 {
		return
	}
	open, _ := in.transactions.get(t.now, time.Second, func() ([]model.Transaction, error) { return in.admin.OpenTransactions(ctx, t.brokers) })
	for _, transaction := range open {
		transaction.Partitions = slices.DeleteFunc(slices.Clone(transaction.Partitions), func(p model.TopicPartition) bool { return !slices.Contains(matter, p) })
		if len(transaction.Partitions) > 0 {
			t.Transactions = append(t.Transactions, transaction)
		}
	}
}

// topic may be nil.
func (t *task) topic(name string) *model.Topic {
	return (&model.Snapshot{Topics: t.topics}).Topic(name)
}
