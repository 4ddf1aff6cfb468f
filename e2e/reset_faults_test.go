//go:build kafka

package e2e

import (
	"sync"
	"sync/atomic"
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"

	"lagtop/internal/testkit/kafkatest"
)

func TestAPartialResetSaysWhatChangedAndCanBeUndone(t *testing.T) {
	t.Parallel()
	k := sharedKafka(t)
	u, proxy, doomed := newRepairUser(t, k), k.Proxy(t), k.Topic(t, 1)
	group, topic := stoppedGroup(t, k, 10)
	k.Fill(t, doomed, 0, 10)
	k.Commit(t, group, doomed, 5)
	var once sync.Once
	proxy.Intercept(func(r kafkatest.Request) kafkatest.Verdict {
		if r.Key == kmsg.OffsetCommit {
			once.Do(func() { k.DeleteTopic(t, doomed) })
		}
		return kafkatest.Forward
	})
	u.run("reset", group, "--all-topics", "--to-latest", "--execute", "-b", proxy.Addr).exits(1).
		prints("Changed: "+topic+"/0", "Not changed: "+doomed+"/0", "refused: the partition does not exist").complains("lagtop undo")
	wantOffsets(t, k, group, topic, 100)
	u.run("undo", "--list").exits(0).prints("partial")
	u.run("undo", group, "--execute").exits(0)
	wantOffsets(t, k, group, topic, 10)
}

func TestAResetOutlivesAClosedConnection(t *testing.T) {
	t.Parallel()
	k := sharedKafka(t)
	u, proxy := newRepairUser(t, k), k.Proxy(t)
	group, topic := stoppedGroup(t, k, 10)
	var commits atomic.Int32
	proxy.Intercept(func(r kafkatest.Request) kafkatest.Verdict {
		if r.Key != kmsg.OffsetCommit {
			return kafkatest.Forward
		}
		return []kafkatest.Verdict{kafkatest.Drop, kafkatest.DropAnswer, kafkatest.Forward}[min(commits.Add(1)-1, 2)]
	})
	u.run("reset", group, "--all-topics", "--shift-by", "5", "--execute", "-b", proxy.Addr).exits(0)
	wantOffsets(t, k, group, topic, 15)
}

func TestAResetWritesNothingIfAPartitionHasNoLeader(t *testing.T) {
	t.Parallel()
	k := kafkatest.Start(t, kafkatest.Config{Brokers: 2})
	u := newUser(t, "LAGTOP_BOOTSTRAP_SERVER="+k.BrokerAddr(1), "LAGTOP_INTERVAL=200ms")
	k.CreateTopicOn(t, "orders", []int32{1}, []int32{2})
	k.Fill(t, "orders", 0, 10)
	k.Fill(t, "orders", 1, 10)
	group := kafkatest.Name("billing")
	for k.Coordinator(t, group) != 1 {
		group = kafkatest.Name("billing")
	}
	k.Commit(t, group, "orders", 3, 4)
	k.Kill(2)
	kafkatest.Until(t, "orders/1 has no leader", func() bool {
		answer := k.Request(t, &kmsg.MetadataRequest{Topics: []kmsg.MetadataRequestTopic{{Topic: new("orders")}}}).(*kmsg.MetadataResponse)
		return answer.Topics[0].Partitions[0].Leader < 0 || answer.Topics[0].Partitions[1].Leader < 0
	})

	u.run("reset", group, "--all-topics", "--to-earliest", "--execute").exits(1).complains("orders/1", "leader")
	wantOffsets(t, k.Cluster, group, "orders", 3, 4)
	u.run("reset", group, "--topic", "orders:0", "--to-earliest", "--execute", "--timeout", "60s").exits(0)
	wantOffsets(t, k.Cluster, group, "orders", 0, 4)
}
