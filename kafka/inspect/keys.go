package inspect

import (
	"context"
	"hash/maphash"

	"lagtop/kafka/fetch"
	"lagtop/model"
)

// A sample is taken at samplePlaces spread over the backlog, so that one burst does not decide
// it. It reads about placeBytes and at most placeRecords at each, but always a whole batch.
const (
	samplePlaces = 4
	placeRecords = 500
	placeBytes   = 256 << 10
)

func (in *Inspector) sampleKeys(ctx context.Context, t *task) {
	p, asked := t.Keys.Get()
	if !asked {
		return
	}
	t.keysAt, t.answer.Keys = t.now, model.Maybe[model.KeySample]{}
	r := t.group.Row(p)
	from := max(r.Committed.Value(), r.Start.Value())
	counter := keyCounter{seed: maphash.MakeSeed(), counts: map[uint64]int{}, sample: model.KeySample{TopicPartition: p}}
	for place := range int64(samplePlaces) {
		stretch := fetch.Range{TopicPartition: p, From: from + place*(r.End.Value()-from)/samplePlaces}
		stretch.Until = min(stretch.From+placeRecords, from+(place+1)*(r.End.Value()-from)/samplePlaces)
		bytes := 0
		errs := in.records.Ranges(ctx, []fetch.Range{stretch}, fetch.Limits{MaxBytes: placeBytes, PartitionBytes: placeBytes}, func(_ int, record *model.Record) bool {
			counter.add(record)
			bytes += record.Size()
			return bytes < placeBytes
		})
		if errs[0] != nil {
			return
		}
	}
	if counter.sample.Top > 0 && in.options.KeyText != nil {
		counter.sample.Key = in.options.KeyText(ctx, &counter.top)
	}
	t.answer.Keys = model.Some(counter.sample)
}

// keyCounter counts keys by their hashes, and keeps a record with the commonest.
type keyCounter struct {
	seed    maphash.Seed
	counts  map[uint64]int
	sample  model.KeySample
	top     model.Record
	topHash uint64
}

func (c *keyCounter) add(r *model.Record) {
	if r.Kind != model.KindData {
		return
	}
	c.sample.Records++
	if r.Key == nil {
		c.sample.Keyless++
		return
	}
	hash := maphash.Bytes(c.seed, r.Key)
	c.counts[hash]++
	if c.counts[hash] <= c.sample.Top {
		return
	}
	c.sample.Top++
	if hash != c.topHash {
		keyOnly := *r
		keyOnly.Value = nil
		c.top, c.topHash = keyOnly.Clone(), hash
	}
}
