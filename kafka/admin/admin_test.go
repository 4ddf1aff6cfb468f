package admin_test

import (
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/kversion"

	"lagtop/internal/testkit/kafkatest"
	"lagtop/kafka/admin"
	"lagtop/kafka/conn"
	"lagtop/model"
)

// fixture is two brokers behind a proxy. They lead alternate partitions of a topic of four, each with 10 records.
type fixture struct {
	*kafkatest.Cluster
	proxy *kafkatest.Proxy
	admin *admin.Client
	topic string
}

func start(t *testing.T, opts ...kfake.Opt) *fixture {
	t.Parallel()
	k := kafkatest.Embedded(t, append(opts, kfake.NumBrokers(2))...)
	f := &fixture{Cluster: k, proxy: k.Proxy(t), topic: k.Topic(t, 4)}
	for number := range int32(4) {
		f.move(t, number, number%2)
		k.Fill(t, f.topic, number, 10)
	}
	pool := conn.New(conn.Settings{Bootstrap: []string{f.proxy.Addr}, ClientID: "lagtop", Timeout: kafkatest.Timeout}).NewPool(0)
	t.Cleanup(pool.Close)
	f.admin = admin.New(pool)
	return f
}

func (f *fixture) move(t *testing.T, partition, broker int32) {
	if err := f.Fake.MoveTopicPartition(f.topic, partition, broker); err != nil {
		t.Fatal(err)
	}
}

func (f *fixture) partition(number int32) model.TopicPartition {
	return model.TopicPartition{Topic: f.topic, Partition: number}
}

// forbid fails the test on any request of that sort.
func (f *fixture) forbid(t *testing.T, forbidden func(kafkatest.Request) bool) {
	f.proxy.Intercept(func(r kafkatest.Request) kafkatest.Verdict {
		if forbidden(r) {
			t.Errorf("sent %s", r.Key.Name())
		}
		return kafkatest.Forward
	})
}

func (f *fixture) group(t *testing.T, name string) *model.Group {
	t.Helper()
	group, err := f.admin.Group(t.Context(), name)
	if err != nil {
		t.Fatal(err)
	}
	return group
}

func TestMetadataHasOnlyTheNamedTopicsAndCreatesNone(t *testing.T) {
	f := start(t, kfake.AllowAutoTopicCreation())
	f.Topic(t, 1)
	metadata, err := f.admin.Metadata(t.Context(), f.topic, "misspelt")
	if err != nil {
		t.Fatal(err)
	}
	if len(metadata.Topics) != 1 || !slices.Equal(metadata.Topic(f.topic).Leaders, []int32{0, 1, 0, 1}) || !admin.Missing(metadata.Errors["misspelt"]) {
		t.Errorf("got %+v", metadata)
	}
	if metadata, err = f.admin.Metadata(t.Context()); err != nil || len(metadata.Topics) > 0 || len(metadata.Brokers) != 2 {
		t.Errorf("with no names: %+v, %v", metadata, err)
	}
	if names, err := f.admin.TopicNames(t.Context()); err != nil || len(names) != 2 {
		t.Errorf("topics %q, %v", names, err)
	}
}

func TestAnOldBrokerIsNotAskedAboutTheOffsetsTopicUntilItIsKnownToExist(t *testing.T) {
	f := start(t, kfake.MaxVersions(kversion.V2_7_0()))
	var asked atomic.Bool
	f.proxy.Intercept(func(r kafkatest.Request) kafkatest.Verdict {
		if request, _ := r.Decode(); r.Key == kmsg.Metadata {
			for _, topic := range request.(*kmsg.MetadataRequest).Topics {
				asked.CompareAndSwap(false, *topic.Topic == model.OffsetsTopic)
			}
		}
		return kafkatest.Forward
	})
	f.Commit(t, "billing", f.topic, 1)
	for _, want := range []bool{false, true} {
		if _, err := f.admin.Metadata(t.Context(), model.OffsetsTopic); err != nil || asked.Load() != want {
			t.Fatalf("asked: %t, want %t; %v", asked.Load(), want, err)
		}
		f.group(t, "billing")
	}
}

