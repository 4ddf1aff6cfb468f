package offsetlog

import (
	"context"
	"sync"
	"time"

	"lagtop/internal/background/rescue"
	"lagtop/kafka/admin"
	"lagtop/model"
)

// moment is a partition at a time.
type moment struct {
	model.TopicPartition
	at time.Time
}

// requestsPerLeader is how many requests for offsets by time one broker has at once.
const requestsPerLeader = 2

// listAt asks for the first offset at or after each moment. A request names a partition
// only once, so a leader gets as many as the most moments that one of its partitions has.
func listAt(ctx context.Context, client *admin.Client, moments []moment) []admin.Listed {
	indices := map[model.TopicPartition][]int{}
	var partitions []model.TopicPartition
	for i, m := range moments {
		if indices[m.TopicPartition] == nil {
			partitions = append(partitions, m.TopicPartition)
		}
		indices[m.TopicPartition] = append(indices[m.TopicPartition], i)
	}
	answers := make([]admin.Listed, len(moments))
	led, unled := client.Route(ctx, partitions)
	for partition, err := range unled {
		for _, i := range indices[partition] {
			answers[i].Err = err
		}
	}
	// ask sends the round-th moment of each partition, or fails them all if the leader has failed.
	ask := func(leader int32, round int, failure error) (asked bool, err error) {
		queries := map[model.TopicPartition]admin.Query{}
		for _, partition := range led[leader] {
			if round < len(indices[partition]) {
				queries[partition] = admin.At(moments[indices[partition][round]].at)
				answers[indices[partition][round]].Err = failure
			}
		}
		if len(queries) == 0 || failure != nil {
			return len(queries) > 0, failure
		}
		for partition, listed := range client.ListOffsetsAt(ctx, leader, queries) {
			answers[indices[partition][round]] = listed
			if admin.Moved(listed.Err) {
				client.ForgetLeader(partition)
			}
			if admin.Unreachable(listed.Err) {
				err = listed.Err
			}
		}
		return true, err
	}
	var requests sync.WaitGroup
	for leader := range led {
		for first := range requestsPerLeader {
			requests.Go(func() {
				defer rescue.Terminal()
				var failure error
				for round, more := first, true; more; round += requestsPerLeader {
					more, failure = ask(leader, round, failure)
				}
			})
		}
	}
	requests.Wait()
	return answers
}

// endFrom is where a log ended at the time that was listed, going by its records' time stamps.
func endFrom(listed admin.Listed, log model.Log) model.Maybe[int64] {
	switch offset, found := listed.Offset.Get(); {
	case listed.Err != nil:
		return model.Maybe[int64]{}
	case !found && log.Start == log.End && log.Start.Value > 0, found && offset > 0 && offset <= log.Start.Value:
		return model.Maybe[int64]{} // retention may have deleted the records of that time
	case !found:
		return log.End
	}
	return listed.Offset
}
