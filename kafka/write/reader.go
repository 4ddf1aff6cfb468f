// Package write changes what a cluster stores: commits, groups and parked records.
//
// Kafka answers for each partition apart, so a write returns a result for each
// and no error of its own. A [Reader] gives commits exactly as they are stored,
// and is all that a read-only cluster can have.
package write

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/IBM/sarama"
	"github.com/twmb/franz-go/pkg/kmsg"

	"lagtop/internal/background/wait"
	"lagtop/kafka/conn"
	"lagtop/model"
)

// The newest versions that name topics, not their ids, and one group at a time.
const (
	commitVersion = 9
	fetchVersion  = 7
)

const firstPause, longestPause = 50 * time.Millisecond, time.Second

// Reader reads from groups' coordinators. It is safe for concurrent use.
type Reader struct {
	pool    *conn.Pool
	timeout time.Duration

	mu           sync.Mutex
	coordinators map[string]int32
}

// NewReader returns a reader that the caller must close.
func NewReader(cluster *conn.Cluster) *Reader {
	return &Reader{pool: cluster.NewPool(0), timeout: cluster.Timeout(), coordinators: map[string]int32{}}
}

// Close ends the requests under way.
func (r *Reader) Close() { r.pool.Close() }

// ClusterID is the id that the journal files the cluster's changes under.
func (r *Reader) ClusterID(ctx context.Context) (string, error) {
	answer, err := r.pool.Metadata(ctx, model.OffsetsTopic)
	if err != nil || answer.ClusterID == nil {
		return "", err
	}
	return *answer.ClusterID, nil
}

// Commits returns a group's commits on the topics that we may describe. A group that does not exist has none.
func (r *Reader) Commits(ctx context.Context, group string) (model.Commits, error) {
	var commits model.Commits
	err := r.persist(ctx, func() error {
		var answer kmsg.OffsetFetchResponse
		err := r.ask(ctx, group, &kmsg.OffsetFetchRequest{Version: fetchVersion, Group: group}, &answer)
		if err == nil {
			commits, err = commitsIn(&answer)
		}
		return r.noteFailure(group, err)
	})
	if err != nil {
		return nil, fmt.Errorf("reading the offsets of %q: %w", group, err)
	}
	return commits, nil
}

func commitsIn(answer *kmsg.OffsetFetchResponse) (model.Commits, error) {
	if err := refusal(answer.ErrorCode, true); err != nil && !errors.Is(err, sarama.ErrGroupIDNotFound) {
		return nil, err
	}
	commits := model.Commits{}
	for _, topic := range answer.Topics {
		for _, p := range topic.Partitions {
			if err := refusal(p.ErrorCode, true); err != nil {
				return nil, fmt.Errorf("%s/%d: %w", topic.Topic, p.Partition, err)
			}
			if p.Offset < 0 {
				continue
			}
			commit := model.Commit{Offset: p.Offset}
			if p.LeaderEpoch >= 0 {
				commit.LeaderEpoch = model.Some(p.LeaderEpoch)
			}
			if p.Metadata != nil {
				commit.Metadata = *p.Metadata
			}
			commits[model.TopicPartition{Topic: topic.Topic, Partition: p.Partition}] = commit
		}
	}
	return commits, nil
}

// ask sends one request to the group's coordinator.
func (r *Reader) ask(ctx context.Context, group string, request kmsg.Request, answer kmsg.Response) (err error) {
	r.mu.Lock()
	coordinator, known := r.coordinators[group]
	r.mu.Unlock()
	if !known {
		if coordinator, err = r.pool.Coordinator(ctx, group); err != nil {
			return inWords(err)
		}
		r.mu.Lock()
		r.coordinators[group] = coordinator
		r.mu.Unlock()
	}
	return r.pool.Do(ctx, coordinator, func(c *conn.Conn) error { return c.Request(request, answer) })
}

// noteFailure returns err, and forgets the group's coordinator if it may have moved.
func (r *Reader) noteFailure(group string, err error) error {
	if Retriable(err) {
		r.mu.Lock()
		defer r.mu.Unlock()
		delete(r.coordinators, group)
	}
	return err
}

// persist repeats an attempt whose failure is retriable, until the cluster's timeout has passed.
func (r *Reader) persist(ctx context.Context, attempt func() error) error {
	deadline := time.Now().Add(r.timeout)
	for pause := firstPause; ; pause = min(2*pause, longestPause) {
		err := attempt()
		if !Retriable(err) || time.Now().After(deadline) {
			return err
		}
		if err := wait.For(ctx, pause); err != nil {
			return err
		}
	}
}
