package doctor

import (
	"maps"
	"slices"
	"strconv"

	"github.com/IBM/sarama"
	"github.com/twmb/franz-go/pkg/kmsg"

	"lagtop/kafka/conn"
	"lagtop/model"
)

// A request that fails here leaves its resources unknown: the brokers' own checks have told why.

func (e *examination) clusterGrants() grants {
	var allowed operations
	_ = e.pool.Do(e.ctx, e.reached[0], func(c *conn.Conn) error {
		if offered := c.MaxVersion(kmsg.DescribeCluster); offered < 0 {
			return nil
		}
		request := kmsg.NewDescribeClusterRequest()
		request.IncludeClusterAuthorizedOperations = true
		answer := kmsg.NewDescribeClusterResponse()
		err := c.Request(&request, &answer)
		if err == nil && answer.ErrorCode == 0 {
			allowed = reported(answer.ClusterAuthorizedOperations)
		}
		return err
	})
	return grants{"the cluster": allowed}
}

// brokerConfigGrants asks for a setting, since Kafka reports none of the cluster's operations to a user without Describe.
func (e *examination) brokerConfigGrants() grants {
	var answer kmsg.DescribeConfigsResponse
	_ = e.pool.Do(e.ctx, e.reached[0], func(c *conn.Conn) error {
		return c.Request(&kmsg.DescribeConfigsRequest{Resources: []kmsg.DescribeConfigsRequestResource{{
			ResourceType: kmsg.ConfigResourceTypeBroker, ResourceName: strconv.Itoa(int(e.reached[0])), ConfigNames: []string{"offsets.retention.minutes"},
		}}}, &answer)
	})
	var allowed operations
	for _, resource := range answer.Resources {
		switch sarama.KError(resource.ErrorCode) {
		case sarama.ErrNoError:
			allowed = reported(1 << kmsg.ACLOperationDescribeConfigs)
		case sarama.ErrClusterAuthorizationFailed:
			allowed = nothingAllowed
		}
	}
	return grants{"the cluster": allowed}
}

func (e *examination) groupGrants(snapshot *model.Snapshot) grants {
	groups, byCoordinator := grants{}, map[int32][]string{}
	for i := range snapshot.Groups {
		switch group := &snapshot.Groups[i]; {
		case group.Status == model.GroupDenied:
			groups[group.Name] = nothingAllowed
		case group.Status != model.GroupNotFound:
			groups[group.Name] = operations{}
			if id, known := group.Coordinator.Get(); known {
				byCoordinator[id] = append(byCoordinator[id], group.Name)
			}
		}
	}
	for _, described := range atOnce(slices.Collect(maps.Keys(byCoordinator)), func(id int32) []kmsg.DescribeGroupsResponseGroup {
		var answer kmsg.DescribeGroupsResponse
		_ = e.pool.Do(e.ctx, id, func(c *conn.Conn) error {
			// Up to version 5 a group of any type is answered for, if only as Dead.
			return c.Request(&kmsg.DescribeGroupsRequest{Version: 5, Groups: byCoordinator[id], IncludeAuthorizedOperations: true}, &answer)
		})
		return answer.Groups
	}) {
		for _, group := range described {
			if group.ErrorCode == 0 {
				groups[group.Group] = reported(group.AuthorizedOperations)
			}
		}
	}
	return groups
}

// topicGrants covers the offsets topic, the topics that the groups read, and without named groups every other.
func (e *examination) topicGrants(snapshot *model.Snapshot) grants {
	topics := grants{model.OffsetsTopic: {}}
	for _, topic := range snapshot.Topics {
		if !topic.Internal && len(e.named) == 0 {
			topics[topic.Name] = operations{}
		}
	}
	for i := range snapshot.Groups {
		names := snapshot.Groups[i].Topics()
		for _, member := range snapshot.Groups[i].Members {
			names = append(names, member.Topics...)
		}
		for _, name := range names {
			topics[name] = operations{}
		}
	}
	request := kmsg.MetadataRequest{IncludeTopicAuthorizedOperations: true}
	for name := range topics {
		request.Topics = append(request.Topics, kmsg.MetadataRequestTopic{Topic: &name})
	}
	var answer kmsg.MetadataResponse
	_ = e.pool.Do(e.ctx, e.reached[0], func(c *conn.Conn) error {
		if offered := c.MaxVersion(kmsg.Metadata); offered < 4 {
			return nil // it would create the topics that are missing
		}
		return c.Request(&request, &answer)
	})
	for _, topic := range answer.Topics {
		switch code := sarama.KError(topic.ErrorCode); {
		case topic.Topic == nil:
		case code == sarama.ErrTopicAuthorizationFailed:
			topics[*topic.Topic] = nothingAllowed
		case code == sarama.ErrUnknownTopicOrPartition && *topic.Topic != model.OffsetsTopic:
			delete(topics, *topic.Topic)
		default:
			topics[*topic.Topic] = reported(topic.AuthorizedOperations)
		}
	}
	return topics
}

// transactions can only ask for Describe, which Write implies: brokers report no operations for transactional ids.
func (e *examination) transactions() Check {
	const prefix = "lagtop-"
	var answer kmsg.DescribeTransactionsResponse
	_ = e.pool.Do(e.ctx, e.reached[0], func(c *conn.Conn) error {
		return c.Request(&kmsg.DescribeTransactionsRequest{TransactionalIDs: []string{prefix + "doctor"}}, &answer)
	})
	check := Check{Section: RightsSection, Name: "transactional id Write", Status: Unknown, Detail: "only " + forTransactions + " needs it, and brokers do not report it"}
	for _, id := range answer.TransactionStates {
		if sarama.KError(id.ErrorCode) == sarama.ErrTransactionalIDAuthorizationFailed {
			check.Status, check.Detail, check.Lost = Limited, "denied on the ids that start with "+prefix, forTransactions
		}
	}
	return check
}
