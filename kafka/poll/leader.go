package poll

import (
	"context"

	"github.com/IBM/sarama"
	"golang.org/x/sync/errgroup"

	"lagtop/kafka/conn"
	"lagtop/model"
)

// logs is one leader's answer.
type logs map[model.TopicPartition]model.Log

// leader asks one broker about the partitions that it leads.
type leader struct {
	pool   *conn.Pool
	broker int32
}

// bound is one of the three offsets that describe a log.
type bound struct {
	time      int64
	isolation sarama.IsolationLevel
}

func startBound() bound  { return bound{sarama.OffsetOldest, sarama.ReadUncommitted} }
func stableBound() bound { return bound{sarama.OffsetNewest, sarama.ReadCommitted} }
func endBound() bound    { return bound{sarama.OffsetNewest, sarama.ReadUncommitted} }

// read asks for the three bounds side by side.
func (l leader) read(ctx context.Context, partitions []model.TopicPartition) (logs, error) {
	var starts, stables, ends *sarama.OffsetResponse
	requests, ctx := errgroup.WithContext(ctx)
	requests.Go(func() (err error) { starts, err = l.list(ctx, partitions, startBound()); return err })
	requests.Go(func() (err error) { stables, err = l.list(ctx, partitions, stableBound()); return err })
	requests.Go(func() (err error) { ends, err = l.list(ctx, partitions, endBound()); return err })
	if err := requests.Wait(); err != nil {
		return nil, err
	}
	answer := make(logs, len(partitions))
	for _, p := range partitions {
		answer[p] = logOf(p, starts, stables, ends)
	}
	return answer, nil
}

// confirm reads the end and only then the stable offset, so that a gap between
// them is an open transaction and not a record that arrived between two requests.
func (l leader) confirm(ctx context.Context, partitions []model.TopicPartition, answer logs) error {
	ends, err := l.list(ctx, partitions, endBound())
	if err != nil {
		return err
	}
	stables, err := l.list(ctx, partitions, stableBound())
	if err != nil {
		return err
	}
	for _, p := range partitions {
		log := logOf(p, &sarama.OffsetResponse{}, stables, ends)
		if log.End.Known {
			log.Start = answer[p].Start
		}
		answer[p] = log
	}
	return nil
}

func (l leader) list(ctx context.Context, partitions []model.TopicPartition, b bound) (answer *sarama.OffsetResponse, err error) {
	err = l.pool.Do(ctx, l.broker, func(broker *conn.Conn) (err error) {
		request := sarama.NewOffsetRequest(sarama.MaxVersion)
		request.IsolationLevel = b.isolation
		for _, p := range partitions {
			request.AddBlock(p.Topic, p.Partition, b.time, 1)
		}
		answer, err = broker.GetAvailableOffsets(request)
		return err
	})
	return answer, err
}

func logOf(p model.TopicPartition, starts, stables, ends *sarama.OffsetResponse) model.Log {
	value := func(answer *sarama.OffsetResponse) model.Maybe[int64] {
		if block := answer.GetBlock(p.Topic, p.Partition); block != nil && block.Err == sarama.ErrNoError {
			return offset(block.Offset)
		}
		return model.Maybe[int64]{}
	}
	log := model.Log{Start: value(starts), Stable: value(stables), End: value(ends)}
	if log.End.Known {
		// The other two may have been read a moment later, and the end is never behind them.
		log.End.Value = max(log.End.Value, log.Start.Value, log.Stable.Value)
		return log
	}
	switch block := ends.GetBlock(p.Topic, p.Partition); {
	case block == nil:
		return model.Log{Fault: model.StatusUnreachable}
	case block.Err == sarama.ErrTopicAuthorizationFailed:
		return model.Log{Fault: model.StatusDenied}
	}
	return model.Log{Fault: model.StatusNoLeader}
}
