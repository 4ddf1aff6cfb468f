package admin

import (
	"context"
	"time"

	"github.com/IBM/sarama"

	"lagtop/internal/background/wait"
	"lagtop/kafka/conn"
	"lagtop/model"
)

// AtCoordinator calls ask once with a group's coordinator, and forgets that broker if ask fails with a
// [Retriable] error. Finding the coordinator makes a cluster that has never had a group create its offsets topic.
func (c *Client) AtCoordinator(ctx context.Context, group string, ask func(coordinator int32) error) error {
	coordinator, known := c.knownCoordinator(group)
	if !known {
		var err error
		if coordinator, err = c.findCoordinator(ctx, sarama.CoordinatorGroup, group); err != nil {
			return err
		}
		c.setCoordinator(group, coordinator)
	}
	err := ask(coordinator)
	if Retriable(err) {
		c.ForgetCoordinator(group)
	}
	return err
}

// TransactionCoordinator finds the coordinator of a transactional id. Kafka's refusal is a [*Refusal].
func (c *Client) TransactionCoordinator(ctx context.Context, id string) (int32, error) {
	return c.findCoordinator(ctx, sarama.CoordinatorTransaction, id)
}

func (c *Client) findCoordinator(ctx context.Context, kind sarama.CoordinatorType, key string) (int32, error) {
	answer, err := conn.Any(ctx, c.pool, func(broker *conn.Conn) (*sarama.FindCoordinatorResponse, error) {
		return broker.FindCoordinator(&sarama.FindCoordinatorRequest{Version: 2, CoordinatorType: kind, CoordinatorKey: key})
	})
	if err != nil {
		return 0, err
	}
	if err := Refused(answer.Err); err != nil {
		return 0, err
	}
	c.pool.AddBroker(model.Broker{ID: answer.Coordinator.ID(), Address: answer.Coordinator.Addr()})
	return answer.Coordinator.ID(), nil
}

func (c *Client) knownCoordinator(group string) (broker int32, known bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	broker, known = c.coordinators[group]
	return broker, known
}

func (c *Client) setCoordinator(group string, broker int32) {
	c.hasOffsetsTopic.Store(true)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.coordinators[group] = broker
}

// ForgetCoordinator makes the next request about a group find its coordinator again.
func (c *Client) ForgetCoordinator(group string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.coordinators, group)
}

const firstRetryPause, maxRetryPause = 50 * time.Millisecond, time.Second

// Retry repeats an attempt whose error is [Retriable], until the cluster's timeout has passed.
func (c *Client) Retry(ctx context.Context, attempt func() error) error {
	deadline := time.Now().Add(c.pool.Cluster().Timeout())
	for pause := firstRetryPause; ; pause = min(2*pause, maxRetryPause) {
		err := attempt()
		if !Retriable(err) || time.Now().After(deadline) {
			return err
		}
		if err := wait.For(ctx, pause); err != nil {
			return err
		}
	}
}

// LikelyCoordinator is the leader of a group's [model.OffsetsPartition], which is the coordinator in Apache
// Kafka but not in every other server. It is unknown if there is none, or offsetsTopic is nil.
func LikelyCoordinator(group string, offsetsTopic *model.Topic) model.Maybe[int32] {
	if offsetsTopic == nil {
		return model.Maybe[int32]{}
	}
	return nonNegative(offsetsTopic.Leaders[model.OffsetsPartition(group, len(offsetsTopic.Leaders))])
}
