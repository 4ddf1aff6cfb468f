//go:build kafka

package probe_test

import (
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"lagtop/internal/testkit/kafkatest"
)

func TestOnApacheKafka(t *testing.T) {
	for _, release := range []kafkatest.Release{kafkatest.Latest, kafkatest.Old} {
		t.Run(string(release), func(t *testing.T) {
			k := kafkatest.Start(t, kafkatest.Config{Release: release, Settings: []string{
				"authorizer.class.name=org.apache.kafka.metadata.authorizer.StandardAuthorizer", "allow.everyone.if.no.acl.found=true",
			}})
			for _, all := range []scenarios{ages, politeness, kafkaOnly} {
				all.run(t, k.Cluster)
			}
		})
	}
}

var kafkaOnly = scenarios{
	"the broker's time counts where it sets it": func(w *watcher) {
		w.CreateTopic(w, w.topic, 1, "message.timestamp.type=LogAppendTime")
		w.Produce(w, hourly(w.topic, 0, 10)...)
		w.Commit(w, w.group, w.topic, 4)
		if head := w.refresh().Group(w.group).Rows[0].Head; !head.Read() || head.Time.Time().Before(dated) {
			w.Errorf("got %+v", head)
		}
	},
	"compaction leaves gaps and an empty batch": func(w *watcher) {
		w.CreateTopic(w, w.topic, 1, "cleanup.policy=compact", "segment.ms=100", "min.cleanable.dirty.ratio=0")
		keyed := func(key string, age int) *kgo.Record {
			return &kgo.Record{Topic: w.topic, Key: []byte(key), Value: []byte("v"), Timestamp: hoursAgo(age)}
		}
		w.Produce(w, keyed("kept", 20))
		// Kafka keeps the last batch of an idempotent producer, even when nothing is left in it.
		w.ProduceWith(w, nil, keyed("a", 10), keyed("b", 10), keyed("c", 10))
		w.Produce(w, keyed("a", 7), keyed("b", 7), keyed("c", 7))
		w.Produce(w, keyed("last", 2))
		kafkatest.Until(w, "the log is compacted", func() bool { return len(w.Read(w, w.topic, 0)) == 5 })
		w.Commit(w, w.group, w.topic, 2)
		w.shows("lag 6 of 6, age >7h")
	},
	"without the right to read, ages are estimates": func(w *watcher) {
		w.CreateTopic(w, w.topic, 1)
		w.Produce(w, hourly(w.topic, 0, 40)...)
		w.Commit(w, w.group, w.topic, 30)
		// Once a topic has an ACL, all that it does not allow is denied.
		created := w.Request(w, &kmsg.CreateACLsRequest{Creations: []kmsg.CreateACLsRequestCreation{{
			ResourceType: kmsg.ACLResourceTypeTopic, ResourceName: w.topic, ResourcePatternType: kmsg.ACLResourcePatternTypeLiteral,
			Principal: "User:ANONYMOUS", Host: "*", Operation: kmsg.ACLOperationDescribe, PermissionType: kmsg.ACLPermissionTypeAllow,
		}}}).(*kmsg.CreateACLsResponse)
		if err := kerr.ErrorForCode(created.Results[0].ErrorCode); err != nil {
			w.Fatal(err)
		}
		kafkatest.Until(w, "the ACL applies", func() bool {
			request := &kmsg.DescribeConfigsRequest{Resources: []kmsg.DescribeConfigsRequestResource{{ResourceType: kmsg.ConfigResourceTypeTopic, ResourceName: w.topic}}}
			return w.Request(w, request).(*kmsg.DescribeConfigsResponse).Resources[0].ErrorCode != 0
		})
		for range 5 {
			row := w.refresh().Group(w.group).Rows[0]
			if age := row.Age(dated); !age.Estimated || (age.Value-11*time.Hour).Abs() > 35*time.Minute || row.Lag().Value != 10 {
				w.Fatalf("got %s, want an age of about 11h", brief(&row))
			}
		}
		if n := w.fetches(); n != 1 {
			w.Errorf("a denied topic was fetched %d times", n)
		}
	},
}
