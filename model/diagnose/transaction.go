package diagnose

import (
	"fmt"
	"time"

	"lagtop/model"
	"lagtop/model/format"
)

// openTransaction: a commit rests at the last stable offset. That is only information while the transaction may be an ordinary one.
func openTransaction(g *Group) *Finding {
	held := g.rows(func(r row) bool { return r.TransactionWait.Value >= max(minTransactionWait, 2*g.LongestTransaction) })
	if len(held) == 0 || g.has(Stopped, OpenTransaction) {
		return nil
	}
	worst := most(held, func(r row) time.Duration { return r.TransactionWait.Value })
	openFor := worst.TransactionWait.Value
	holders := g.holdersOf(func(p model.TopicPartition) bool { return p == worst.TopicPartition })
	f := &Finding{
		Kind: OpenTransaction, Severity: Info, Scope: held.withWorst(worst),
		Evidence: &producerTransaction{held.backlog(), worst.TopicPartition, worst.Stable.Value(), openFor, worst.Head.Time.Known(), holders},
	}
	if g.transactionHangs(openFor) {
		f.Severity = Warning
	}
	return f
}

func (g *Group) transactionHangs(openFor time.Duration) bool {
	limit := maxCheckpoint
	if longOnesWouldHaveShown := g.WatchedFor-openFor > maxCheckpoint; longOnesWouldHaveShown {
		limit = min(limit, max(maxShortTransaction, 3*g.LongestTransaction))
	}
	// After a break, the time may be only our own clock's jump.
	timeIsSure := !g.AfterBreak || g.WatchedFor > limit
	return openFor > limit && (timeIsSure || g.hadAt(OpenTransaction, Warning))
}

// producerTransaction is the evidence of openTransaction.
type producerTransaction struct {
	backlog
	worst   model.TopicPartition
	stable  int64
	openFor time.Duration
	// dated means that its first record gave openFor, which is otherwise a lower bound.
	dated   bool
	holders holders
}

func (t *producerTransaction) Sentence() string {
	openFor := format.Duration(t.openFor)
	if !t.dated {
		openFor = "at least " + openFor
	}
	return fmt.Sprintf("The commit of %s rests at the last stable offset, %s, so a producer's transaction, open for %s, probably holds it. %s behind it%s; the consumer is not at fault.%s",
		t.worst, format.Number(t.stable), openFor, capital(t.wait()), format.Agree(len(t.partitions), "", " in "+t.partitions.String()), t.holders)
}

func (t *producerTransaction) Step() Step {
	if t.holders.count > 0 {
		return Step{Advice: "If that producer hangs, restart it, which aborts the transaction. Otherwise Kafka aborts it " + t.holders.timesOut() + "."}
	}
	return Step{Advice: "Find the producer with kafka-transactions.sh describe-producers; if it is gone, find-hanging and abort end the transaction."}
}
