package doctor

import (
	"fmt"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kmsg"

	"lagtop/kafka/poll"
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
	forReading      = "viewing records, and committing, reset and skip on those topics"
	forTopicConfigs = "warnings about retention and compaction"
	forOffsetLog    = "rebalances from before lagtop started, exact generations and commit times"
	forBrokerConfig = "the time when an empty group's offsets expire"
	forWriting      = "parking and forwarding records to those topics"
	forTransactions = "consume --forward"
)

func (e *examination) rights() (checks []Check, goOn bool) {
	poller := poll.New(e.cluster, e.cluster.Timeout())
	defer poller.Close()
	snapshot, err := poller.Read(e.ctx, model.Focus{Named: e.named, Only: len(e.named) > 0})
	if err != nil {
		return []Check{{Section: RightsSection, Name: "refresh", Status: Failed, Detail: err.Error(), Lost: Everything}}, false
	}
	cluster := e.clusterGrants()
	groups, topics := e.groupGrants(snapshot), e.topicGrants(snapshot)
	offsetLog := topics.take(model.OffsetsTopic)

	checks = []Check{cluster.check("cluster", kmsg.ACLOperationDescribe, forListing), e.describeGroups(snapshot, groups)}
	if visible := groups.allowing(kmsg.ACLOperationDescribe); len(visible) > 0 {
		checks = append(checks,
			visible.check("group", kmsg.ACLOperationRead, forCommitting),
			visible.check("group", kmsg.ACLOperationDelete, forDeleting))
	}
	checks = append(checks, describeTopics(snapshot, topics, cluster))
	if visible := topics.allowing(kmsg.ACLOperationDescribe); len(visible) > 0 {
		checks = append(checks,
			visible.check("topic", kmsg.ACLOperationRead, forReading),
			visible.check("topic", kmsg.ACLOperationDescribeConfigs, forTopicConfigs),
			visible.check("topic", kmsg.ACLOperationWrite, forWriting))
	}
	history := offsetLog.check("offsets topic", kmsg.ACLOperationRead, forOffsetLog)
	return append(checks, history, e.brokerConfigGrants().check("cluster", kmsg.ACLOperationDescribeConfigs, forBrokerConfig), e.transactions()), true
}

func (e *examination) describeGroups(snapshot *model.Snapshot, groups grants) Check {
	check := groups.check("group", kmsg.ACLOperationDescribe, forGroup)
	var absent []string
	for i := range snapshot.Groups {
		if snapshot.Groups[i].Status == model.GroupNotFound {
			absent = append(absent, snapshot.Groups[i].Name)
		}
	}
	switch {
	case len(absent) > 0:
		check.Status, check.Detail = Failed, "there is no group "+format.List(absent, mostNames)
	case len(groups) == 0:
		check.Status, check.Detail = Unknown, "no group is listed: there is none, or this user may describe none"
	case check.Status == Limited && len(e.named) > 0:
		check.Status = Failed
	}
	return check
}

// describeTopics can name a hidden topic only if a member is seen to read it.
func describeTopics(snapshot *model.Snapshot, topics, cluster grants) Check {
	check := topics.check("topic", kmsg.ACLOperationDescribe, forTopic)
	var hiding []string
	for i := range snapshot.Groups {
		if snapshot.Groups[i].MembersHidden {
			hiding = append(hiding, snapshot.Groups[i].Name)
		}
	}
	switch {
	case len(hiding) > 0:
		check.Status, check.Lost = Limited, forTopic+"; the members of those groups"
		check.Detail += "; denied on a topic that is read by " + format.List(hiding, mostNames)
	case len(topics) == 0:
		check.Status, check.Detail = Unknown, "no topic is listed: there is none, or this user may describe none"
	case check.Status == OK && len(cluster.allowing(kmsg.ACLOperationDescribe)) == 0:
		check.Detail += "; Kafka hides any others, and the commits on them"
	}
	return check
}

// operations has a bit for each ACL operation that is allowed. It is unknown where a broker does not say.
type operations model.Maybe[int32]

// reported reads a broker's field, in which the lowest number stands for no answer.
func reported(bits int32) operations { return operations{Value: bits, Known: bits >= 0} }

var nothingAllowed = operations{Known: true}

func (o operations) allow(operation kmsg.ACLOperation) bool {
	return o.Known && o.Value&(1<<operation) != 0
}

// grants is what is allowed on each resource of one kind, by name.
type grants map[string]operations

// allowing is the resources on which an operation is allowed, or may be.
func (g grants) allowing(operation kmsg.ACLOperation) grants {
	kept := grants{}
	for name, allowed := range g {
		if !allowed.Known || allowed.allow(operation) {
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

const mostNames = 4

func (g grants) check(kind string, operation kmsg.ACLOperation, feature string) Check {
	var allowed, denied, unknown []string
	for name, operations := range g {
		switch {
		case !operations.Known:
			unknown = append(unknown, name)
		case operations.allow(operation):
			allowed = append(allowed, name)
		default:
			denied = append(denied, name)
		}
	}
	which := func(names []string) string {
		slices.Sort(names)
		if len(names) > mostNames && len(names) == len(g) {
			return "all " + format.Count(len(names), kind)
		}
		return format.List(names, mostNames)
	}
	check := Check{Section: RightsSection, Name: kind + " " + aclName(operation), Status: OK}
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

// aclName spells an operation as kafka-acls.sh does.
func aclName(operation kmsg.ACLOperation) (name string) {
	for word := range strings.SplitSeq(operation.String(), "_") {
		name += fmt.Sprint(word[:1], strings.ToLower(word[1:]))
	}
	return name
}
