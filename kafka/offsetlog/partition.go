package offsetlog

import (
	"slices"
	"time"

	"lagtop/kafka/fetch"
	"lagtop/model"
)

// leadInOffsets is how many offsets before the horizon are read, budget allowing,
// to learn how groups stood before their first rebalance after it.
const leadInOffsets = 50_000

// partition is how far one partition of the offsets topic has been read. It belongs to
// the job that has it, or else to the reader.
type partition struct {
	number int32
	// inJob means that a job has it, and named that it has had a named group's budget.
	inJob, named bool
	// budget is the bytes that it may spend on getting to the log's end, and bytesLeft what remains of that.
	budget, bytesLeft int64
	// retryAt is when it is read again after a failure.
	retryAt time.Time

	// While backfill is set the past is being read. Otherwise next is the offset to fetch, if there is one yet.
	backfill *backfill
	next     model.Maybe[int64]
	// cutShort means that the last backfill stopped before its floor.
	cutShort bool
	parser   parser
	// lookBack is for the next backfill. lookedBack has the groups for whose roles there has been one, and is nil if there is no more to read.
	lookBack      lookBack
	lookedBack    map[string]bool
	lateLookBacks int

	coverage model.Coverage
	// dated means that coverage.Since is final: the stretch has a record, or starts the log.
	dated bool
	// newest is the time stamp of the latest record that was read.
	newest int64
	groups map[string]*trails
	// changed has the groups whose trails have changed since they were last handed over.
	changed map[string]*trails
	// restarted means that the trails handed over so far are void.
	restarted bool
}

// update is what one partition adds to a snapshot.
type update struct {
	partition int32
	at        time.Time
	coverage  model.Coverage
	records   []model.GroupRecord
	skipped   int64
	// sampledGroups have records in the partition.
	sampledGroups []string
	// commits replace those of the same groups or, if replace is set, all of the partition's.
	commits []model.GroupCommits
	replace bool
	// past is set if a backfill has ended, and newest is the time of the latest record so far.
	past   *pastSigns
	newest time.Time
	// transactional means that some group of the partition commits in transactions.
	transactional bool
	// memoryBytes is roughly what records take up.
	memoryBytes int64
}

func (p *partition) name() model.TopicPartition {
	return model.TopicPartition{Topic: model.OffsetsTopic, Partition: p.number}
}

func (p *partition) positioned() bool { return p.backfill != nil || p.next.Known }

// forgetPosition has the past read again.
func (p *partition) forgetPosition() { p.backfill, p.next = nil, model.Maybe[int64]{} }

// giveNamedBudget also has the past read again, the first time, if the smaller budget did not reach the horizon.
func (p *partition) giveNamedBudget(budget int64, horizon time.Time) {
	shortOfHorizon := p.backfill != nil || p.cutShort && p.coverage.Since.After(horizon)
	if !p.named && shortOfHorizon {
		p.forgetPosition()
	}
	p.named, p.budget, p.bytesLeft = true, budget, max(p.bytesLeft, budget/2)
}

// start begins to read the past. recent is the first offset after the horizon, or the end.
func (p *partition) start(start, recent, end int64, endAt time.Time) {
	p.restartAt(end, endAt)
	p.next, p.bytesLeft, p.cutShort = model.Some(end), p.budget, false
	if floor := max(start, recent-leadInOffsets); floor < end {
		p.backfill = newBackfill(floor, end, endAt, p.budget)
		p.backfill.lookBack, p.backfill.logStart = p.lookBack, start
	}
}

// restartAt starts a new stretch, and forgets the trails, which a commit that was not read could make wrong.
func (p *partition) restartAt(offset int64, now time.Time) {
	p.groups, p.changed, p.restarted = map[string]*trails{}, map[string]*trails{}, true
	p.coverage, p.dated = model.Coverage{Stretch: offset}, offset == 0
	if !p.dated {
		p.coverage.Since = now
	}
}

func (p *partition) want() fetch.Want {
	want := fetch.Want{TopicPartition: p.name(), Offset: p.next.Value}
	if p.backfill != nil {
		want.Offset, want.MaxBytes = p.backfill.next()
	}
	return want
}

// follow applies the entries of a fetch from next, which was sent at asked. If the partition has fallen
// further behind than its budget pays for, it turns to the newest records.
func (p *partition) follow(part *fetch.Part, entries []entry, wanted filter, asked time.Time) update {
	var u update
	for i := range entries {
		p.apply(&entries[i], &u, wanted, asked)
	}
	p.next = model.Some(part.Next)
	p.bytesLeft -= int64(part.Bytes) + u.memoryBytes
	switch end := part.Log.End.Value(); {
	case part.Next >= end:
		p.coverage.ReadAt, p.bytesLeft = asked, p.budget
	case p.bytesLeft <= 0:
		p.backfill = newBackfill(part.Next, end, asked, p.budget)
		p.backfill.continues = true
	}
	return p.complete(u, p.coverage.ReadAt.Equal(asked))
}

