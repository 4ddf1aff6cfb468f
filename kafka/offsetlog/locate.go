package offsetlog

import (
	"cmp"
	"context"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"lagtop/kafka/admin"
	"lagtop/model"
)

// locate finds the range of the past in the partitions that have no position, in one round trip.
func (j *job) locate(ctx context.Context, partitions []*partition) error {
	partitions = slices.DeleteFunc(slices.Clone(partitions), (*partition).positioned)
	if len(partitions) == 0 {
		return nil
	}
	asked := time.Now()
	var answers [3]map[model.TopicPartition]admin.Listed
	var requests errgroup.Group
	for i, query := range []admin.Query{admin.Start(), admin.At(j.wanted.horizon), admin.End()} {
		requests.Go(func() (err error) {
			answers[i], err = j.listOffsets(ctx, partitions, query)
			return err
		})
	}
	if err := requests.Wait(); err != nil {
		return err
	}
	for _, p := range partitions {
		start, recent, end := answers[0][p.name()], answers[1][p.name()], answers[2][p.name()]
		if err := cmp.Or(start.Err, recent.Err, end.Err); admin.Denied(err) {
			return err
		} else if err != nil {
			j.fail(p, err)
			continue
		}
		if !recent.Offset.Known() {
			recent = end
		}
		p.start(start.Offset.Value(), recent.Offset.Value(), end.Offset.Value(), asked)
		j.updates = append(j.updates, p.complete(update{}, false))
	}
	return nil
}

// listOffsets fails only if the broker gives no answer.
func (j *job) listOffsets(ctx context.Context, partitions []*partition, query admin.Query) (map[model.TopicPartition]admin.Listed, error) {
	queries := map[model.TopicPartition]admin.Query{}
	for _, p := range partitions {
		queries[p.name()] = query
	}
	answers := j.admin.ListOffsetsAt(ctx, j.broker, queries)
	if err := answers[partitions[0].name()].Err; admin.Unreachable(err) {
		return nil, err
	}
	return answers, nil
}
