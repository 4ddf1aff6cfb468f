package consume

import (
	"context"
	"errors"
	"fmt"

	"lagtop/kafka/member"
	"lagtop/kafka/write"
	"lagtop/model"
	"lagtop/model/consumer"
)

// listener is the session's rebalance listener. It runs on the member's goroutine, and posts to the loop.
type listener struct {
	loop       *Loop
	membership *membership
	group      string
}

func (r listener) Vet(ctx context.Context, memberID string) error {
	l := r.loop
	group, err := l.client.describeGroup(ctx, r.group)
	if errors.Is(err, errGroupDenied) {
		return member.Final(err.Error())
	}
	if err != nil {
		return err
	}
	l.Post(func() { l.checkMembers(r.membership, group, memberID) })
	return l.options.mayStay(group, memberID, r.membership.share)
}

func (r listener) Rebalancing(context.Context) { r.afterFlush(r.endGeneration) }

func (r listener) endGeneration() {
	r.membership.Settled = false
	r.loop.Ledger.Rebalancing()
}

func (r listener) Revoking(_ context.Context, names []model.TopicPartition) {
	l := r.loop
	_ = l.Await(func(done func()) { l.output.Revoking(r.partitions(names), done) }) // a closed session has nothing under way
	r.afterFlush(func() {
		r.revoke(names)
		l.Note(consumer.Warning, "revoked "+model.FormatPartitions(names))
	})
}

// afterFlush holds the member up for the last commit, which is bounded, and never for the user.
func (r listener) afterFlush(then func()) {
	_ = r.loop.Await(func(done func()) { r.loop.Flush(func() { then(); done() }) }) // a closed session has nothing to commit
}

func (r listener) Lost(names []model.TopicPartition, why string) {
	r.loop.Post(func() {
		r.endGeneration()
		r.revoke(names)
		if len(names) > 0 {
			r.loop.Note(consumer.Failure, fmt.Sprintf("lost %s: %s", model.FormatPartitions(names), why))
		}
	})
}

func (r listener) revoke(names []model.TopicPartition) {
	for _, name := range names {
		delete(r.membership.assignment, name)
	}
	r.loop.revoke(r.partitions(names))
}

// partitions leaves out those whose topic is gone.
func (r listener) partitions(names []model.TopicPartition) (partitions []*Partition) {
	for _, name := range names {
		if p := r.loop.Partition(name); p != nil {
			partitions = append(partitions, p)
		}
	}
	return partitions
}

func (r listener) Assigned(generation member.Generation, added []model.TopicPartition) {
	l, m := r.loop, r.membership
	l.Post(func() {
		first := m.identity.ID == ""
		m.Settled, m.Leader, m.Generation, m.Assignor = true, generation.Leader, generation.Number, string(generation.Assignor)
		m.identity = write.Member{ID: generation.MemberID, Generation: generation.Number}
		if id := l.options.Settings.InstanceID; id != "" {
			m.identity.InstanceID = model.Some(id)
		}
		l.Ledger.Rebalanced()
		l.commitSoon()
		for _, p := range added {
			m.assignment[p] = true
			l.grant(p)
		}
		switch {
		case len(added) > 0:
			l.Note(consumer.Success, "assigned "+model.FormatPartitions(added))
		case first:
			l.Note(consumer.Info, "joined "+r.group+", with no partitions yet")
		}
	})
}

func (r listener) Trouble(err error) { r.loop.Post(func() { r.loop.memberErr = err }) }
