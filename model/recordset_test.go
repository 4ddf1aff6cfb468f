package model

import (
	"math/rand/v2"
	"testing"
)

func TestARecordSetHoldsExactlyWhatWasAdded(t *testing.T) {
	const offsets = 3 * offsetsPerBlock
	random, added := rand.New(rand.NewPCG(1, 2)), map[RecordID]bool{}
	id := func(offset int64) RecordID { return RecordID{TopicPartition{"t", 1}, offset, 1000 + offset%7} }
	var set, reloaded RecordSet
	for range 200 {
		first := random.Int64N(offsets)
		for offset := first; offset < first+50; offset++ {
			added[id(offset)] = true
			set.Add(id(offset))
		}
	}
	for _, span := range set.Spans() {
		reloaded.AddSpan(span)
	}
	for offset := range int64(offsets) {
		record := id(offset)
		if set.Contains(record) != added[record] || reloaded.Contains(record) != added[record] {
			t.Fatalf("%s: want %v", record, added[record])
		}
		record.Timestamp += 100
		if set.Contains(record) {
			t.Fatalf("it has %s of a topic that was created again", record)
		}
	}
}
