package consume

import (
	"context"
	"maps"
	"slices"
	"time"

	"lagtop/model"
	"lagtop/model/consumer"
)

// Partition is one that a session reads, or has read. An output changes only Paused.
//
// It is first granted, by the group or by being selected. It is assigned in the
// ledger once its commit is known. Then its position is found, and only then is it fetched.
type Partition struct {
	model.TopicPartition
	Granted, Assigned, Paused bool
	Log                       model.Log
	// Incarnation changes when the offsets come to mean other records, as when
	// the topic is created again. Replaced means that they have since the session began.
	Incarnation int
	Replaced    bool
	// Problem is why it cannot be read. It is tried again at retryAt.
	Problem error
	retryAt time.Time
	// AnsweredAt is when its leader last answered for it. An empty answer short of the log's end does not count.
	AnsweredAt time.Time

	// seek is the place that is still to be turned into an offset.
	seek *target
	// version rises whenever answers that are on their way have become useless.
	version int
	// busy means that a job is locating or fetching it.
	busy bool
	// minFetchBytes is raised when a fetch asked for less than the partition's next batch.
	minFetchBytes int
}

// Version changes when the partition is revoked or given a new position.
func (p *Partition) Version() int { return p.version }

// Partitions is sorted.
func (l *Loop) Partitions() []*Partition { return l.partitions }

// Partition returns nil for one that the session has never read, or whose topic is gone.
func (l *Loop) Partition(name model.TopicPartition) *Partition {
	if i, found := l.indexOf(name); found {
		return l.partitions[i]
	}
	return nil
}

func (l *Loop) indexOf(name model.TopicPartition) (int, bool) {
	return slices.BinarySearchFunc(l.partitions, name, func(p *Partition, name model.TopicPartition) int { return p.Compare(name) })
}

func namesOf(partitions []*Partition) []model.TopicPartition {
	names := make([]model.TopicPartition, len(partitions))
	for i, p := range partitions {
		names[i] = p.TopicPartition
	}
	return names
}

// grant makes a partition the session's to read.
func (l *Loop) grant(name model.TopicPartition) {
	i, found := l.indexOf(name)
	if !found {
		l.incarnations++
		p := &Partition{TopicPartition: name, Incarnation: l.incarnations, Replaced: l.topics.wasDeleted(name.Topic)}
		// --from means nothing for a partition that was made after it was given.
		if l.topics.existedAtStart(name) {
			p.seek = &target{Start: l.options.From}
		}
		l.partitions = slices.Insert(l.partitions, i, p)
	}
	l.partitions[i].Granted = true
}

func (l *Loop) revoke(partitions []*Partition) {
	for _, p := range partitions {
		if p.Granted {
			p.Granted, p.Assigned, p.Problem, p.retryAt = false, false, nil, time.Time{}
			p.version++
			l.revokes++
			l.Ledger.Revoke(p.TopicPartition)
			l.output.Revoked(p)
		}
	}
}

// stepAssignments reads the commits of the partitions that were granted.
func (l *Loop) stepAssignments() {
	if l.assigning {
		return
	}
	versions := map[*Partition]int{}
	for _, p := range l.partitions {
		if p.Granted && !p.Assigned {
			versions[p] = p.version
		}
	}
	if len(versions) == 0 {
		return
	}
	assignAll := func(commits model.Commits) {
		for p, version := range versions {
			if p.version == version {
				l.assign(p, offsetAt(commits, p.TopicPartition))
			}
		}
	}
	if l.group == "" {
		assignAll(nil)
		return
	}
	l.assigning = true
	group, joined := l.group, l.membership != nil
	names := namesOf(slices.Collect(maps.Keys(versions)))
	l.Go(func(ctx context.Context) func() {
		var commits model.Commits
		var err error
		if joined {
			commits, err = l.client.admin.StableCommits(ctx, group, names)
		} else {
			_, commits, err = l.client.groupAndCommits(ctx, group)
		}
		return func() {
			l.groupErr = err
			if err != nil {
				l.After(retryPause, func() { l.assigning = false })
				return
			}
			l.assigning = false
			assignAll(commits)
		}
	})
}

func (l *Loop) assign(p *Partition, committed model.Maybe[int64]) {
	p.Assigned = true
	if resumed := l.Ledger.Assign(p.TopicPartition, committed); resumed {
		l.commitSoon()
		return
	}
	var to target
	if p.seek != nil {
		to = *p.seek
	}
	l.seek(p, to)
}

func offsetAt(commits model.Commits, p model.TopicPartition) model.Maybe[int64] {
	commit, stored := commits[p]
	return model.Maybe[int64]{Value: commit.Offset, Known: stored}
}

// Seek starts a partition again from a place that is yet to be found.
func (l *Loop) Seek(p *Partition, to consumer.Start) { l.seek(p, target{Start: to}) }

func (l *Loop) seek(p *Partition, to target) {
	p.seek, p.Problem, p.retryAt = &to, nil, time.Time{}
	p.version++
	l.Ledger.Unseek(p.TopicPartition)
	l.output.Reset(p)
}

// Rewind forgets what was delivered of a partition, and starts again from the stored commit.
func (l *Loop) Rewind(p *Partition) {
	l.Ledger.Forget(p.TopicPartition)
	p.Assigned = false
	l.seek(p, target{})
}

// replace rewinds a partition whose offsets have come to mean other records.
func (l *Loop) replace(p *Partition) {
	l.incarnations++
	p.Log, p.Incarnation, p.Replaced = model.Log{}, l.incarnations, true
	l.Rewind(p)
}

// Limit is the offset at which a partition's records run out for now.
func (l *Loop) Limit(p *Partition) model.Offset { return l.options.Settings.Fetch.Limit(p.Log) }

// CaughtUp reports whether a partition has been fetched as far as it is known to go.
func (l *Loop) CaughtUp(p *Partition) bool {
	position, positioned := l.Ledger.FetchPosition(p.TopicPartition)
	limit, known := l.Limit(p).Get()
	return positioned && known && position.Offset >= limit
}
