package offsetlog

import (
	"context"
	"time"

	"lagtop/kafka/admin"
	"lagtop/kafka/fetch"
	"lagtop/model"
)

// GroupPartition says whose commits are meant.
type GroupPartition struct {
	Group string
	model.TopicPartition
}

// Commit is one record of the offsets topic that sets or deletes a commit.
type Commit struct {
	GroupPartition
	// Position is the record's own offset.
	Position int64
	At       time.Time
	Offset   int64
	// Deleted is also set for a negative offset, which OffsetFetch gives out as no commit.
	Deleted bool
}

// Scanner reads some groups' commits from any ranges of one partition of the offsets topic. It serves one goroutine.
type Scanner struct {
	reader    *fetch.Reader
	partition model.TopicPartition
	wanted    filter
	parser    parser
	// Bytes is about how many it has read, of so many records.
	Bytes, records int64
	// Compacted means that it has met offsets without a record.
	Compacted bool
}

// NewScanner returns a scanner for groups whose records are in that partition.
func NewScanner(client *admin.Client, partition int32, groups ...string) *Scanner {
	s := &Scanner{reader: fetch.NewReader(client.Pool()), partition: model.TopicPartition{Topic: model.OffsetsTopic, Partition: partition}}
	s.wanted.only = map[string]bool{}
	for _, group := range groups {
		s.wanted.only[group] = true
	}
	return s
}

// Partition is the one that it reads.
func (s *Scanner) Partition() model.TopicPartition { return s.partition }

// RecordBytes is the usual size of a record, as far as it has seen.
func (s *Scanner) RecordBytes() int64 { return (s.Bytes + guessedRecordBytes) / (s.records + 1) }

// Scan calls each with the commits from one offset up to another, in order, and stops early once Bytes has reached limit.
// It returns the offset up to which it has read, which holds after an error too.
func (s *Scanner) Scan(ctx context.Context, from, until, limit int64, each func(Commit)) (next int64, err error) {
	const recordOverhead, minFetchBytes = 12, 4 << 10
	limits := fetch.Limits{PartitionBytes: int32(min(maxFetchBytes, minFetchBytes+2*(until-from)*s.RecordBytes()))}
	next = from
	errs := s.reader.Ranges(ctx, []fetch.Range{{TopicPartition: s.partition, From: from, Until: until}}, limits, func(_ int, record *model.Record) bool {
		s.Compacted = s.Compacted || record.Offset != next
		next, s.Bytes, s.records = record.Offset+1, s.Bytes+int64(recordOverhead+len(record.Key)+len(record.Value)), s.records+1
		if record.Kind != model.KindData {
			return true
		}
		if e := (entry{}); s.parser.parseRecord(&e, record, s.wanted) == nil && e.isCommit() {
			each(Commit{GroupPartition{e.key.group, e.key.topicPartition()}, e.offset, e.time(), e.committed, e.kind == entryCommitDeleted || e.committed < 0})
		}
		return s.Bytes < limit
	})
	if errs[0] != nil || s.Bytes >= limit {
		return next, errs[0]
	}
	s.Compacted = s.Compacted || next < until
	return until, nil
}