func TestLogsAreBatchedByLeaderWithErrorsBesideThem(t *testing.T) {
	f := start(t)
	f.DeleteRecords(t, f.topic, 1, 3)
	missing := model.TopicPartition{Topic: "misspelt"}
	partitions := []model.TopicPartition{f.partition(0), f.partition(1), f.partition(2), f.partition(3)}
	want := model.Log{Start: model.OffsetOf(3), Stable: model.OffsetOf(10), End: model.OffsetOf(10)}

	logs, errs := f.admin.Logs(t.Context(), append(partitions, missing))
	if len(logs) != 4 || logs[f.partition(1)] != want || len(errs) != 1 || !admin.Missing(errs[missing]) {
		t.Errorf("got %v, %v", logs, errs)
	}
	if sent := f.proxy.Counts()[kmsg.ListOffsets]; sent != 6 {
		t.Errorf("%d requests to two leaders for three offsets", sent)
	}

	f.move(t, 1, 0)
	if logs, errs = f.admin.Logs(t.Context(), partitions); logs[f.partition(1)] != want || len(errs) > 0 {
		t.Errorf("after a leader moved: %v, %v", logs, errs)
	}
}

func TestListOffsetsFindsATimeOrSaysThatNoRecordIsThatLate(t *testing.T) {
	f := start(t)
	later := time.Now().Add(time.Hour).Truncate(time.Millisecond)
	f.FillAt(t, f.topic, 0, 1, later)
	got := f.admin.ListOffsets(t.Context(), []model.TopicPartition{f.partition(0), f.partition(1)}, admin.At(later))
	if want := (admin.Listed{Offset: model.OffsetOf(10), Timestamp: later.UnixMilli()}); got[f.partition(0)] != want {
		t.Errorf("got %+v, want %+v", got[f.partition(0)], want)
	}
	if none := got[f.partition(1)]; none.Offset.Known() || none.Err != nil {
		t.Errorf("got %+v", none)
	}
}

func TestTopicConfigs(t *testing.T) {
	f := start(t)
	want := map[string]admin.TopicConfig{
		f.Topic(t, 1, "retention.ms=60000", "retention.bytes=-1", "max.message.bytes=500"):     {Retention: model.Retention{Time: time.Minute}, MaxMessageBytes: 500},
		f.Topic(t, 1, "retention.ms=60000", "cleanup.policy=compact", "max.message.bytes=600"): {Compacted: true, MaxMessageBytes: 600},
	}
	names := []string{"misspelt"}
	for name := range want {
		names = append(names, name)
	}
	got, err := f.admin.TopicConfigs(t.Context(), names...)
	if err != nil || !admin.Missing(got["misspelt"].Err) {
		t.Fatalf("got %v, %v", got, err)
	}
	delete(got, "misspelt")
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestOneGroupCostsNeitherListsNorFindCoordinator(t *testing.T) {
	f := start(t)
	f.SetCommits(t, "billing", map[kafkatest.Partition]kafkatest.Commit{{Topic: f.topic}: {Offset: 7, Metadata: "x"}})
	f.forbid(t, func(r kafkatest.Request) bool { return r.AsksForEverything() || r.Key == kmsg.FindCoordinator })

	want := model.Commits{f.partition(0): {Offset: 7, Metadata: "x"}}
	if commits, err := f.admin.Commits(t.Context(), "billing"); err != nil || !cmp.Equal(commits, want) {
		t.Errorf("got %v, %v", commits, err)
	}
	for range 2 {
		coordinator := f.Fake.CoordinatorFor("billing")
		if g := f.group(t, "billing"); g.Status != model.GroupOK || g.State != model.StateEmpty || g.Coordinator != model.Some(coordinator) || len(g.Rows) != 1 {
			t.Errorf("got %+v", g)
		}
		for f.Fake.CoordinatorFor("billing") == coordinator {
			f.Fake.RehashCoordinators()
		}
	}
	if g := f.group(t, "misspelt"); g.Status != model.GroupNotFound {
		t.Errorf("got %+v", g)
	}
}

func TestAKIP848GroupIsRecognisedWithoutAListAndNeverPassesForEmpty(t *testing.T) {
	f := start(t)
	f.Client(t, kgo.ConsumerGroup("modern"), kgo.ConsumeTopics(f.topic), kgo.ServerSideBalancer()).PollFetches(t.Context())
	f.Commit(t, "other", f.topic, 1)
	f.forbid(t, func(r kafkatest.Request) bool { return r.Key == kmsg.ListGroups })
	kafkatest.Eventually(t, func() error {
		if g := f.group(t, "modern"); g.Type != model.TypeConsumer || len(g.Members) != 1 || len(g.Members[0].Assigned) != 4 {
			return fmt.Errorf("got %+v", g)
		}
		return nil
	})

	// Kafka's answer to DescribeGroups for such a group, while the other request fails.
	f.Fake.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.DescribeGroups}, Err: kerr.GroupIDNotFound, Count: -1})
	f.Fake.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.ConsumerGroupDescribe}, Err: kerr.CoordinatorLoadInProgress, Count: -1})
	if g, err := f.admin.Group(t.Context(), "modern"); !errors.Is(err, admin.ErrNoCoordinator) || !admin.Retriable(err) {
		t.Errorf("got %+v, %v", g, err)
	}
}

