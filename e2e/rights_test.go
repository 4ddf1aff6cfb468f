//go:build kafka

package e2e

import (
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"

	"lagtop/internal/testkit/kafkatest"
	"lagtop/internal/testkit/termtest"
)

// allow gives a user one right, and returns when the broker enforces it. A resource that ends in * is a prefix.
func (s *securedBroker) allow(t testing.TB, name string, operation kmsg.ACLOperation, kind kmsg.ACLResourceType, resource string) {
	t.Helper()
	principal, pattern := "User:"+name, kmsg.ACLResourcePatternTypeLiteral
	resource, isPrefix := strings.CutSuffix(resource, "*")
	if isPrefix {
		pattern = kmsg.ACLResourcePatternTypePrefixed
	}
	s.Request(t, &kmsg.CreateACLsRequest{Creations: []kmsg.CreateACLsRequestCreation{{
		ResourceType: kind, ResourceName: resource, ResourcePatternType: pattern,
		Principal: principal, Host: "*", Operation: operation, PermissionType: kmsg.ACLPermissionTypeAllow,
	}}})
	kafkatest.Until(t, "the broker has the ACL", func() bool {
		return len(s.Request(t, &kmsg.DescribeACLsRequest{
			ResourceType: kind, ResourceName: &resource, ResourcePatternType: pattern,
			Principal: &principal, Operation: operation, PermissionType: kmsg.ACLPermissionTypeAllow,
		}).(*kmsg.DescribeACLsResponse).Resources) > 0
	})
}

// loggedIn is one of plainUsers.
func (s *securedBroker) loggedIn(t testing.TB, name string) *user {
	return s.newUser(t, "LAGTOP_BOOTSTRAP_SERVER="+s.named("SASL"), "LAGTOP_TLS_CA="+s.path("ca.pem"), "LAGTOP_TIMEOUT=60s",
		"LAGTOP_SASL_MECHANISM=PLAIN", "LAGTOP_SASL_USERNAME="+name, "LAGTOP_SASL_PASSWORD="+plainPassword)
}

// doctorSays fails the test unless each named right has that status.
func (u *user) doctorSays(group, status string, rights ...string) {
	u.t.Helper()
	r := u.run("doctor", "-o", "json", group)
	statuses := map[string]string{}
	for _, check := range decodeJSON[doctorDoc](r).Checks {
		statuses[check.Name] = check.Status
	}
	for _, right := range rights {
		if statuses[right] != status {
			u.t.Fatalf("want %s to be %s: %v", right, status, r)
		}
	}
}

const (
	onGroup   = kmsg.ACLResourceTypeGroup
	onTopic   = kmsg.ACLResourceTypeTopic
	onCluster = kmsg.ACLResourceTypeCluster
)

func TestAUserWhoMayOnlyDescribeSomeGroups(t *testing.T) {
	t.Parallel()
	s := securedKafka(t)
	hidden := kafkatest.Name("payroll")
	s.Commit(t, hidden, "orders", 1)
	s.allow(t, "viewer", kmsg.ACLOperationDescribe, onGroup, "billing")
	s.allow(t, "viewer", kmsg.ACLOperationDescribe, onTopic, "orders")
	u := s.loggedIn(t, "viewer")

	listed := u.run("groups", "-o", "json").exits(0)
	doc := decodeJSON[document](listed)
	if g := doc.group(t, "billing"); len(doc.Groups) != 1 || g.Lag == nil || *g.Lag != 77 || g.LagPartial {
		t.Errorf("want billing alone, with a lag of 77: %v", listed)
	}
	if g := doc.group(t, "billing"); g.AgeSeconds == nil {
		t.Errorf("want an age, which needs no Read: %v", listed)
	}
	u.run("consume", "orders", "--from", "beginning").exits(1).complains("may not read")
	u.run("describe", hidden).exits(1).complains(hidden)
	u.doctorSays("billing", "limited", "cluster Describe", "group Read", "group Delete", "topic Read", "offsets topic Read", "cluster DescribeConfigs", "transactional id Describe", "transactional id Write")
	u.doctorSays(hidden, "failed", "group Describe")

	screen := u.open()
	screen.WaitForLine("billing", "77")
	screen.Press(termtest.Enter)
	screen.WaitForLine("orders", "23", "100", "77")
	screen.Press("v")
	screen.WaitFor("may not read")
	if strings.Contains(string(screen.Raw()), hidden) {
		t.Error("a hidden group is on screen")
	}
	u.open(hidden).WaitFor("denied")

	nobody := s.loggedIn(t, "nobody")
	nobody.open().WaitFor("ACL")
	nobody.run("doctor").exits(0).prints("this user may describe none")

	// Who may describe the cluster is told of every group, and of no more than its name.
	s.allow(t, "nobody", kmsg.ACLOperationDescribe, onCluster, "kafka-cluster")
	listed = nobody.run("groups", "-o", "json")
	if g := decodeJSON[document](listed).group(t, hidden); g.Lag != nil || g.Health == "ok" {
		t.Errorf("a denied group has a lag or is healthy: %v", listed)
	}
}

