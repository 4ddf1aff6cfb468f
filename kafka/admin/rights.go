package admin

import (
	"context"

	"github.com/IBM/sarama"
	"github.com/twmb/franz-go/pkg/kmsg"

	"lagtop/kafka/conn"
)

// Operations is the ACL operations that this user may use on a resource. The zero value is unknown.
type Operations struct {
	Known bool
	bits  int32
}

// Allowing is known to allow exactly those operations.
func Allowing(operations ...sarama.AclOperation) Operations {
	allowed := Operations{Known: true}
	for _, operation := range operations {
		allowed.bits |= 1 << operation
	}
	return allowed
}

// Allow is false if the operations are unknown.
func (o Operations) Allow(operation sarama.AclOperation) bool {
	return o.Known && o.bits&(1<<operation) != 0
}

// reported reads an answer's field, which is negative for no answer and which a version before since does not have.
func reported(bits int32, version, since int16) Operations {
	return Operations{Known: version >= since && bits >= 0, bits: bits}
}

// ClusterOperations asks a broker what is allowed on the cluster. Kafka reports nothing to a user without Describe.
func (c *Client) ClusterOperations(ctx context.Context, broker int32) (Operations, error) {
	return conn.Call(ctx, c.pool, broker, func(broker *conn.Conn) (Operations, error) {
		if broker.MaxVersion(kmsg.DescribeCluster) < 0 {
			return Operations{}, nil
		}
		answer, err := broker.DescribeCluster(&sarama.DescribeClusterRequest{IncludeClusterAuthorizedOperations: true})
		if err != nil || answer.Err != sarama.ErrNoError {
			return Operations{}, err
		}
		return reported(answer.ClusterAuthorizedOperations, answer.Version, 0), nil
	})
}

// GroupOperations asks a coordinator what is allowed on its groups, and leaves out those that it does not answer for.
func (c *Client) GroupOperations(ctx context.Context, coordinator int32, groups []string) (map[string]Operations, error) {
	answer, err := conn.Call(ctx, c.pool, coordinator, func(broker *conn.Conn) (*sarama.DescribeGroupsResponse, error) {
		// Up to version 5 a group of any type is answered for, if only as Dead.
		return broker.DescribeGroups(&sarama.DescribeGroupsRequest{Version: 5, Groups: groups, IncludeAuthorizedOperations: true})
	})
	if err != nil {
		return nil, err
	}
	allowed := map[string]Operations{}
	for _, group := range answer.Groups {
		if group.Err == sarama.ErrNoError {
			allowed[group.GroupId] = reported(group.AuthorizedOperations, answer.Version, 3)
		}
	}
	return allowed, nil
}

// TopicOperations asks a broker what is allowed on topics, and leaves out those that do not exist.
func (c *Client) TopicOperations(ctx context.Context, broker int32, topics []string) (map[string]Operations, error) {
	answer, err := conn.Call(ctx, c.pool, broker, func(broker *conn.Conn) (*kmsg.MetadataResponse, error) {
		request := c.metadataRequest(broker, append([]string{}, topics...))
		request.IncludeTopicAuthorizedOperations = true
		var answer kmsg.MetadataResponse
		return &answer, broker.Request(request, &answer)
	})
	if err != nil {
		return nil, err
	}
	allowed := map[string]Operations{}
	for _, topic := range answer.Topics {
		switch name, code := NullableString(topic.Topic).Value, sarama.KError(topic.ErrorCode); {
		case Denied(code):
			allowed[name] = Allowing()
		case code != sarama.ErrUnknownTopicOrPartition:
			allowed[name] = reported(topic.AuthorizedOperations, answer.Version, 8)
		}
	}
	return allowed, nil
}

// TransactionDenied reports whether a broker refuses to describe a transactional id. Write implies
// Describe, so such an id cannot be used; brokers report no operations for transactional ids.
func (c *Client) TransactionDenied(ctx context.Context, broker int32, id string) (bool, error) {
	answer, err := conn.Call(ctx, c.pool, broker, func(broker *conn.Conn) (*sarama.DescribeTransactionsResponse, error) {
		return broker.DescribeTransactions(&sarama.DescribeTransactionsRequest{TransactionalIDs: []string{id}})
	})
	if err != nil {
		return false, err
	}
	return len(answer.TransactionStates) == 1 && answer.TransactionStates[0].ErrorCode == sarama.ErrTransactionalIDAuthorizationFailed, nil
}
