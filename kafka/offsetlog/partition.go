package offsetlog

import (
	"errors"
	"time"

	"lagtop/kafka/fetch"
	"lagtop/model"
)

const (
	// usualRecordBytes is the guess at a record's size until some have been read.
	usualRecordBytes = 100
	// leadIn is how many offsets before the horizon are read, budget allowing,
	// to learn how groups stood before their first rebalance after it.
	leadIn = 50_000
	// mostEvidence bounds the trails that go with the records of one fetch.
	mostEvidence = 20_000
	// Records about membership are kept until the next snapshot, so the budget pays for their memory too.
	keptRecordBytes, keptPerByte, keptTrailBytes = 400, 3, 112
)

// partition is the reading of one partition of the offsets topic. It belongs to
// the errand that has it, or else to the reader.
type partition struct {
	number int32
	// busy means that an errand has it, and deep that it was read on a named group's budget.
	busy, deep bool
	// next is the offset to fetch, if one has been chosen.
	next model.Maybe[int64]
	// budget is what it may read to get to the end, and left what remains of that.
	budget, left int64
	coverage     model.Coverage
	// dated means that coverage.Since is final: the stretch has a record, or starts the log.
	dated  bool
	groups map[string]*trails
	// touched has the groups whose trails have changed since they were last delivered.
	touched map[string]*trails
	// dropped means that the trails delivered so far are void.
	dropped bool
}

// delivery is what one fetch adds to a snapshot.
type delivery struct {
	partition int32
	at        time.Time
	coverage  model.Coverage
	records   []model.GroupRecord
	skipped   int64
	// kept is roughly the bytes that records take up.
	kept int64
	// commits replace those of the same groups or, if replace is set, all of the partition's.
	commits []model.GroupCommits
	replace bool
}

func (p *partition) name() model.TopicPartition {
	return model.TopicPartition{Topic: model.OffsetsTopic, Partition: p.number}
}

// place chooses where to start. recent is the first offset after the horizon, or the end.
func (p *partition) place(start, recent, end int64, now time.Time) {
	p.left = p.budget
	p.seek(max(start, recent-leadIn, end-p.budget/usualRecordBytes), now)
}

// deepen gives the partition a named group's budget and, the first time, has it read again if that may reach further back.
func (p *partition) deepen(budget int64, horizon time.Time) {
	if p.budget = budget; !p.deep && p.coverage.Stretch > 0 && p.coverage.Since.After(horizon) {
		p.next = model.Maybe[int64]{}
	}
	p.deep, p.left = true, max(p.left, budget/2)
}

// seek starts a new stretch, and forgets what a commit in between could make wrong.
func (p *partition) seek(offset int64, now time.Time) {
	p.next, p.groups, p.touched, p.dropped = model.Some(offset), map[string]*trails{}, map[string]*trails{}, true
	p.coverage, p.dated = model.Coverage{Stretch: offset}, offset == 0
	if !p.dated {
		p.coverage.Since = now
	}
}

// filter says which records are worth handing over.
type filter struct {
	horizon time.Time
	// only has the groups that matter, or is nil if all do.
	only map[string]bool
}

// take reads one answer to a fetch that was sent at asked.
func (p *partition) take(part *fetch.Part, decoder *fetch.Decoder, wanted filter, asked time.Time) delivery {
	d := delivery{partition: p.number}
	evidence := 0
	for i := range part.Batches {
		batch := &part.Batches[i]
		for record := range decoder.Records(batch) {
			at := time.UnixMilli(record.Timestamp)
			if record.Offset != p.next.Value { // compaction has been here
				p.coverage, p.dated = model.Coverage{Stretch: record.Offset, Since: asked}, false
			}
			if p.next.Value = record.Offset + 1; !p.dated && record.Timestamp > 0 {
				p.coverage.Since, p.dated = at, true
			}
			switch {
			case record.Kind == model.KindUnreadable:
				d.skipped += max(1, int64(batch.Count))
			case record.Kind != model.KindData:
			default:
				if err := p.read(record, at, wanted, &d, &evidence); err != nil && !errors.Is(err, errUnused) {
					d.skipped++
				}
			}
		}
	}
	if p.next.Value != part.Next { // the last batches were left empty
		p.next.Value, p.coverage, p.dated = part.Next, model.Coverage{Stretch: part.Next, Since: asked}, false
	}
	p.account(part, d.kept, asked)
	if d.coverage = p.coverage; p.coverage.ReadAt.Equal(asked) || p.dropped && p.coverage.ReadAt.IsZero() {
		p.deliverCommits(&d)
	}
	return d
}

