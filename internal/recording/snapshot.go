package recording

import (
	"cmp"
	"strings"
	"time"

	"lagtop/model"
)

// snapshot describes a refresh, given the one before. The guesses are part of the format.
func (c *coder) snapshot(s, was *model.Snapshot) {
	c.sharing = !c.reading
	c.flag(colSharing, &c.sharing, false)
	c.time(colTime, &s.Time, was.Time)
	text(c, colClusterID, &s.ClusterID, was.ClusterID)
	list(c, colBrokers, &s.Brokers, was.Brokers, nil, func(b, was *model.Broker) {
		number(c, colBrokerID, &b.ID, was.ID)
		text(c, colBrokerAddress, &b.Address, was.Address)
	})
	list(c, colTopics, &s.Topics, was.Topics, func(a, b *model.Topic) int { return strings.Compare(a.Name, b.Name) }, c.topic)
	list(c, colProblems, &s.Problems, was.Problems, nil, func(p, was *model.Problem) {
		text(c, colProblem, &p.Message, was.Message)
	})
	c.offsetLog(&s.OffsetLog, was)
	if !shared(c, &s.Past, was.Past) {
		c.past(&s.Past, was.Past)
	}
	if !shared(c, &s.Rebuilt, was.Rebuilt) {
		c.rebuilt(&s.Rebuilt, was.Rebuilt)
	}
	c.changes(&s.Changes, was.Changes)
	c.details(&s.Details, was.Details)

	// The groups of one coordinator are read together.
	readAt := map[model.Maybe[int32]]time.Time{}
	list(c, colGroups, &s.Groups, was.Groups, func(a, b *model.Group) int { return strings.Compare(a.Name, b.Name) }, func(g, was *model.Group) {
		c.group(g, was)
		c.time(colGroupReadAt, &g.ReadAt, cmp.Or(readAt[asRead(g.Coordinator)], s.Time))
		readAt[asRead(g.Coordinator)] = g.ReadAt
		if !shared(c, &g.Rows, was.Rows) {
			c.rows(g, was, s.OffsetLog.Group(g.Name))
		}
	})
}

func (c *coder) topic(t, was *model.Topic) {
	text(c, colTopicName, &t.Name, was.Name)
	id := string(t.ID[:])
	text(c, colTopicID, &id, string(was.ID[:]))
	if c.reading {
		copy(t.ID[:], id)
	}
	c.flag(colTopicInternal, &t.Internal, was.Internal)
	list(c, colLeaders, &t.Leaders, was.Leaders, nil, func(id, was *int32) { number(c, colLeader, id, *was) })
	c.duration(colRetentionTime, &t.Retention.Time, was.Retention.Time)
	number(c, colRetentionBytes, &t.Retention.Bytes, was.Retention.Bytes)
	c.flag(colCompacted, &t.Compacted, was.Compacted)
}

func (c *coder) group(g, was *model.Group) {
	text(c, colGroupName, &g.Name, was.Name)
	text(c, colGroupStatus, &g.Status, was.Status)
	text(c, colGroupType, &g.Type, was.Type)
	text(c, colProtocolType, &g.ProtocolType, was.ProtocolType)
	text(c, colGroupState, &g.State, was.State)
	maybeNumber(c, colCoordinator, &g.Coordinator, was.Coordinator)
	text(c, colAssignor, &g.Assignor, was.Assignor)
	maybeNumber(c, colGroupEpoch, &g.Epoch, was.Epoch)
	maybeNumber(c, colAssignmentEpoch, &g.AssignmentEpoch, was.AssignmentEpoch)
	c.flag(colMembersHidden, &g.MembersHidden, was.MembersHidden)
	list(c, colMembers, &g.Members, was.Members, func(a, b *model.Member) int { return strings.Compare(a.ID, b.ID) }, c.member)
}

func (c *coder) member(m, was *model.Member) {
	text(c, colMemberID, &m.ID, was.ID)
	text(c, colClientID, &m.ClientID, was.ClientID)
	text(c, colHost, &m.Host, was.Host)
	c.maybeText(colInstanceID, &m.InstanceID, was.InstanceID)
	list(c, colSubscriptions, &m.Topics, was.Topics, nil, func(name, was *string) { text(c, colSubscription, name, *was) })
	text(c, colPattern, &m.Pattern, was.Pattern)
	list(c, colAssigned, &m.Assigned, was.Assigned, nil, c.partition)
	list(c, colTarget, &m.Target, was.Target, nil, c.partition)
	maybeNumber(c, colMemberEpoch, &m.Epoch, was.Epoch)
	c.flag(colUnreadable, &m.Unreadable, was.Unreadable)
}

