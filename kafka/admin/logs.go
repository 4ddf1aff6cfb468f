package admin

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"golang.org/x/sync/errgroup"

	"lagtop/model"
)

// Log is a partition's start, stable and end offsets.
type Log struct {
	model.Log
	// Err is why the first of them that is unknown could not be read. Fault is set if the end is unknown.
	Err error
}

// Logs reads each partition's start, stable and end offsets. One that lacks any of them has only an error.
func (c *Client) Logs(ctx context.Context, partitions []model.TopicPartition) (map[model.TopicPartition]model.Log, map[model.TopicPartition]error) {
	answers, errs := askLeaders(ctx, c, partitions, func(leader int32, set PartitionSet) ([]Log, error) {
		return c.LogsAt(ctx, leader, set, nil)
	}, func(log Log) error { return log.Err })
	logs := make(map[model.TopicPartition]model.Log, len(answers))
	for p, answer := range answers {
		logs[p] = answer.Log
	}
	return logs, errs
}

// LogsAt asks one leader for the three offsets in one round trip, with no retry, and answers by index in the set.
// It reuses the memory of spare, which may be nil.
func (c *Client) LogsAt(ctx context.Context, leader int32, set PartitionSet, spare []Log) ([]Log, error) {
	memory := logsMemories.take()
	defer logsMemories.giveBack(memory)
	requests, ctx := errgroup.WithContext(ctx)
	var listed [3][]Listed
	for i, query := range [...]Query{Start(), Stable(), End()} {
		requests.Go(func() (err error) {
			listed[i], err = c.listOffsetsIn(ctx, &memory[i], leader, set, query.forAll)
			return err
		})
	}
	if err := requests.Wait(); err != nil {
		return nil, err
	}
	logs := slices.Grow(spare[:0], len(set))[:len(set)]
	for i := range logs {
		logs[i] = logOf(listed[0][i], listed[1][i], listed[2][i])
	}
	return logs, nil
}

// logsMemory is for the three requests that every refresh makes about every partition.
type logsMemory [3]listOffsetsMemory

var logsMemories spares[logsMemory]

// ConfirmLogs reads some of the logs that [Client.LogsAt] gave for a set again, in place. It reads the end and only
// then the stable offset, so that a gap between them is an open transaction and not a record that arrived meanwhile.
func (c *Client) ConfirmLogs(ctx context.Context, leader int32, set PartitionSet, logs []Log, partitions []model.TopicPartition) error {
	again := NewPartitionSet(partitions...)
	ends, err := c.listOffsets(ctx, leader, again, End().forAll)
	if err != nil {
		return err
	}
	stables, err := c.listOffsets(ctx, leader, again, Stable().forAll)
	if err != nil {
		return err
	}
	for i, p := range again {
		at, _ := set.Index(p)
		log := &logs[at]
		*log = logOf(Listed{Offset: log.Start}, stables[i], ends[i])
	}
	return nil
}

func logOf(start, stable, end Listed) Log {
	log := Log{Err: cmp.Or(start.Err, stable.Err, end.Err)}
	switch {
	case end.Offset.Known():
		// The other two may have been read a moment later, and the end is never behind them.
		log.Log = model.Log{Start: start.Offset, Stable: stable.Offset, End: model.OffsetOf(max(end.Offset.Value(), start.Offset.Value(), stable.Offset.Value()))}
	case end.Err == nil || errors.Is(end.Err, ErrLeftOut):
		log.Fault, log.Err = model.StatusUnreachable, cmp.Or(log.Err, ErrLeftOut)
	case Denied(end.Err):
		log.Fault = model.StatusDenied
	default:
		log.Fault = model.StatusNoLeader
	}
	return log
}
