package poll

import (
	"context"
	"slices"

	"github.com/IBM/sarama"
	"github.com/twmb/franz-go/pkg/kmsg"
	"golang.org/x/sync/errgroup"

	"lagtop/kafka/conn"
	"lagtop/model"
)

// partitionSet numbers partitions from zero, so that what is known of them can be kept in a slice.
type partitionSet struct {
	slots map[model.TopicPartition]int
	all   []model.TopicPartition // by slot
}

func newPartitionSet() *partitionSet { return &partitionSet{slots: map[model.TopicPartition]int{}} }

func (s *partitionSet) add(p model.TopicPartition) (slot int) {
	slot, known := s.slots[p]
	if !known {
		slot = len(s.all)
		s.slots[p], s.all = slot, append(s.all, p)
	}
	return slot
}

func (s *partitionSet) request(b bound) *kmsg.ListOffsetsRequest {
	request := &kmsg.ListOffsetsRequest{ReplicaID: -1, IsolationLevel: int8(b.isolation)}
	asked, first := make([]kmsg.ListOffsetsRequestTopicPartition, len(s.all)), 0
	sorted := slices.Clone(s.all)
	slices.SortFunc(sorted, model.TopicPartition.Compare)
	for i, p := range sorted {
		asked[i] = kmsg.ListOffsetsRequestTopicPartition{Partition: p.Partition, CurrentLeaderEpoch: -1, Timestamp: b.time}
		if i+1 == len(sorted) || sorted[i+1].Topic != p.Topic {
			request.Topics = append(request.Topics, kmsg.ListOffsetsRequestTopic{Topic: p.Topic, Partitions: asked[first : i+1]})
			first = i + 1
		}
	}
	return request
}

// logs is one leader's answer, by slot.
type logs []model.Log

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

// listed is a bound of one log, or why it is unknown. The zero listed was left out of the answer.
type listed struct {
	offset model.Maybe[int64]
	code   sarama.KError
}

// read asks for the three bounds side by side.
func (l leader) read(ctx context.Context, partitions *partitionSet) (logs, error) {
	var starts, stables, ends []listed
	requests, ctx := errgroup.WithContext(ctx)
	requests.Go(func() (err error) { starts, err = l.list(ctx, partitions, startBound()); return err })
	requests.Go(func() (err error) { stables, err = l.list(ctx, partitions, stableBound()); return err })
	requests.Go(func() (err error) { ends, err = l.list(ctx, partitions, endBound()); return err })
	if err := requests.Wait(); err != nil {
		return nil, err
	}
	answer := make(logs, len(partitions.all))
	for slot := range answer {
		answer[slot] = logOf(starts[slot].offset, stables[slot].offset, ends[slot])
	}
	return answer, nil
}

// confirm reads the doubtful partitions again, the end and only then the stable offset, so that a gap
// between them is an open transaction and not a record that arrived between two requests.
func (l leader) confirm(ctx context.Context, doubtful, all *partitionSet, answer logs) error {
	ends, err := l.list(ctx, doubtful, endBound())
	if err != nil {
		return err
	}
	stables, err := l.list(ctx, doubtful, stableBound())
	if err != nil {
		return err
	}
	for slot, p := range doubtful.all {
		log := &answer[all.slots[p]]
		*log = logOf(log.Start, stables[slot].offset, ends[slot])
	}
	return nil
}

// listOffsetsVersion is recent enough for all three bounds.
const listOffsetsVersion = 7

func (l leader) list(ctx context.Context, partitions *partitionSet, b bound) ([]listed, error) {
	request := partitions.request(b)
	var answer kmsg.ListOffsetsResponse
	err := l.pool.Do(ctx, l.broker, func(broker *conn.Conn) error {
		request.Version = listOffsetsVersion
		return broker.Request(request, &answer)
	})
	bounds := make([]listed, len(partitions.all))
	for _, topic := range answer.Topics {
		for _, p := range topic.Partitions {
			switch slot, asked := partitions.slots[model.TopicPartition{Topic: topic.Topic, Partition: p.Partition}]; {
			case asked && p.ErrorCode == 0:
				bounds[slot].offset = offset(p.Offset)
			case asked:
				bounds[slot].code = sarama.KError(p.ErrorCode)
			}
		}
	}
	return bounds, err
}

func logOf(start, stable model.Maybe[int64], end listed) model.Log {
	switch {
	case end.offset.Known:
		// The other two may have been read a moment later, and the end is never behind them.
		return model.Log{Start: start, Stable: stable, End: model.Some(max(end.offset.Value, start.Value, stable.Value))}
	case end.code == sarama.ErrNoError:
		return model.Log{Fault: model.StatusUnreachable}
	case end.code == sarama.ErrTopicAuthorizationFailed:
		return model.Log{Fault: model.StatusDenied}
	}
	return model.Log{Fault: model.StatusNoLeader}
}