func (c *coder) partition(p, was *model.TopicPartition) {
	text(c, colPartitionTopic, &p.Topic, was.Topic)
	number(c, colPartitionNumber, &p.Partition, was.Partition)
}

// rows describes a group's rows. commits may be nil.
func (c *coder) rows(g, before *model.Group, commits *model.GroupCommits) {
	list(c, colRows, &g.Rows, before.Rows, func(a, b *model.Row) int { return a.Compare(b.TopicPartition) }, func(r, was *model.Row) {
		c.row(r, was, g, commits)
		// A fresh row without a time of its own is stored with its group's.
		groupReadAt := model.TimestampOf(g.ReadAt)
		readAt, guess := r.ReadAt, groupReadAt
		if !r.Stale {
			readAt = cmp.Or(readAt, groupReadAt)
		}
		switch isEarlierRow := was.TopicPartition == r.TopicPartition; {
		case r.Stale && isEarlierRow:
			guess = cmp.Or(was.ReadAt, model.TimestampOf(before.ReadAt))
		case r.Stale && was.Topic != "":
			guess = cmp.Or(was.ReadAt, groupReadAt)
		case r.Stale:
			guess = 0
		}
		if c.timestamp(colRowReadAt, &readAt, guess); c.reading && (r.Stale || readAt != groupReadAt) {
			r.ReadAt = readAt
		}
	})
}

// row leaves out the commit's metadata, since a consumer may put anything there.
func (c *coder) row(r, was *model.Row, g *model.Group, commits *model.GroupCommits) {
	c.partition(&r.TopicPartition, &was.TopicPartition)
	text(c, colOwner, &r.Owner, was.Owner)
	c.offset(colEnd, &r.End, was.End)
	c.offset(colStart, &r.Start, was.Start)
	c.offset(colStable, &r.Stable, guessOffset(was.Stable, was.End, r.End))
	c.offset(colCommitted, &r.Committed, guessOffset(was.Committed, was.End, r.End))
	c.fault(&r.Fault, was.Fault)

	committedAt := was.CommittedAt
	if trail := commits.Trail(r.TopicPartition); trail != nil {
		committedAt = trail.At
	}
	c.maybeTimestamp(colCommittedAt, &r.CommittedAt, was.CommittedAt, committedAt)
	c.head(&r.Head, &was.Head, g.ReadAt)

	c.flag(colShared, &r.Shared, was.Shared)
	c.offset(colShareLag, &r.ShareLag, was.ShareLag)
	c.flag(colUnsubscribed, &r.Unsubscribed, was.Unsubscribed)
	c.flag(colStale, &r.Stale, was.Stale)
}

// guessOffset guesses that an offset stays at the end of its log if it was there, and otherwise stays put.
func guessOffset(offset, endWas, end model.Offset) model.Offset {
	if offset == endWas && end.Known() {
		return end
	}
	return offset
}

// fault stores a log's as its word, which is empty for none.
func (c *coder) fault(fault *model.Status, guess model.Status) {
	wordOf := func(s model.Status) string {
		if s == model.StatusOK {
			return ""
		}
		return s.String()
	}
	word := wordOf(*fault)
	if text(c, colFault, &word, wordOf(guess)); c.reading && word != "" {
		var known bool
		if *fault, known = model.ParseStatus(word); !known {
			c.fail(errMalformed)
		}
	}
}

func (c *coder) head(h, was *model.Head, now time.Time) {
	c.flag(colNothingToRead, &h.NothingToRead, was.NothingToRead)
	c.flag(colEstimated, &h.Estimated, was.Estimated)
	c.flag(colAtLeast, &h.AtLeast, was.AtLeast)
	c.flag(colUndated, &h.Undated, was.Undated)
	c.flag(colInTransaction, &h.InTransaction, was.InTransaction)
	c.flag(colTransactional, &h.Transactional, was.Transactional)
	c.float(colOffsetBytes, &h.OffsetBytes, was.OffsetBytes)
	c.maybeTimestamp(colHeadTime, &h.Time, was.Time, cmp.Or(was.Time, model.TimestampOf(now)))
}
