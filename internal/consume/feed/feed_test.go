package feed

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"lagtop/internal/consume"
	"lagtop/internal/testkit/kafkatest"
	"lagtop/kafka/conn"
	"lagtop/kafka/fetch"
	"lagtop/model"
	"lagtop/model/consumer"
)

const group = "billing"

// rig is a feed on an embedded cluster, behind a proxy. The test is its one worker.
type rig struct {
	*Feed
	t       *testing.T
	kafka   *kafkatest.Cluster
	proxy   *kafkatest.Proxy
	cluster *conn.Cluster
	options consume.Options

	mu   sync.Mutex
	said []string
}

func newRig(t *testing.T, commit consumer.CommitMode) *rig {
	t.Parallel()
	k := kafkatest.Embedded(t)
	r := &rig{t: t, kafka: k, proxy: k.Proxy(t), options: consume.Options{
		Group: group, Commit: commit, Settings: consume.DefaultSettings(), StateDir: t.TempDir(), Interval: 50 * time.Millisecond,
	}}
	r.options.Include, _ = consume.Include(".*")
	r.options.Settings.HeartbeatInterval = 20 * time.Millisecond
	r.cluster = conn.New(conn.Settings{Bootstrap: []string{r.proxy.Addr}, ClientID: "lagtop", Timeout: time.Minute})
	return r
}

func (r *rig) fill(partitions int32, n int) string {
	topic := r.kafka.Topic(r.t, partitions)
	for p := range partitions {
		r.kafka.Fill(r.t, topic, p, n)
	}
	return topic
}

func (r *rig) join() { r.options.Join = &consumer.JoinPlan{Group: group, Assignors: []string{"range"}} }

func (r *rig) open(sessions int, toEnd bool) {
	r.t.Helper()
	var bounds *Bounds
	var err error
	if toEnd {
		bounds, err = FindBounds(r.t.Context(), r.cluster, &r.options, consumer.Start{Kind: consumer.AtEnd})
	}
	if err == nil {
		r.Feed, err = Open(r.t.Context(), r.cluster, r.options, sessions, bounds, func(note consumer.Note) {
			r.mu.Lock()
			defer r.mu.Unlock()
			r.said = append(r.said, note.Text)
		})
	}
	if err != nil {
		r.t.Fatal(err)
	}
	r.t.Cleanup(func() { _ = r.Close() })
}

// work delivers n records, or fewer if the feed ends, and returns their offsets.
func (r *rig) work(n int) map[model.TopicPartition][]int64 {
	r.t.Helper()
	ctx, cancel := context.WithTimeout(r.t.Context(), kafkatest.Timeout)
	defer cancel()
	offsets := map[model.TopicPartition][]int64{}
	for n > 0 {
		b := r.Next(ctx)
		if ctx.Err() != nil {
			r.t.Fatalf("the feed hangs after %v", offsets)
		}
		if b == nil {
			break
		}
		for record := range b.Records(new(fetch.Decoder)) {
			if n == 0 {
				break
			}
			offsets[record.TopicPartition], n = append(offsets[record.TopicPartition], record.Offset), n-1
		}
		b.Deliver(b.Passed())
		b.Return()
	}
	return offsets
}

func (r *rig) timesSaid(text string) (n int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, said := range r.said {
		if strings.Contains(said, text) {
			n++
		}
	}
	return n
}

func TestOnlyWhatWasDeliveredIsCommittedAndTheRestComesAgain(t *testing.T) {
	r := newRig(t, consumer.Sync)
	p := model.TopicPartition{Topic: r.fill(1, 10)}
	r.open(1, true)
	r.work(4)
	if got := r.kafka.Committed(t, group, p.Topic, 0); got != 4 {
		t.Errorf("after 4 records the commit is at %d", got)
	}
	if got := r.work(100)[p]; !slices.Equal(got, []int64{4, 5, 6, 7, 8, 9}) {
		t.Errorf("then came %v", got)
	}
	if err := r.Close(); err != nil || r.Progress().Committed != 10 {
		t.Errorf("closing gave %v, with %+v", err, r.Progress())
	}
}

