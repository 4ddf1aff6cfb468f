package diagnose

import (
	"fmt"
	"slices"
	"time"

	"lagtop/model"
	"lagtop/model/format"
)

// pendingCommit: a consumer has sent its offsets in a transaction, and does not end it. That looks like a stall, but no record is at fault.
func pendingCommit(g *Group) *Finding {
	if g.details == nil || len(g.details.Pending) == 0 {
		return nil
	}
	severity, held := Critical, g.stuckRows()
	if g.isEmpty() {
		severity, held = Warning, g.rows(func(r row) bool { return r.lag() > 0 })
	}
	held = slices.DeleteFunc(held, func(r row) bool { return !g.awaitsOwnTransaction(r) })
	if len(held) == 0 {
		return nil
	}
	worst := held.longestWait()
	e := &pendingOffsets{backlog: held.backlog(), pending: g.details.Pending, holders: g.holdersOf(isOffsetsPartition)}
	if worst.Owner != "" {
		e.owner = g.member(worst.Owner)
	}
	return &Finding{Kind: OpenTransaction, Severity: severity, Scope: held.withWorst(worst), Member: worst.Owner, Evidence: e}
}

// awaitsOwnTransaction reports whether a row's commit, or another of the same owner, is pending in a transaction not known to have just begun.
func (g *Group) awaitsOwnTransaction(r row) bool {
	if g.details == nil {
		return false
	}
	holders := g.holdersOf(isOffsetsPartition)
	justBegan := holders.count > 0 && holders.age < minTransactionWait
	return !justBegan && slices.ContainsFunc(g.details.Pending, func(p model.TopicPartition) bool {
		pending := g.Row(p)
		sameOwner := pending != nil && r.Owner != "" && pending.Owner == r.Owner
		return p == r.TopicPartition || sameOwner
	})
}

func isOffsetsPartition(p model.TopicPartition) bool { return p.Topic == model.OffsetsTopic }

// holders are the open transactions that have written to a partition, by the oldest. There are none if we may not describe them.
type holders struct {
	count        int
	id           string
	age, timeout time.Duration
}

func (g *Group) holdersOf(accept func(model.TopicPartition) bool) (h holders) {
	if g.details == nil {
		return h
	}
	for _, t := range slices.Backward(g.details.Transactions) {
		if slices.ContainsFunc(t.Partitions, accept) {
			h = holders{count: h.count + 1, id: t.ID, age: max(0, g.Now.Sub(t.Began)), timeout: t.Timeout}
		}
	}
	return h
}

// String is a further sentence, or empty.
func (h holders) String() string {
	which := "The transactional id is"
	switch {
	case h.count == 0:
		return ""
	case h.count > 1:
		which = fmt.Sprintf("Of %d transactions that may be the one, the oldest is", h.count)
	}
	return fmt.Sprintf(" %s %s, open for %s with a timeout of %s.", which, h.id, format.Duration(h.age), format.Exact(h.timeout))
}

// timesOut completes "Kafka aborts it".
func (h holders) timesOut() string {
	if h.count == 0 {
		return "after its transaction.timeout.ms"
	}
	return "in " + about(h.timeout-h.age)
}

// pendingOffsets is the evidence of pendingCommit.
type pendingOffsets struct {
	backlog
	pending partitions
	// owner is zero if the partition has none.
	owner   member
	holders holders
}

func (p *pendingOffsets) Sentence() string {
	who := "a consumer"
	if p.owner != (member{}) {
		who = p.owner.String()
	}
	return fmt.Sprintf("The commit of %s is pending in a transaction: %s has sent its offsets and has not ended it, so no record is at fault.%s %s.",
		p.pending, who, p.holders, capital(p.wait()))
}

func (p *pendingOffsets) Step() Step {
	return Step{Advice: "Restart that consumer: a producer that starts with the same transactional.id aborts the transaction. Otherwise Kafka aborts it " + p.holders.timesOut() + "."}
}
