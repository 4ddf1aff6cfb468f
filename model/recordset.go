package model

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
)

// RecordID names a record. It includes the time, since a topic that is created again reuses its offsets.
type RecordID struct {
	TopicPartition
	Offset, Timestamp int64
}

// ID names the record.
func (r *Record) ID() RecordID { return RecordID{r.TopicPartition, r.Offset, r.Timestamp} }

// String gives "orders/3:330".
func (id RecordID) String() string { return fmt.Sprintf("%s:%d", id.TopicPartition, id.Offset) }

// RecordSpan is the records at the offsets First to Last whose timestamps lie from Earliest to Latest.
type RecordSpan struct {
	TopicPartition
	First, Last      int64
	Earliest, Latest int64
}

// Len is the number of records.
func (s RecordSpan) Len() int64 { return s.Last - s.First + 1 }

// Contains reports whether a record is one of the span's.
func (s RecordSpan) Contains(id RecordID) bool {
	atOffset := s.First <= id.Offset && id.Offset <= s.Last
	return atOffset && s.Earliest <= id.Timestamp && id.Timestamp <= s.Latest && s.TopicPartition == id.TopicPartition
}

// RecordSet holds runs of records in little memory. The zero RecordSet is empty.
type RecordSet struct {
	// No span crosses from one block to the next, so that a lookup goes through few.
	blocks map[offsetBlock][]RecordSpan
}

type offsetBlock struct {
	TopicPartition
	number int64
}

const offsetsPerBlock = 4096

// Add adds one record.
func (s *RecordSet) Add(id RecordID) {
	s.AddSpan(RecordSpan{id.TopicPartition, id.Offset, id.Offset, id.Timestamp, id.Timestamp})
}

// AddSpan adds a span that [RecordSet.Spans] has given.
func (s *RecordSet) AddSpan(span RecordSpan) {
	if s.blocks == nil {
		s.blocks = map[offsetBlock][]RecordSpan{}
	}
	block := offsetBlock{span.TopicPartition, span.First / offsetsPerBlock}
	spans := s.blocks[block]
	if len(spans) == 0 || spans[len(spans)-1].Last+1 != span.First {
		s.blocks[block] = append(spans, span)
		return
	}
	last := &spans[len(spans)-1]
	last.Last, last.Earliest, last.Latest = span.Last, min(last.Earliest, span.Earliest), max(last.Latest, span.Latest)
}

// Contains reports whether a record was added. s may be nil.
func (s *RecordSet) Contains(id RecordID) bool {
	if s == nil {
		return false
	}
	spans := s.blocks[offsetBlock{id.TopicPartition, id.Offset / offsetsPerBlock}]
	return slices.ContainsFunc(spans, func(span RecordSpan) bool { return span.Contains(id) })
}

// Spans lists the records, by partition and offset.
func (s *RecordSet) Spans() []RecordSpan {
	spans := slices.Concat(slices.Collect(maps.Values(s.blocks))...)
	slices.SortFunc(spans, func(a, b RecordSpan) int { return cmp.Or(a.Compare(b.TopicPartition), cmp.Compare(a.First, b.First)) })
	return spans
}
