package offsetlog

import (
	"maps"
	"slices"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"lagtop/model"
	"lagtop/model/rebalance"
)

// FuzzRecords takes two records all the way to a timeline's sentences.
func FuzzRecords(f *testing.F) {
	seeds := slices.Concat(undecodable(), slices.Collect(maps.Keys(pieceCases())), []*kgo.Record{commitRecord("billing", 3, 100, 3), classicRecord("billing", 2, 4)})
	first := classicRecord("billing", 1, 3)
	for _, seed := range seeds {
		f.Add(first.Key, first.Value, seed.Key, seed.Value)
		f.Add(seed.Key, seed.Value, seed.Key, []byte(nil))
	}
	f.Fuzz(func(t *testing.T, firstKey, firstValue, secondKey, secondValue []byte) {
		var p partition
		var d update
		p.restartAt(0, noon)
		for i, record := range []model.Record{{Key: firstKey, Value: firstValue, Timestamp: noon.UnixMilli()}, {Key: secondKey, Value: secondValue, Timestamp: noon.UnixMilli()}} {
			record.Offset = int64(i)
			if len(record.Value) == 0 {
				record.Value = nil
			}
			before := len(d.records)
			if e := (entry{}); p.parser.parseRecord(&e, &record, filter{}) == nil {
				p.apply(&e, &d, filter{}, noon)
			}
			for _, kept := range d.records[before:] {
				if len(kept.Members) > 1+len(record.Value) || len(partitionsByID(&kept)) > len(record.Value)/4 {
					t.Fatalf("more was decoded than the bytes can hold: %+v", kept)
				}
			}
		}
		snapshot := &model.Snapshot{Time: noon}
		(&topicNames{snapshot: snapshot}).resolve(d.records)
		snapshot.OffsetLog = model.OffsetLog{Records: d.records, Coverage: []model.Coverage{{ReadAt: noon}}}
		for _, e := range rebalance.NewTimeline().Add(snapshot).Events {
			if e.Summary() == "" {
				t.Fatalf("nothing to say of %+v", e)
			}
		}
	})
}
