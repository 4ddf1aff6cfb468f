package write

import (
	"strings"
	"testing"
	"time"

	"github.com/IBM/sarama"
	"github.com/google/go-cmp/cmp"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"lagtop/kafka/admin"
	"lagtop/kafka/conn"
	"lagtop/model"
)

func start(t *testing.T) (*kfake.Cluster, *conn.Writable, *Writer) {
	t.Helper()
	fake, err := kfake.NewCluster(kfake.NumBrokers(2), kfake.SeedTopics(2, "orders"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(fake.Close)
	cluster, err := conn.New(conn.Settings{Bootstrap: fake.ListenAddrs(), ClientID: "test", Timeout: 30 * time.Second}).Writable()
	if err != nil {
		t.Fatal(err)
	}
	pool := cluster.NewPool(0)
	t.Cleanup(pool.Close)
	return fake, cluster, NewWriter(cluster, admin.New(pool))
}

func orders(partition int32) model.TopicPartition {
	return model.TopicPartition{Topic: "orders", Partition: partition}
}

func TestCommitsAreStoredExactlyAndCanBeRemoved(t *testing.T) {
	_, _, writer := start(t)
	commits := model.Commits{orders(0): {Offset: 7, LeaderEpoch: model.Some[int32](0), Metadata: "订单\n"}, orders(1): {}}
	want := []model.WriteResult{
		{TopicPartition: orders(0), Outcome: model.WriteStored, ReadBack: true, Stored: commits.At(orders(0))},
		{TopicPartition: orders(1), Outcome: model.WriteStored, ReadBack: true, Stored: commits.At(orders(1))},
	}
	if diff := cmp.Diff(want, writer.Commit(t.Context(), "g", Member{}, commits)); diff != "" {
		t.Error(diff)
	}
	removed := []model.WriteResult{{TopicPartition: orders(0), Outcome: model.WriteStored, ReadBack: true}}
	if diff := cmp.Diff(removed, writer.DeleteOffsets(t.Context(), "g", []model.TopicPartition{orders(0)})); diff != "" {
		t.Error(diff)
	}
	if _, err := writer.DeleteGroup(t.Context(), "g", nil); err != nil {
		t.Error(err)
	}
	if left, err := writer.admin.Commits(t.Context(), "g"); err != nil || len(left) != 0 {
		t.Errorf("a deleted group has %v, %v", left, err)
	}
}

func TestOnlyWhatCanBeRetriedIsSentAgain(t *testing.T) {
	fake, _, writer := start(t)
	fake.ControlKey(int16(kmsg.OffsetCommit), func(request kmsg.Request) (kmsg.Response, error, bool) {
		answer := request.ResponseKind().(*kmsg.OffsetCommitResponse)
		answer.Topics = []kmsg.OffsetCommitResponseTopic{{Topic: "orders", Partitions: []kmsg.OffsetCommitResponseTopicPartition{
			{Partition: 0, ErrorCode: int16(sarama.ErrNotCoordinatorForConsumer)},
			{Partition: 1, ErrorCode: int16(sarama.ErrTopicAuthorizationFailed)},
		}}}
		return answer, nil, true
	})
	results := writer.Commit(t.Context(), "g", Member{}, model.Commits{orders(0): {Offset: 3}, orders(1): {Offset: 4}})
	if r := results[0]; r.Err != nil || r.Stored.Value.Offset != 3 {
		t.Errorf("after a moved coordinator: %+v", r)
	}
	if r := results[1]; r.Err == nil || !strings.Contains(r.Err.Error(), "ACLs") || !r.ReadBack || r.Stored.Known {
		t.Errorf("after a denial: %+v", r)
	}
}

func TestANegativeOffsetIsNeverSent(t *testing.T) {
	fake, _, writer := start(t)
	fake.ControlKey(int16(kmsg.OffsetCommit), func(kmsg.Request) (kmsg.Response, error, bool) {
		t.Error("a commit was sent")
		return nil, nil, false
	})
	if results := writer.CommitOnce(t.Context(), "g", Member{}, model.Commits{orders(0): {Offset: -1}}); results[0].Err == nil {
		t.Error("no error")
	}
}