// TestTheLeastRightsOfEachFeature holds the table in docs/acls.md.
func TestTheLeastRightsOfEachFeature(t *testing.T) {
	t.Parallel()
	s := securedKafka(t)
	topic, parked, group := s.Topic(t, 1), s.Topic(t, 1), kafkatest.Name("ledger")
	s.Fill(t, topic, 0, 10)
	s.Commit(t, group, topic, 4)
	u := s.loggedIn(t, "climber")
	grant := func(operation kmsg.ACLOperation, kind kmsg.ACLResourceType, resource string) {
		s.allow(t, "climber", operation, kind, resource)
	}
	reset := []string{"reset", group, "--all-topics", "--shift-by", "1", "--execute"}

	grant(kmsg.ACLOperationDescribe, onGroup, group)
	grant(kmsg.ACLOperationDescribe, onTopic, topic)
	u.run("describe", group).exits(0).prints(topic)
	u.run("export", group).exits(0).prints(topic + ",0,4")
	u.doctorSays(group, "limited", "topic Read")

	grant(kmsg.ACLOperationRead, onTopic, topic)
	u.doctorSays(group, "ok", "topic Read")
	u.run("consume", "--group", group, "-n", "1").exits(0).prints("record-4")
	u.run(reset...).exits(1).prints("denied by the group's ACLs")

	grant(kmsg.ACLOperationRead, onGroup, group)
	u.doctorSays(group, "ok", "group Read")
	u.run(reset...).exits(0)
	u.run("undo", group, "--execute").exits(0)

	join := []string{"consume", "--group", group, "--join", "-n", "1"}
	u.run(join...).exits(0).prints("record-4")

	grant(kmsg.ACLOperationWrite, onTopic, parked)
	u.run(append(reset, "--park", parked)...).exits(0)
	if at, copied := s.Committed(t, group, topic, 0), s.End(t, parked, 0); at != 5 || copied != 1 {
		t.Errorf("the commit is %d and %d records are parked, want 5 and 1", at, copied)
	}
	u.run(append(join, "--forward", parked)...).exits(1).complains("transactional ids")

	grant(kmsg.ACLOperationWrite, kmsg.ACLResourceTypeTransactionalId, "lagtop-*")
	u.doctorSays(group, "unknown", "transactional id Write")
	u.run(append(join, "--forward", parked)...).exits(0)
	u.run("delete", group, "--execute").exits(1).prints("denied by the group's ACLs")

	grant(kmsg.ACLOperationDelete, onGroup, group)
	u.doctorSays(group, "ok", "group Delete")
	u.run("delete", group, "--topic", topic, "--execute").exits(0)
	u.run("undo", group, "--execute").exits(0)
	u.run("delete", group, "--execute").exits(0)

	// Rebalances from the offsets topic, and the settings behind the warnings about retention.
	grant(kmsg.ACLOperationRead, onTopic, "__consumer_offsets")
	grant(kmsg.ACLOperationDescribeConfigs, onTopic, topic)
	grant(kmsg.ACLOperationDescribeConfigs, onCluster, "kafka-cluster")
	u.run("undo", group, "--execute").exits(0)
	u.doctorSays(group, "ok", "offsets topic Read", "topic DescribeConfigs", "cluster DescribeConfigs")
	u.run("describe", group, "-o", "json").exits(0).prints("committed_at")
}
