package fetch

import (
	"context"

	"lagtop/kafka/admin"
	"lagtop/model"
)

// These have moved to kafka/admin, and go once no caller is left.
type (
	Query  = admin.Query
	Listed = admin.Listed
)

var (
	Start, Stable, End = admin.Start, admin.Stable, admin.End
	At                 = admin.At
	Explain            = admin.Explain
)

// Offsets is [admin.Client.ListOffsets].
func (r *Reader) Offsets(ctx context.Context, partitions []model.TopicPartition, query Query) map[model.TopicPartition]Listed {
	return r.admin.ListOffsets(ctx, partitions, query)
}

// Back is [Reader.Last] for one range.
func (r *Reader) Back(ctx context.Context, want Want, start, n int64, limits Limits) (int64, error) {
	offsets, errs := r.Last(ctx, []Range{{TopicPartition: want.TopicPartition, From: start, Until: want.Offset}}, n, limits)
	return offsets[0], errs[0]
}
