package offsetlog

import (
	"cmp"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"lagtop/internal/testkit/kafkatest"
	"lagtop/kafka/admin"
	"lagtop/kafka/conn"
	"lagtop/model"
)

// rig is an embedded cluster with an ordinary topic of the offsets topic's name, which the test writes to.
type rig struct {
	*testing.T
	k        *kafkatest.Cluster
	network  *kafkatest.Proxy
	reader   *Reader
	focus    model.Focus
	producer *kgo.Client
	// partition is the one that write adds to.
	partition int32
	clusterID string
	// adjust, if set, changes each snapshot before it is annotated, and prepare once that has begun.
	adjust, prepare func(*model.Snapshot)
	records         []model.GroupRecord
}

const rigPartitions = 12

func newRig(t *testing.T, options Options) *rig {
	t.Parallel()
	r := &rig{T: t, k: kafkatest.Embedded(t), partition: model.OffsetsPartition("billing", rigPartitions)}
	r.k.CreateTopic(t, model.OffsetsTopic, rigPartitions)
	r.producer = r.k.Client(t, kgo.ProducerLinger(time.Millisecond), kgo.ProducerBatchMaxBytes(16<<10))
	r.open(options)
	return r
}

// open starts a new reader.
func (r *rig) open(options Options) {
	t := r.T
	r.network, r.records = r.k.Proxy(t), nil
	options.Since = time.Hour
	pool := conn.New(conn.Settings{Bootstrap: []string{r.network.Addr}, ClientID: "lagtop", Timeout: kafkatest.Timeout}).NewPool(0)
	t.Cleanup(pool.Close)
	r.reader = New(admin.New(pool), options)
	t.Cleanup(r.reader.Close)
	if _, err := r.reader.admin.Metadata(t.Context()); err != nil { // as the poller has
		t.Fatal(err)
	}
}

// write adds records, by default to the partition of the group billing. One that has a time keeps it.
func (r *rig) write(at time.Time, records ...*kgo.Record) {
	for _, record := range records {
		record.Topic, record.Partition, record.Timestamp = model.OffsetsTopic, r.partition, cmp.Or(record.Timestamp, at)
	}
	if err := r.producer.ProduceSync(r.Context(), records...).FirstErr(); err != nil {
		r.Fatal(err)
	}
}

func (r *rig) refresh() *model.Snapshot {
	s := &model.Snapshot{
		Time: time.Now(), ClusterID: r.clusterID,
		Topics: []model.Topic{{Name: model.OffsetsTopic, Leaders: make([]int32, rigPartitions)}, {Name: "orders", ID: [16]byte([]byte(topicID))}},
		Groups: []model.Group{{Name: "billing", Status: model.GroupOK, Rows: []model.Row{{TopicPartition: model.TopicPartition{Topic: "orders"}, Committed: model.OffsetOf(100)}}}},
	}
	if r.adjust != nil {
		r.adjust(s)
	}
	r.reader.AnnotateAfter(r.Context(), s, r.focus, func() {
		if r.prepare != nil {
			r.prepare(s)
		}
	})
	r.records = append(r.records, s.OffsetLog.Records...)
	return s
}

// catchUp refreshes until all that has been written is read.
func (r *rig) catchUp() (s *model.Snapshot) {
	began := time.Now()
	kafkatest.Until(r.T, "the end of the log", func() bool {
		s = r.refresh()
		return s.OffsetLog.Covers("billing").ReadAt.After(began)
	})
	return s
}

func (r *rig) generations() (list []int32) {
	for _, record := range r.records {
		list = append(list, record.Epoch)
	}
	return list
}

func TestAGroupsPartitionIsKafkas(t *testing.T) {
	// The hashes are Java's. That of polygenelubricants is MinInt32, and an emoji is two UTF-16 units.
	for group, want := range map[string]int32{"billing": 109829509 % 50, "polygenelubricants": 0, "😀": 1772899 % 50, "": 0} {
		if got := model.OffsetsPartition(group, 50); got != want {
			t.Errorf("%q is in %d, want %d", group, got, want)
		}
	}
}

func TestCommitsBecomeATrail(t *testing.T) {
	r := newRig(t, Options{Budget: 1 << 20})
	last := time.Now().Truncate(time.Second)
	for i, offset := range []int64{50, 100, 100, 100} {
		r.write(last.Add(time.Duration(i-3)*5*time.Second), commitRecord("billing", 0, offset, 3))
	}
	s := r.catchUp()
	commits := s.OffsetLog.Group("billing")
	if trail := commits.Trails[0]; !s.Groups[0].Rows[0].CommittedAt.Time().Equal(last) || trail.At.Sub(trail.Since) != 10*time.Second ||
		commits.Interval() != model.Some(5*time.Second) {
		t.Errorf("committed at %v, with %+v", s.Groups[0].Rows[0].CommittedAt, trail)
	}

	r.write(last, &kgo.Record{Key: commitRecord("billing", 0, 0, 3).Key})
	if s := r.catchUp(); len(s.OffsetLog.Commits) > 0 {
		t.Errorf("a deleted commit is remembered: %+v", s.OffsetLog.Commits)
	}
}

