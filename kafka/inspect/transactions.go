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
	if len(t.Held)+len(t.Pending) == 0 {
		return
	}
	matters := func(p model.TopicPartition) bool {
		return slices.Contains(t.Held, p) || len(t.Pending) > 0 && t.mayHoldCommits(p)
	}
	open, _ := in.transactions.get(t.now, time.Second, func() ([]model.Transaction, error) { return in.admin.OpenTransactions(ctx, t.brokers) })
	for _, transaction := range open {
		transaction.Partitions = slices.DeleteFunc(slices.Clone(transaction.Partitions), func(p model.TopicPartition) bool { return !matters(p) })
		if len(transaction.Partitions) > 0 {
			t.Transactions = append(t.Transactions, transaction)
		}
	}
}

// mayHoldCommits reports whether the group's commits go to a partition. Where the offsets topic is closed, any of its partitions may be the one.
func (t *task) mayHoldCommits(p model.TopicPartition) bool {
	own, known := t.offsetsPartition.Get()
	return p.Topic == model.OffsetsTopic && (!known || p.Partition == own)
}
