package write

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/IBM/sarama"
	"github.com/twmb/franz-go/pkg/kmsg"

	"lagtop/internal/background/wait"
	"lagtop/model"
)

// unstablePatience outlasts a killed lagtop's transaction, which the broker looks for every 10 s.
const unstablePatience = TransactionTimeout + 20*time.Second

// StableCommits returns the commits of some partitions once no open transaction
// holds one. Their new owner must ask this way, or it would do that transaction's work again.
func (r *Reader) StableCommits(ctx context.Context, group string, partitions []model.TopicPartition) (commits model.Commits, err error) {
	request := kmsg.OffsetFetchRequest{Group: group, RequireStable: true}
	byTopic := map[string][]int32{}
	for _, p := range partitions {
		byTopic[p.Topic] = append(byTopic[p.Topic], p.Partition)
	}
	for topic, numbers := range byTopic {
		request.Topics = append(request.Topics, kmsg.OffsetFetchRequestTopic{Topic: topic, Partitions: numbers})
	}
	deadline := time.Now().Add(unstablePatience)
	for pause := 2 * time.Millisecond; ; pause = min(2*pause, longestPause/4) {
		err = r.persist(ctx, func() (err error) {
			var answer kmsg.OffsetFetchResponse
			request.Version = fetchVersion
			if err = r.ask(ctx, group, &request, &answer); err == nil {
				commits, err = commitsIn(&answer)
			}
			return r.noteFailure(group, err)
		})
		switch unstable := errors.Is(err, sarama.ErrUnstableOffsetCommit); {
		case err == nil:
			return commits, nil
		case !unstable:
			return nil, fmt.Errorf("reading the offsets of %q: %w", group, err)
		case time.Now().After(deadline):
			return nil, fmt.Errorf("an open transaction holds the offsets of %q", group)
		}
		if err := wait.For(ctx, pause); err != nil {
			return nil, err
		}
	}
}
