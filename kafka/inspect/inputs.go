package inspect

import (
	"context"
	"time"

	"lagtop/kafka/admin"
	"lagtop/model"
)

const (
	// maxSilentTopics is how many of one group's are dated.
	maxSilentTopics = 20
	// rateWindow is the time before a topic's last record over which its rate is taken.
	rateWindow = 10 * time.Minute
)

// readInputs dates the topics' last records by asking for offsets, which needs no right to read them.
func (in *Inspector) readInputs(ctx context.Context, t *task) {
	if len(t.Silent) == 0 {
		return
	}
	t.inputsAt, t.Inputs = t.now, nil
	for _, topic := range t.Silent[:min(len(t.Silent), maxSilentTopics)] {
		var partitions []model.TopicPartition
		for i := range t.group.Rows {
			if r := &t.group.Rows[i]; r.Topic == topic {
				partitions = append(partitions, r.TopicPartition)
			}
		}
		if last, read := in.lastRecordTime(ctx, partitions); read {
			t.Inputs = append(t.Inputs, model.LastInput{Topic: topic, At: last, Rate: in.rateBefore(ctx, &t.group, partitions, last)})
		}
	}
}

// lastRecordTime is unknown, and read, if no record has a time.
func (in *Inspector) lastRecordTime(ctx context.Context, partitions []model.TopicPartition) (last model.Maybe[time.Time], read bool) {
	var latest int64
	for _, listed := range in.admin.ListOffsets(ctx, partitions, admin.Latest()) {
		if listed.Err != nil {
			return last, false
		}
		latest = max(latest, listed.Timestamp)
	}
	if latest > 0 {
		last = model.Some(time.UnixMilli(latest))
	}
	return last, true
}

func (in *Inspector) rateBefore(ctx context.Context, g *model.Group, partitions []model.TopicPartition, last model.Maybe[time.Time]) model.Maybe[float32] {
	if !last.Known {
		return model.Maybe[float32]{}
	}
	offsets, first := int64(0), last.Value.UnixMilli()
	for p, listed := range in.admin.ListOffsets(ctx, partitions, admin.At(last.Value.Add(-rateWindow))) {
		if listed.Err != nil {
			return model.Maybe[float32]{}
		}
		if listed.Offset.Known() {
			offsets, first = offsets+max(0, g.Row(p).End.Value()-listed.Offset.Value()), min(first, listed.Timestamp)
		}
	}
	span := last.Value.Sub(time.UnixMilli(first))
	if span < time.Second {
		return model.Maybe[float32]{}
	}
	return model.Some(float32(float64(offsets) / span.Seconds()))
}
