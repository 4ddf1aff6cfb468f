package admin

import (
	"context"
	"sync"
	"time"

	"lagtop/internal/background/rescue"
	"lagtop/model"
)

// Moment is a partition at a time.
type Moment struct {
	model.TopicPartition
	At time.Time
}

// requestsPerLeader is how many requests for offsets by time one broker has at once.
const requestsPerLeader = 2

// ListOffsetsByTime asks for the first offset at or after each moment. A request names a partition
// only once, so a leader gets as many as the most moments that one of its partitions has.
func (c *Client) ListOffsetsByTime(ctx context.Context, moments []Moment) []Listed {
	indices := map[model.TopicPartition][]int{}
	var partitions []model.TopicPartition
	for i, m := range moments {
		if indices[m.TopicPartition] == nil {
			partitions = append(partitions, m.TopicPartition)
		}
		indices[m.TopicPartition] = append(indices[m.TopicPartition], i)
	}
	answers := make([]Listed, len(moments))
	led, unled := c.Route(ctx, partitions)
	for partition, err := range unled {
		for _, i := range indices[partition] {
			answers[i].Err = err
		}
	}
	// ask sends the round-th moment of each partition, or fails them all if the leader has failed.
	ask := func(leader int32, round int, failure error) (asked bool, err error) {
		queries := map[model.TopicPartition]Query{}
		for _, partition := range led[leader] {
			if round < len(indices[partition]) {
				queries[partition] = At(moments[indices[partition][round]].At)
				answers[indices[partition][round]].Err = failure
			}
		}
		if len(queries) == 0 || failure != nil {
			return len(queries) > 0, failure
		}
		for partition, listed := range c.ListOffsetsAt(ctx, leader, queries) {
			answers[indices[partition][round]] = listed
			if Moved(listed.Err) {
				c.ForgetLeader(partition)
			}
			if Unreachable(listed.Err) {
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