func TestAJournalThatCannotBeWrittenIsFoundFirst(t *testing.T) {
	r := newRig(t, consumer.Sync)
	r.fill(1, 1)
	r.join()
	r.options.StateDir = filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(r.options.StateDir, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	_, err := Open(t.Context(), r.cluster, r.options, 1, nil, func(consumer.Note) {})
	if counts := r.proxy.Counts(); err == nil || !strings.Contains(err.Error(), "journal") || counts[kmsg.Fetch]+counts[kmsg.JoinGroup] > 0 {
		t.Errorf("opening gave %v, after %v", err, counts)
	}
}

func TestSomebodyElsesCommitEndsTheFeed(t *testing.T) {
	r := newRig(t, consumer.Sync)
	topic := r.fill(1, 10)
	r.open(1, false)
	r.work(10)
	r.kafka.Commit(t, group, topic, 3)
	r.work(1)
	want := "stopped, since lagtop can no longer commit: somebody else has moved the commit of " + topic + "/0"
	if err := r.Close(); err == nil || err.Error() != want {
		t.Errorf("closing gave %v", err)
	}
}

func TestADeletedTopicIsDroppedAndTheRestGoesOn(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		commit  consumer.CommitMode
		members int
	}{"plain": {consumer.Manual, 0}, "committing": {consumer.Sync, 0}, "joined": {consumer.Manual, 1}, "joined and committing": {consumer.Sync, 2}} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, c.commit)
			kept, deleted := r.fill(1, 5), r.fill(2, 5)
			if c.members > 0 {
				r.join()
			}
			r.open(max(1, c.members), false)
			r.work(15)
			r.kafka.DeleteTopic(t, deleted)
			kafkatest.Until(t, "the deletion is said", func() bool { return r.timesSaid("is gone") > 0 })
			r.kafka.Fill(t, kept, 0, 1)
			if got := r.work(1)[model.TopicPartition{Topic: kept}]; !slices.Equal(got, []int64{5}) {
				t.Errorf("then came %v", got)
			}
			if err := r.Close(); err != nil || r.timesSaid("is gone") != 1 || r.timesSaid("trying again") > 0 {
				t.Errorf("closing gave %v, after %q", err, r.said)
			}
		})
	}
}

func TestBoundsAreReachedWithoutADeletedTopic(t *testing.T) {
	r := newRig(t, consumer.Manual)
	kept, deleted := r.fill(1, 5), r.fill(1, 5)
	r.open(1, true)
	kafkatest.Until(t, "both are located", func() bool { return r.Progress().Left == model.Some[int64](10) })
	r.kafka.DeleteTopic(t, deleted)
	kafkatest.Until(t, "the deletion is said", func() bool { return r.timesSaid("is gone") > 0 })
	if got := r.work(100); len(got) != 1 || len(got[model.TopicPartition{Topic: kept}]) != 5 || r.Close() != nil {
		t.Errorf("it read %v, and closing gave %v", got, r.Close())
	}
}

func TestMembersShareOneWatcher(t *testing.T) {
	const members, rounds = 8, 4
	r := newRig(t, consumer.Manual)
	r.fill(members, 1)
	r.join()
	r.open(members, false)
	r.work(members)
	before := r.proxy.Counts()
	began := time.Now()
	kafkatest.Until(t, "it has looked a few times", func() bool { return r.proxy.Counts()[kmsg.DescribeGroups] >= before[kmsg.DescribeGroups]+rounds })
	after, intervals := r.proxy.Counts(), int(time.Since(began)/r.options.Interval)+2
	// A look at the group is followed by one Metadata; the pattern takes another, and the leader a third.
	for key, perInterval := range map[kmsg.Key]int{kmsg.DescribeGroups: 1, kmsg.Metadata: 3, kmsg.ListGroups: 0} {
		if sent := after[key] - before[key]; sent > perInterval*intervals {
			t.Errorf("it sent %d %s requests in %d intervals", sent, key.Name(), intervals)
		}
	}
}
