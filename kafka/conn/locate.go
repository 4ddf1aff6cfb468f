package conn

import (
	"context"
	"fmt"

	"github.com/IBM/sarama"

	"lagtop/model"
)

// Metadata describes the named topics, or all if none is named, and teaches the
// pool the brokers' addresses. It never creates a topic.
func (p *Pool) Metadata(ctx context.Context, topics ...string) (*sarama.MetadataResponse, error) {
	answer, err := Any(ctx, p, func(c *Conn) (*sarama.MetadataResponse, error) {
		request := sarama.NewMetadataRequest(sarama.MaxVersion, topics)
		request.AllowAutoTopicCreation = false
		return c.GetMetadata(request)
	})
	if err != nil {
		return nil, err
	}
	var brokers []model.Broker
	for _, broker := range answer.Brokers {
		brokers = append(brokers, model.Broker{ID: broker.ID(), Address: broker.Addr()})
	}
	p.SetBrokers(brokers)
	return answer, nil
}

// Coordinator finds a group's coordinator. Kafka's refusal is a wrapped [sarama.KError].
// On a cluster that has never had a group, asking makes Kafka create its offsets topic.
func (p *Pool) Coordinator(ctx context.Context, group string) (int32, error) {
	answer, err := Any(ctx, p, func(c *Conn) (*sarama.FindCoordinatorResponse, error) {
		return c.FindCoordinator(&sarama.FindCoordinatorRequest{Version: 2, CoordinatorKey: group})
	})
	if err != nil {
		return 0, err
	}
	if answer.Err != sarama.ErrNoError {
		return 0, fmt.Errorf("finding the coordinator of %q: %w", group, answer.Err)
	}
	p.AddBroker(model.Broker{ID: answer.Coordinator.ID(), Address: answer.Coordinator.Addr()})
	return answer.Coordinator.ID(), nil
}
