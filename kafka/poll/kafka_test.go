//go:build kafka

package poll_test

import (
	"slices"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"lagtop/internal/testkit/kafkatest"
	"lagtop/model"
)

func TestOnApacheKafka(t *testing.T) {
	for _, release := range []kafkatest.Release{kafkatest.Latest, kafkatest.Old} {
		t.Run(string(release), func(t *testing.T) {
			t.Parallel()
			k := kafkatest.Start(t, kafkatest.Config{Release: release, Settings: []string{
				"authorizer.class.name=org.apache.kafka.metadata.authorizer.StandardAuthorizer", "allow.everyone.if.no.acl.found=true",
			}})
			t.Run("lag", func(t *testing.T) { testLag(t, k.Cluster) })
			t.Run("sharing", func(t *testing.T) { testSharing(t, k.Cluster) })
			t.Run("denied group", func(t *testing.T) { testDeniedGroup(t, k.Cluster) })
			t.Run("denied topic", func(t *testing.T) { testDeniedTopic(t, k.Cluster) })
		})
	}
}

func testDeniedGroup(t *testing.T, k *kafkatest.Cluster) {
	topic := k.Topic(t, 1)
	k.Commit(t, "open", topic, 0)
	k.Commit(t, "secret", topic, 0)
	deny(t, k, kmsg.ACLResourceTypeGroup, "secret")
	w := watch(t, k.Addr)
	w.focus = model.Focus{Named: []string{"open", "secret"}, Only: true}
	w.comesToShow("secret", "denied")
	wantProblem(t, w.shows("open", "ok Empty, 0 members, lag 0 | 0-0=0 ok"), "may not describe group secret")
}

func testDeniedTopic(t *testing.T, k *kafkatest.Cluster) {
	topic, group := k.Topic(t, 1), kafkatest.Name("group")
	k.Commit(t, group, topic, 0)
	own(t, k, group, topic, 0)
	deny(t, k, kmsg.ACLResourceTypeTopic, topic)
	kafkatest.Until(t, "the topic to be hidden", func() bool { return !slices.Contains(k.Topics(t), topic) })
	wantProblem(t, watch(t, k.Addr).shows(group, "ok Stable, 1 members, lag ?+ | ?-?=? denied"), "may not describe topic "+topic)
}

func deny(t *testing.T, k *kafkatest.Cluster, resource kmsg.ACLResourceType, name string) {
	t.Helper()
	answer := k.Request(t, &kmsg.CreateACLsRequest{Creations: []kmsg.CreateACLsRequestCreation{{
		ResourceType: resource, ResourceName: name, ResourcePatternType: kmsg.ACLResourcePatternTypeLiteral,
		Principal: "User:ANONYMOUS", Host: "*", Operation: kmsg.ACLOperationAll, PermissionType: kmsg.ACLPermissionTypeDeny,
	}}}).(*kmsg.CreateACLsResponse)
	if err := kerr.ErrorForCode(answer.Results[0].ErrorCode); err != nil {
		t.Fatal(err)
	}
}