func TestUnknownRecordsAreSkippedAndCounted(t *testing.T) {
	r := newRig(t, Options{Budget: 1 << 20})
	const shareGroupRecord = 11
	r.write(time.Now(), append(undecodable(), piece(shareGroupRecord, "", version0), piece(typeTarget, "m1", version0+partition7+noTags))...)
	if s := r.catchUp(); s.OffsetLog.Skipped != int64(len(undecodable())) || len(r.records) != 1 || r.records[0].Members[0].Target[0].Topic != "orders" {
		t.Errorf("skipped %d, and kept %+v", s.OffsetLog.Skipped, r.records)
	}
}

func TestTheBudgetKeepsTheLatestAndAnOpenedGroupIsReadFurtherBack(t *testing.T) {
	r := newRig(t, Options{Budget: 1 << 20})
	early, late := time.Now().Add(-30*time.Minute), time.Now().Add(-time.Minute).Truncate(time.Second)
	r.write(early, classicRecord("billing", 1, 3))
	var commits []*kgo.Record
	for i := range int64(5000) {
		commits = append(commits, commitRecord("billing", 0, i, 3))
	}
	r.write(late, append(commits, classicRecord("billing", 2, 3))...)

	if covered := r.catchUp().OffsetLog.Covers("billing"); !covered.Since.Equal(late) || !slices.Equal(r.generations(), []int32{2}) {
		t.Errorf("on a twelfth of the budget: generations %v, complete since %v", r.generations(), covered.Since)
	}
	r.focus, r.records = model.Focus{Named: []string{"billing"}}, nil
	kafkatest.Eventually(t, func() error {
		if covered := r.catchUp().OffsetLog.Covers("billing"); !covered.Since.IsZero() || !slices.Equal(r.generations(), []int32{1, 2}) {
			return fmt.Errorf("on all of it: generations %v, complete since %v", r.generations(), covered.Since)
		}
		return nil
	})
}

func TestRecordsAboutMembersCannotOutgrowTheBudget(t *testing.T) {
	const written = 30_000
	r := newRig(t, Options{Budget: 8 << 20, Wait: kafkatest.Timeout})
	r.focus.Named = []string{"billing"}
	var records []*kgo.Record
	for generation := range int32(written) {
		records = append(records, classicRecord("billing", generation+1, 3))
	}
	r.write(time.Now(), records...)
	covered := r.refresh().OffsetLog.Covers("billing")
	if n := len(r.records); n*memberBytes > 8<<20 || n < 5000 || r.records[n-1].Epoch != written || covered.Since.IsZero() {
		t.Errorf("kept %d records, complete since %v", n, covered.Since)
	}
}

func TestARefusalIsNotAskedForAgain(t *testing.T) {
	r := newRig(t, Options{Budget: 1 << 20})
	r.k.Fake.ControlKey(kmsg.Fetch.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
		r.k.Fake.KeepControl()
		answer := request.ResponseKind().(*kmsg.FetchResponse)
		answer.Topics = []kmsg.FetchResponseTopic{{Topic: model.OffsetsTopic}}
		for partition := range int32(rigPartitions) {
			answer.Topics[0].Partitions = append(answer.Topics[0].Partitions, kmsg.FetchResponseTopicPartition{Partition: partition, ErrorCode: kerr.TopicAuthorizationFailed.Code})
		}
		return answer, nil, true
	})
	kafkatest.Until(t, "the refusal", func() bool { return r.refresh().OffsetLog.Closed != "" })
	if r.refresh(); r.reader.jobs.Busy(0) || r.network.Counts()[kmsg.Fetch] != 1 {
		t.Errorf("requests: %v", r.network.Counts())
	}
}

func TestASilentBrokerDelaysNoSnapshotAndLosesNoRecord(t *testing.T) {
	r := newRig(t, Options{Budget: 1 << 20})
	r.write(time.Now(), classicRecord("billing", 1, 3))
	r.catchUp()

	held, thaw := make(chan struct{}), make(chan struct{})
	r.network.Intercept(func(kafkatest.Request) kafkatest.Verdict {
		r.network.Intercept(nil)
		close(held)
		<-thaw
		return kafkatest.Drop
	})
	kafkatest.Until(t, "a request is held", func() bool {
		r.refresh()
		select {
		case <-held:
			return true
		default:
			return false
		}
	})
	frozen := time.Now()
	r.write(frozen, classicRecord("billing", 2, 3))
	if r.refresh().OffsetLog.Covers("billing").ReadAt.After(frozen) {
		t.Error("the reader vouches for a time that it has not read")
	}
	close(thaw)
	if r.catchUp(); !slices.Equal(r.generations(), []int32{1, 2}) {
		t.Errorf("generations %v", r.generations())
	}
}
