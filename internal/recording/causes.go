package recording

import (
	"strings"

	"lagtop/model"
)

func (c *coder) changes(changes *[]model.OffsetChange, was []model.OffsetChange) {
	list(c, colChanges, changes, was, nil, func(v, was *model.OffsetChange) {
		number(c, colChangeID, &v.ID, was.ID)
		c.time(colChangeTime, &v.Time, was.Time)
		text(c, colChangeText, &v.User, was.User)
		text(c, colChangeText, &v.Host, was.Host)
		text(c, colChangeText, &v.Group, was.Group)
		text(c, colChangeText, &v.Kind, was.Kind)
		text(c, colChangeText, &v.Detail, was.Detail)
		text(c, colChangeText, &v.Copy, was.Copy)
		list(c, colMoves, &v.Moves, was.Moves, nil, func(m, was *model.OffsetMove) {
			c.partition(&m.TopicPartition, &was.TopicPartition)
			maybeNumber(c, colMoveOffset, &m.From, was.From)
			maybeNumber(c, colMoveOffset, &m.To, was.To)
			c.flag(colMoveUnconfirmed, &m.Unconfirmed, was.Unconfirmed)
		})
	})
}

func (c *coder) jumps(jumps *[]model.CommitJump, was []model.CommitJump) {
	list(c, colJumps, jumps, was, nil, func(j, was *model.CommitJump) {
		c.partition(&j.TopicPartition, &was.TopicPartition)
		c.time(colJumpTime, &j.At, was.At)
		number(c, colJumpOffset, &j.From, was.From)
		number(c, colJumpOffset, &j.To, was.To)
		c.flag(colJumpOutside, &j.Outside, was.Outside)
		maybeNumber(c, colJumpOffset, &j.Next, was.Next)
		c.time(colJumpTime, &j.NextAt, was.NextAt)
	})
}

// details leaves out a sample's key, which is record content.
func (c *coder) details(details *[]model.GroupDetails, was []model.GroupDetails) {
	list(c, colDetails, details, was, func(a, b *model.GroupDetails) int { return strings.Compare(a.Group, b.Group) }, func(d, was *model.GroupDetails) {
		text(c, colDetailsGroup, &d.Group, was.Group)
		list(c, colPendingCommits, &d.Pending, was.Pending, nil, c.partition)
		list(c, colTransactions, &d.Transactions, was.Transactions, nil, c.transaction)
		list(c, colQuotas, &d.Quotas, was.Quotas, nil, func(q, was *model.FetchQuota) {
			c.quotaName(&q.User, &was.User)
			c.quotaName(&q.ClientID, &was.ClientID)
			number(c, colQuotaRate, &q.BytesPerSecond, was.BytesPerSecond)
		})
		c.flag(colQuotasDenied, &d.QuotasDenied, was.QuotasDenied)
		maybe(c, colKeySample, &d.Keys, was.Keys, c.keySample)
		list(c, colInputs, &d.Inputs, was.Inputs, nil, func(in, was *model.LastInput) {
			text(c, colInputTopic, &in.Topic, was.Topic)
			maybe(c, colInputTime, &in.At, was.At, c.time)
			maybe(c, colInputRate, &in.Rate, was.Rate, c.float)
		})
	})
}

func (c *coder) keySample(col column, k *model.KeySample, was model.KeySample) {
	c.partition(&k.TopicPartition, &was.TopicPartition)
	number(c, col, &k.Records, was.Records)
	number(c, col, &k.Top, was.Top)
	number(c, col, &k.Keyless, was.Keyless)
}

func (c *coder) transaction(t, was *model.Transaction) {
	text(c, colTransactionID, &t.ID, was.ID)
	c.time(colTransactionTimes, &t.Began, was.Began)
	c.duration(colTransactionTimes, &t.Timeout, was.Timeout)
	list(c, colTransactionPartitions, &t.Partitions, was.Partitions, nil, c.partition)
}

func (c *coder) quotaName(n, was *model.QuotaName) {
	c.flag(colQuotaName, &n.Set, was.Set)
	c.flag(colQuotaName, &n.Default, was.Default)
	text(c, colQuotaName, &n.Name, was.Name)
}
