package fetch

import (
	"context"

	"lagtop/model"
)

// Back returns the offset from which n records lie before want's, or start if
// there are fewer. It reads them, because compaction and transactions leave
// offsets without a record.
func (r *Reader) Back(ctx context.Context, want Want, start, n int64, limits Limits) (int64, error) {
	type run struct{ from, to int64 }
	until := want.Offset
	for reach := n; n > 0 && until > start; reach = min(reach, until) * 4 {
		want.Offset = max(start, until-max(reach, n))
		var runs []run
		for record, err := range r.Range(ctx, want, until, limits) {
			switch last := len(runs) - 1; {
			case err != nil:
				return 0, err
			case record.Kind.Skipped() || record.Offset >= until:
			case last >= 0 && runs[last].to == record.Offset:
				runs[last].to++
			default:
				runs = append(runs, run{record.Offset, record.Offset + 1})
			}
		}
		for i := len(runs) - 1; i >= 0; i-- {
			if n -= runs[i].to - runs[i].from; n <= 0 {
				return runs[i].from - n, nil
			}
		}
		until = want.Offset
	}
	return until, nil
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
