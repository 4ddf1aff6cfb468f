package model

import (
	"strings"
	"time"
)

// Question is what the rules would like to know of a group, beyond what every refresh reads.
type Question struct {
	Group string
	// Stalled are partitions whose commits may be pending in a transaction, and Held those that a producer's transaction holds.
	Stalled, Held []TopicPartition
	// Quotas asks for the fetch quotas that may apply to its members.
	Quotas bool
	// Keys is a partition whose backlog is to be sampled.
	Keys Maybe[TopicPartition]
	// Silent are topics of which it wants to know when they last had input.
	Silent []string
}

// Asks reports whether there is anything to find out.
func (q *Question) Asks() bool {
	return len(q.Stalled)+len(q.Held)+len(q.Silent) > 0 || q.Quotas || q.Keys.Known
}

// GroupDetails answers a [Question], as far as rights and budget allow. It is never changed once shared.
type GroupDetails struct {
	Group string
	// Pending are the partitions whose commits are pending in an open transaction, sorted.
	Pending []TopicPartition
	// Transactions are the open ones that we may describe and that may hold the group up, oldest first.
	Transactions []Transaction
	// Quotas are those that may apply to a member. QuotasDenied means that we may not describe them.
	Quotas       []FetchQuota
	QuotasDenied bool
	Keys         Maybe[KeySample]
	Inputs       []LastInput // by topic
}

// IsEmpty reports whether nothing was found, which to the rules is the same as not having asked.
func (d *GroupDetails) IsEmpty() bool {
	return len(d.Pending)+len(d.Transactions)+len(d.Quotas)+len(d.Inputs) == 0 && !d.QuotasDenied && !d.Keys.Known
}

// Transaction is an open one, as its coordinator describes it.
type Transaction struct {
	ID      string
	Began   time.Time
	Timeout time.Duration
	// Partitions has those that matter to the group: its own of the offsets topic, and those that it reads.
	Partitions []TopicPartition
}

// FetchQuota is a consumer_byte_rate, which each broker enforces by itself.
type FetchQuota struct {
	User, ClientID QuotaName
	// BytesPerSecond is shared by all the clients that have the names which the quota is set for.
	BytesPerSecond int64
}

// QuotaName is one part of a quota's entity. The zero QuotaName is absent from it.
type QuotaName struct {
	// Set means that the entity has this part, and Default that it stands for each name that has no quota of its own.
	Set, Default bool
	Name         string
}

// KeySample is the commonest key among some of a partition's unread records.
type KeySample struct {
	TopicPartition
	// Records is how many were read, Top how many of them have the commonest key, and Keyless how many have none.
	Records, Top, Keyless int
	// Key is the commonest, decoded. It is record content: it is empty in a recording, and no rule depends on it.
	Key string
}

// LastInput is when a topic last got a record, by the records' own times.
type LastInput struct {
	Topic string
	// At is unknown if the topic holds no record with a time.
	At Maybe[time.Time]
	// Rate is the offsets written in a second before that.
	Rate Maybe[float32]
}

// DetailsOf returns what has been found out about a group, or nil.
func (s *Snapshot) DetailsOf(group string) *GroupDetails {
	return find(s.Details, group, func(d *GroupDetails, group string) int { return strings.Compare(d.Group, group) })
}