// finishBackfill applies what the backfill has read, oldest first, and goes on from the end at which it began.
func (p *partition) finishBackfill(wanted filter, timedOut bool) update {
	b, failure := p.backfill, p.coverage.Failure
	if !b.continues || !b.done() {
		p.restartAt(b.until, b.endAt)
	}
	var u update
	for name, group := range b.groups {
		p.change(name).reserve(group.partitions)
	}
	b.mergeRewinds()
	for _, page := range slices.Backward(b.kept) {
		for i := range slices.Backward(page) {
			p.apply(&page[i], &u, wanted, b.endAt)
		}
	}
	p.parser.forgetKeys() // most are of groups that commit no more
	p.backfill, p.next, p.bytesLeft, p.cutShort = nil, model.Some(b.end), p.budget, b.until > b.leadIn
	p.coverage.ReadAt, p.coverage.TimedOut, p.coverage.Failure = b.endAt, timedOut && p.cutShort, failure
	if !b.continues {
		u.past = b.signs(p.coverage)
		p.noteLookBack(b)
		p.lookBack.backlogs = nil
	}
	return p.complete(u, true)
}

func (p *partition) apply(e *entry, u *update, wanted filter, asked time.Time) {
	if e.kind == entryGap {
		p.coverage, p.dated = model.Coverage{Stretch: e.offset, Since: asked}, false
	}
	p.newest = max(p.newest, e.timestamp)
	if !p.dated && e.timestamp > 0 {
		p.coverage.Since, p.dated = e.time(), true
	}
	switch e.kind {
	case entryCommit:
		p.change(e.key.group).commit(e.key.topicPartition(), e.committed, model.UnixMilli(e.timestamp), p.coverage.Stretch)
	case entryCommitDeleted:
		p.change(e.key.group).remove(e.key.topicPartition())
		delete(p.parser.keys, e.key.encoded)
	case entryGroup:
		p.applyGroup(e, u, wanted)
	case entryTime, entryGap:
	}
}

func (p *partition) applyGroup(e *entry, u *update, wanted filter) {
	record := *e.group
	record.Stretch, record.Offset, record.Time = p.coverage.Stretch, e.offset, e.time()
	if record.Kind == model.RecordClassic {
		if record.StateAt.IsZero() {
			record.StateAt = record.Time
		}
		var emptySince model.Timestamp
		if !record.Deleted && len(record.Members) == 0 {
			emptySince = model.TimestampOf(record.StateAt)
		}
		p.change(record.Group).emptySince = emptySince
	}
	affordable := u.memoryBytes < 2*max(p.budget, maxFetchBytes)
	if commits := p.groups[record.Group]; commits != nil && affordable && wanted.needsTrails(e) {
		record.Trails = commits.within(p.coverage.Stretch)
	}
	u.records = append(u.records, record)
	u.memoryBytes += e.memoryBytes() + int64(trailBytes*len(record.Trails))
}

func (p *partition) change(group string) *trails {
	if t := p.changed[group]; t != nil {
		return t
	}
	if p.groups[group] == nil {
		p.groups[group] = &trails{}
	}
	p.changed[group] = p.groups[group]
	return p.groups[group]
}

// complete fills in the rest of an update. Trails are handed over only at the log's end, where they are the latest.
func (p *partition) complete(u update, atEnd bool) update {
	u.partition, u.at, u.coverage = p.number, time.Now(), p.coverage
	if p.newest > 0 {
		u.newest = time.UnixMilli(p.newest)
	}
	u.transactional = p.parser.transactional
	u.skipped, p.parser.skipped = p.parser.skipped, 0
	u.sampledGroups, p.parser.newlySampled = p.parser.newlySampled, nil
	u.replace, p.restarted = p.restarted, false
	if !atEnd {
		return u
	}
	u.commits = make([]model.GroupCommits, 0, len(p.changed))
	for name, t := range p.changed {
		u.commits = append(u.commits, model.GroupCommits{Group: name, Trails: t.share(), EmptySince: t.emptySince, Jumps: t.jumps.share()})
		if len(t.all) == 0 && !t.emptySince.Known() {
			delete(p.groups, name)
		}
	}
	p.changed = map[string]*trails{}
	return u
}