func TestAGroupSaysWhatIsDenied(t *testing.T) {
	f := start(t)
	f.Commit(t, "billing", f.topic, 1)
	f.Fake.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.Metadata}, Topic: f.topic, Err: kerr.TopicAuthorizationFailed, Count: -1})
	if g := f.group(t, "billing"); g.Rows[0].Fault != model.StatusDenied {
		t.Errorf("got %+v", g)
	}
	f.Fake.Fault(kfake.Fault{Group: "billing", Err: kerr.GroupAuthorizationFailed, Count: -1})
	if g := f.group(t, "billing"); g.Status != model.GroupDenied {
		t.Errorf("got %+v", g)
	}
}

func TestAClusterThatHasNeverHadAGroupIsToldFromOneWithNoCoordinator(t *testing.T) {
	f := start(t)
	refuse := func() *kfake.FaultHandle {
		return f.Fake.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.DescribeGroups, kmsg.ConsumerGroupDescribe, kmsg.OffsetFetch}, Err: kerr.NotCoordinator, Count: -1})
	}
	f.forbid(t, func(r kafkatest.Request) bool { return r.Key == kmsg.FindCoordinator })
	fault := refuse()
	if commits, err := f.admin.Commits(t.Context(), "billing"); err != nil || len(commits) > 0 || f.group(t, "billing").Status != model.GroupNotFound {
		t.Errorf("got %v, %v", commits, err)
	}
	fault.Remove()
	f.Commit(t, "other", f.topic, 1)
	refuse()
	if g, err := f.admin.Group(t.Context(), "billing"); !errors.Is(err, admin.ErrNoCoordinator) {
		t.Errorf("got %+v, %v", g, err)
	}
}

func TestGroupNamesCostOneListFromEachBroker(t *testing.T) {
	f := start(t)
	for _, name := range []string{"c", "a", "b"} {
		f.Commit(t, name, f.topic, 1)
	}
	f.forbid(t, func(r kafkatest.Request) bool { return r.Key == kmsg.Metadata && r.AsksForEverything() })
	if names, err := f.admin.GroupNames(t.Context()); err != nil || !slices.Equal(names, []string{"a", "b", "c"}) {
		t.Errorf("got %q, %v", names, err)
	}
	counts := f.proxy.Counts()
	delete(counts, kmsg.ApiVersions)
	if diff := cmp.Diff(map[kmsg.Key]int{kmsg.Metadata: 1, kmsg.ListGroups: 2}, counts); diff != "" {
		t.Error(diff)
	}
}
