package fetch

import (
	"context"

	"lagtop/model"
)

// Back returns the offset from which n records lie before want's, or start if
// there are fewer. It reads them, because compaction and transactions leave
// offsets without a record.
func (r *Reader) Back(ctx context.Context, want Want, start, n int64, limits Limits) (int64, error) {
	offsets, errs := r.Last(ctx, []Range{{TopicPartition: want.TopicPartition, From: start, Until: want.Offset}}, n, limits)
	return offsets[0], errs[0]
}

// Logs asks for the extent of each partition. One that fails has only an error.
func (r *Reader) Logs(ctx context.Context, partitions []model.TopicPartition) (map[model.TopicPartition]model.Log, map[model.TopicPartition]error) {
	logs, failed := map[model.TopicPartition]model.Log{}, map[model.TopicPartition]error{}
	// In this order each is at least the one before.
	for _, query := range []Query{Start(), Stable(), End()} {
		listed := r.Offsets(ctx, partitions, query)
		partitions = nil
		for p, answer := range listed {
			if answer.Err != nil {
				failed[p] = answer.Err
				delete(logs, p)
				continue
			}
			log := logs[p]
			switch query {
			case Start():
				log.Start = answer.Offset
			case Stable():
				log.Stable = answer.Offset
			default:
				log.End = answer.Offset
			}
			logs[p], partitions = log, append(partitions, p)
		}
	}
	return logs, failed
}