func (p *partition) read(record *model.Record, at time.Time, wanted filter, d *delivery, evidence *int) error {
	k, err := decodeKey(record.Key)
	if err != nil || wanted.only != nil && !wanted.only[string(k.group)] {
		return err
	}
	if k.isCommit() && record.Value == nil {
		p.touch(k.group).remove(&k)
		return nil
	}
	if k.isCommit() {
		offset, err := decodeCommit(record.Value)
		if err == nil {
			p.touch(k.group).commit(&k, offset, at, p.coverage.Stretch)
		}
		return err
	}

	decoded, err := decodeGroup(k, record.Value)
	if err != nil {
		return err
	}
	decoded.Stretch, decoded.Offset, decoded.Time = p.coverage.Stretch, record.Offset, at
	if decoded.Kind == model.RecordClassic {
		if decoded.StateAt.IsZero() {
			decoded.StateAt = at
		}
		p.touch(k.group).emptySince = model.Maybe[time.Time]{Value: decoded.StateAt, Known: !decoded.Deleted && len(decoded.Members) == 0}
	}
	departure := decoded.Kind == model.RecordClassic && !decoded.Deleted || decoded.Kind == model.RecordMember && decoded.Deleted
	if commits := p.groups[decoded.Group]; departure && commits != nil && !at.Before(wanted.horizon) && *evidence < mostEvidence {
		decoded.Trails = commits.within(p.coverage.Stretch)
		*evidence += len(decoded.Trails)
	}
	d.records = append(d.records, decoded)
	d.kept += int64(keptRecordBytes*max(1, len(decoded.Members)) + keptPerByte*len(record.Value) + keptTrailBytes*len(decoded.Trails))
	return nil
}

func (p *partition) touch(group []byte) *trails {
	if t := p.touched[string(group)]; t != nil {
		return t
	}
	name := string(group)
	if p.groups[name] == nil {
		p.groups[name] = &trails{}
	}
	p.touched[name] = p.groups[name]
	return p.groups[name]
}

// account notes that the end was reached, or else skips ahead if the rest would not fit the budget.
func (p *partition) account(part *fetch.Part, kept int64, asked time.Time) {
	behind := part.Log.End.Value - p.next.Value
	if behind <= 0 {
		p.coverage.ReadAt, p.left = asked, p.budget
		return
	}
	read := kept
	for i := range part.Batches {
		read += int64(part.Batches[i].Size())
	}
	if p.left -= int64(part.Bytes) + kept; read == 0 {
		return
	}
	perOffset := float64(read) / float64(part.Next-part.Offset)
	if affordable := int64(float64(max(0, p.left)) / perOffset); behind > affordable+affordable/4 {
		p.seek(part.Log.End.Value-affordable*3/4, asked)
		if affordable == 0 {
			p.left = p.budget
		}
	}
}

// deliverCommits hands over trails only at the log's end, where they are the latest.
func (p *partition) deliverCommits(d *delivery) {
	d.replace, p.dropped = p.dropped, false
	if p.coverage.ReadAt.IsZero() {
		return
	}
	for name, t := range p.touched {
		d.commits = append(d.commits, model.GroupCommits{Group: name, Trails: t.share(), EmptySince: t.emptySince})
		if len(t.all) == 0 && !t.emptySince.Known {
			delete(p.groups, name)
		}
	}
	clear(p.touched)
}
