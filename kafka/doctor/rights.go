package doctor

import (
	"slices"
	"strings"

	"github.com/IBM/sarama"

	"lagtop/kafka/admin"
	"lagtop/model"
	"lagtop/model/format"
)

// RightsSection is the section of the checks that each stand for an ACL.
const RightsSection = "Rights"

// What each right is for. docs/acls.md has the same table.
const (
	forListing      = "groups that this user may not describe are left out of the list without notice"
	forGroup        = "everything about those groups"
	forTopic        = "the lag on those topics, so totals are partial"
	forCommitting   = "joining, committing, reset, skip and undo"
	forDeleting     = "deleting those groups or their offsets"
	forReading      = "viewing records, naming a hot key, and committing, reset and skip on those topics"
	forTopicConfigs = "warnings about retention and compaction"
	forOffsetLog    = "roles at the first look, lag and rebalances from before lagtop started, exact generations and commit times"
	forBrokerConfig = "the time when an empty group's offsets expire, and naming a fetch quota"
	forWriting      = "parking, replaying and forwarding records to those topics"
	forTransactions = "consume --forward"
	forHolders      = "naming the transaction that holds a group up"
)

func (e *examination) rights() (checks []Check, proceed bool) {
	snapshot, err := e.poller.Read(e.ctx, model.Focus{Named: e.named, Only: len(e.named) > 0})
	if err != nil {
		return []Check{{Section: RightsSection, Name: "refresh", Status: Failed, Detail: err.Error(), Lost: Everything}}, false
	}
	cluster := e.clusterGrants()
	groups, topics := e.groupGrants(snapshot), e.topicGrants(snapshot)
	offsetLog := topics.take(model.OffsetsTopic)

	checks = []Check{cluster.check("cluster", sarama.AclOperationDescribe, forListing), e.describeGroups(snapshot, groups)}
	if visible := groups.allowing(sarama.AclOperationDescribe); len(visible) > 0 {
		checks = append(checks,
			visible.check("group", sarama.AclOperationRead, forCommitting),
			visible.check("group", sarama.AclOperationDelete, forDeleting))
	}
	checks = append(checks, describeTopics(snapshot, topics, cluster))
	if visible := topics.allowing(sarama.AclOperationDescribe); len(visible) > 0 {
		checks = append(checks,
			visible.check("topic", sarama.AclOperationRead, forReading),
			visible.check("topic", sarama.AclOperationDescribeConfigs, forTopicConfigs),
			visible.check("topic", sarama.AclOperationWrite, forWriting))
	}
	history := offsetLog.check("offsets topic", sarama.AclOperationRead, forOffsetLog)
	brokerConfig := e.brokerConfigGrants().check("cluster", sarama.AclOperationDescribeConfigs, forBrokerConfig)
	return append(checks, history, brokerConfig, e.othersTransactions(), e.transactions()), true
}

func (e *examination) describeGroups(snapshot *model.Snapshot, groups grants) Check {
	check := groups.check("group", sarama.AclOperationDescribe, forGroup)
	var absent []string
	for i := range snapshot.Groups {
		if snapshot.Groups[i].Status == model.GroupNotFound {
			absent = append(absent, snapshot.Groups[i].Name)
		}
	}
	switch {
	case len(absent) > 0:
		check.Status, check.Detail = Failed, "there is no group "+format.List(absent, maxNames)
	case len(groups) == 0:
		check.Status, check.Detail = Unknown, "no group is listed: there is none, or this user may describe none"
	case check.Status == Limited && len(e.named) > 0:
		check.Status = Failed
	}
	return check
}

// describeTopics can name a hidden topic only if a member is seen to read it.
func describeTopics(snapshot *model.Snapshot, topics, cluster grants) Check {
	check := topics.check("topic", sarama.AclOperationDescribe, forTopic)
	var hiding []string
	for i := range snapshot.Groups {
		if snapshot.Groups[i].MembersHidden {
			hiding = append(hiding, snapshot.Groups[i].Name)
		}
	}
	switch {
	case len(hiding) > 0:
		check.Status, check.Lost = Limited, forTopic+"; the members of those groups"
		check.Detail += "; denied on a topic that is read by " + format.List(hiding, maxNames)
	case len(topics) == 0:
		check.Status, check.Detail = Unknown, "no topic is listed: there is none, or this user may describe none"
	case check.Status == OK && len(cluster.allowing(sarama.AclOperationDescribe)) == 0:
		check.Detail += "; Kafka hides any others, and the commits on them"
	}
	return check
}

// grants is what is allowed on each resource of one kind, by name.
type grants map[string]admin.Operations

// allowing is the resources on which an operation is allowed, or may be.
func (g grants) allowing(operation sarama.AclOperation) grants {
	kept := grants{}
	for name, allowed := range g {
		if !allowed.Known || allowed.Allow(operation) {
			kept[name] = allowed
		}
	}
	return kept
}

// take moves one resource into grants of its own.
func (g grants) take(name string) grants {
	taken := grants{name: g[name]}
	delete(g, name)
	return taken
}

const maxNames = 4

func (g grants) check(kind string, operation sarama.AclOperation, feature string) Check {
	var allowed, denied, unknown []string
	for name, operations := range g {
		switch {
		case !operations.Known:
			unknown = append(unknown, name)
		case operations.Allow(operation):
			allowed = append(allowed, name)
		default:
			denied = append(denied, name)
		}
	}
	which := func(names []string) string {
		slices.Sort(names)
		if len(names) > maxNames && len(names) == len(g) {
			return "all " + format.Count(len(names), kind)
		}
		return format.List(names, maxNames)
	}
	check := Check{Section: RightsSection, Name: kind + " " + operation.String(), Status: OK}
	var details []string
	if len(allowed) > 0 {
		details = append(details, "allowed on "+which(allowed))
	}
	if len(unknown) > 0 {
		check.Status, details = Unknown, append(details, "the brokers do not say for "+which(unknown))
	}
	if len(denied) > 0 {
		check.Status, check.Lost, details = Limited, feature, append(details, "denied on "+which(denied))
	}
	check.Detail = strings.Join(details, "; ")
	return check
}
