package doctor

import (
	"errors"
	"maps"
	"slices"

	"github.com/IBM/sarama"

	"lagtop/kafka/admin"
	"lagtop/model"
)

// A request that fails here leaves its resources unknown: the brokers' own checks have told why.

func (e *examination) clusterGrants() grants {
	allowed, _ := e.admin.ClusterOperations(e.ctx, e.reached[0])
	return grants{"the cluster": allowed}
}

// brokerConfigGrants asks for a setting, since Kafka reports none of the cluster's operations to a user without Describe.
func (e *examination) brokerConfigGrants() grants {
	var allowed admin.Operations
	switch _, err := e.admin.OffsetsRetention(e.ctx, e.reached[0]); {
	case err == nil:
		allowed = admin.Allowing(sarama.AclOperationDescribeConfigs)
	case errors.Is(err, sarama.ErrClusterAuthorizationFailed):
		allowed = admin.Allowing()
	}
	return grants{"the cluster": allowed}
}

func (e *examination) groupGrants(snapshot *model.Snapshot) grants {
	groups, byCoordinator := grants{}, map[int32][]string{}
	for i := range snapshot.Groups {
		switch group := &snapshot.Groups[i]; {
		case group.Status == model.GroupDenied:
			groups[group.Name] = admin.Allowing()
		case group.Status != model.GroupNotFound:
			groups[group.Name] = admin.Operations{}
			if id, known := group.Coordinator.Get(); known {
				byCoordinator[id] = append(byCoordinator[id], group.Name)
			}
		}
	}
	for _, allowed := range mapConcurrently(slices.Collect(maps.Keys(byCoordinator)), func(id int32) grants {
		allowed, _ := e.admin.GroupOperations(e.ctx, id, byCoordinator[id])
		return allowed
	}) {
		maps.Copy(groups, allowed)
	}
	return groups
}

// topicGrants covers the offsets topic, the topics that the groups read, and without named groups every other.
func (e *examination) topicGrants(snapshot *model.Snapshot) grants {
	topics := grants{model.OffsetsTopic: {}}
	for _, topic := range snapshot.Topics {
		if !topic.Internal && len(e.named) == 0 {
			topics[topic.Name] = admin.Operations{}
		}
	}
	for i := range snapshot.Groups {
		names := snapshot.Groups[i].Topics()
		for _, member := range snapshot.Groups[i].Members {
			names = append(names, member.Topics...)
		}
		for _, name := range names {
			topics[name] = admin.Operations{}
		}
	}
	if allowed, err := e.admin.TopicOperations(e.ctx, e.reached[0], slices.Collect(maps.Keys(topics))); err == nil {
		return allowed
	}
	return topics
}

// othersTransactions asks for an id that nobody has, so that only a right on all ids allows it.
func (e *examination) othersTransactions() Check {
	var allowed admin.Operations
	switch denied, err := e.admin.TransactionDenied(e.ctx, e.reached[0], "any-id-of-an-application"); {
	case denied:
		allowed = admin.Allowing()
	case err == nil:
		allowed = admin.Allowing(sarama.AclOperationDescribe)
	}
	return grants{"the wildcard id": allowed}.check("transactional id", sarama.AclOperationDescribe, forHolders)
}

func (e *examination) transactions() Check {
	const prefix = "lagtop-"
	check := Check{Section: RightsSection, Name: "transactional id Write", Status: Unknown, Detail: "only " + forTransactions + " needs it, and brokers do not report it"}
	if denied, _ := e.admin.TransactionDenied(e.ctx, e.reached[0], prefix+"doctor"); denied {
		check.Status, check.Detail, check.Lost = Limited, "denied on the ids that start with "+prefix, forTransactions
	}
	return check
}
