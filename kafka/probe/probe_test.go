package probe_test

import (
	"crypto/rand"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"lagtop/internal/testkit/kafkatest"
	"lagtop/model"
)

func TestOnEmbeddedCluster(t *testing.T) {
	t.Parallel()
	k := kafkatest.Embedded(t)
	ages.run(t, k)
	politeness.run(t, k)
}

// shortLinger is long enough to put the records of one call into one batch.
var shortLinger = kgo.ProducerLinger(100 * time.Millisecond)

// hourly makes n records, the last of which is two hours old, and each an hour after the one before.
func hourly(topic string, partition int32, n int) []*kgo.Record {
	records := kafkatest.Records(topic, partition, n)
	for i, r := range records {
		r.Timestamp = hoursAgo(n + 1 - i)
	}
	return records
}

var ages = scenarios{
	"the first look at very many backlogs dates the first of them, whose batches are full": func(w *watcher) {
		const partitions, groups, records = 30, 110, 120
		w.CreateTopic(w, w.topic, partitions)
		batches := kafkatest.Records(w.topic, 0, partitions*records)
		for i, record := range batches {
			record.Partition, record.Value = int32(i/records), make([]byte, 100)
		}
		w.ProduceWith(w, []kgo.Opt{shortLinger, kgo.ProducerBatchCompression(kgo.NoCompression())}, batches...)
		w.groups = nil
		for n := range int64(groups) {
			w.groups = append(w.groups, fmt.Sprintf("%s-%03d", w.group, n))
			w.Commit(w, w.groups[n], w.topic, slices.Repeat([]int64{n}, partitions)...)
		}
		if s := w.refresh(); rowsRead(&s.Groups[0]) < 20 || w.fetches() > len(s.Brokers) {
			w.Errorf("%d rows of the first group were read by %d fetches", rowsRead(&s.Groups[0]), w.fetches())
		}
	},
	"only a marker or aborted records remain": func(w *watcher) {
		w.CreateTopic(w, w.topic, 3)
		w.Begin(w, hourly(w.topic, 0, 1)...).Commit(w)
		w.Fill(w, w.topic, 1, 5)
		w.Begin(w, slices.Concat(hourly(w.topic, 1, 20), hourly(w.topic, 2, 20))...).Abort(w)
		w.FillAt(w, w.topic, 2, 1, hoursAgo(3))
		w.Commit(w, w.group, w.topic, 1, 5, 0)
		w.shows("lag 0 of 1, age <1s", "lag 0 of 21, age <1s", "lag 22 of 22, age 3h")
		w.FillAt(w, w.topic, 0, 1, hoursAgo(4))
		w.shows("lag 2 of 2, age 4h")
	},
	"a lag of one is a record": func(w *watcher) {
		w.CreateTopic(w, w.topic, 1)
		w.Produce(w, hourly(w.topic, 0, 10)...)
		w.Commit(w, w.group, w.topic, 9)
		w.shows("lag 1 of 1, age 2h")
	},
	"the age is that of the first unread record, not of the last one read": func(w *watcher) {
		w.CreateTopic(w, w.topic, 3)
		for p := range int32(3) {
			w.FillAt(w, w.topic, p, 5, hoursAgo(100))
		}
		w.FillAt(w, w.topic, 1, 50, dated.Add(-10*time.Second))
		w.FillAt(w, w.topic, 2, 50, hoursAgo(6))
		w.Commit(w, w.group, w.topic, 5, 5, 5)
		w.shows("lag 0 of 0, age <1s", "lag 50 of 50, age 10s", "lag 50 of 50, age 6h")
	},
	"a commit inside a compressed batch": func(w *watcher) {
		codecs := []kgo.CompressionCodec{kgo.GzipCompression(), kgo.SnappyCompression(), kgo.Lz4Compression(), kgo.ZstdCompression()}
		w.CreateTopic(w, w.topic, int32(len(codecs)))
		for p, codec := range codecs {
			w.ProduceWith(w, []kgo.Opt{kgo.ProducerBatchCompression(codec), shortLinger}, hourly(w.topic, int32(p), 40)...)
		}
		w.Commit(w, w.group, w.topic, 0, 10, 20, 39)
		w.shows("lag 40 of 40, age 41h", "lag 30 of 30, age 31h", "lag 20 of 20, age 21h", "lag 1 of 1, age 2h")
	},
	"an open transaction hangs nothing, and may yet abort": func(w *watcher) {
		w.CreateTopic(w, w.topic, 1)
		w.Fill(w, w.topic, 0, 200)
		w.Commit(w, w.group, w.topic, 200)
		transaction := w.Begin(w, hourly(w.topic, 0, 4)...)
		if head := w.shows("lag 4 of 4, age 5h").Group(w.group).Rows[0].Head; !head.InTransaction || !head.Transactional {
			w.Errorf("got %+v", head)
		}
		transaction.Abort(w)
		kafkatest.Until(w, "the transaction is over", func() bool { return w.Stable(w, w.topic, 0) == 205 })
		w.shows("lag 0 of 5, age <1s")
	},
	"a removed record, no timestamp, and one in the future": func(w *watcher) {
		w.CreateTopic(w, w.topic, 4)
		w.Produce(w, hourly(w.topic, 0, 10)...)
		w.DeleteRecords(w, w.topic, 0, 6)
		w.FillAt(w, w.topic, 1, 3, time.UnixMilli(-1))
		w.FillAt(w, w.topic, 2, 3, time.UnixMilli(0))
		w.FillAt(w, w.topic, 3, 3, dated.Add(30*time.Minute))
		w.Commit(w, w.group, w.topic, 2, 0, 0, 0)
		rows := w.shows("lag 4 of 8, age >5h", "lag 3 of 3, age ?", "lag 3 of 3, age ?", "lag 3 of 3, age skew").Group(w.group).Rows
		if seconds := rows[3].Age(dated).Seconds(); seconds != model.Some(0.0) {
			w.Errorf("a record from the future is %v seconds old", seconds)
		}
	},
	"a recreated topic is read again": func(w *watcher) {
		for _, age := range []int{9, 4} {
			w.CreateTopic(w, w.topic, 1)
			w.FillAt(w, w.topic, 0, 10, hoursAgo(age))
			w.Commit(w, w.group, w.topic, 3)
			w.shows(fmt.Sprintf("lag 7 of 7, age %dh", age))
			w.DeleteTopic(w, w.topic)
			kafkatest.Until(w, "the commit is dropped", func() bool { return w.Fake != nil || w.Committed(w, w.group, w.topic, 0) < 0 })
		}
	},
	"retention is the topic's own, and none where it only compacts": func(w *watcher) {
		compacted := w.topic + "-compacted"
		w.CreateTopic(w, w.topic, 1, "retention.ms=7200000", "retention.bytes=5000000")
		w.CreateTopic(w, compacted, 1, "retention.ms=7200000", "cleanup.policy=compact")
		for _, topic := range []string{w.topic, compacted} {
			w.Produce(w, &kgo.Record{Topic: topic, Key: []byte("k")})
			w.Commit(w, w.group, topic, 0)
		}
		snapshot := w.refresh()
		if got := snapshot.Topic(w.topic).Retention; got != (model.Retention{Time: 2 * time.Hour, Bytes: 5e6}) {
			w.Errorf("got %+v", got)
		}
		if got := snapshot.Topic(compacted).Retention; got != (model.Retention{}) {
			w.Errorf("a compacted topic has %+v", got)
		}
	},
}

const megabyte = 1 << 20

// fillWithHugeBatches gives each of n partitions one unread batch of nearly a megabyte, six hours old.
func (w *watcher) fillWithHugeBatches(group, topic string, n int) {
	w.CreateTopic(w, topic, int32(n))
	value := make([]byte, 950_000)
	_, _ = rand.Read(value)
	for p := range int32(n) {
		w.Produce(w, &kgo.Record{Topic: topic, Partition: p, Value: value, Timestamp: hoursAgo(6)})
	}
	w.Commit(w, group, topic, make([]int64, n)...)
}

func rowsRead(g *model.Group) (n int) {
	for i := range g.Rows {
		if g.Rows[i].Head.Read() {
			n++
		}
	}
	return n
}

var politeness = scenarios{
	"groups share an answer, which lasts while the commit stands still": func(w *watcher) {
		w.CreateTopic(w, w.topic, 1)
		w.ProduceWith(w, []kgo.Opt{shortLinger}, hourly(w.topic, 0, 30)...)
		for i := range 20 {
			w.groups = append(w.groups, fmt.Sprint(w.group, "-", i))
		}
		for i, group := range w.groups {
			w.Commit(w, group, w.topic, int64(i/2))
		}
		for range 5 {
			for _, g := range w.shows("lag 30 of 30, age 31h").Groups {
				if rowsRead(&g) != 1 {
					w.Fatalf("%s has %s", g.Name, brief(&g.Rows[0]))
				}
			}
		}
		if n := w.fetches(); n != 1 {
			w.Errorf("%d fetches", n)
		}
	},
	"huge batches are estimated at once, and read within the budget": func(w *watcher) {
		const partitions = 12
		w.fillWithHugeBatches(w.group, w.topic, partitions)
		first := w.refresh().Group(w.group)
		for i := range first.Rows {
			if r := &first.Rows[i]; r.Age(dated).Value != 6*time.Hour || r.Head.Read() == r.Age(dated).Estimated {
				w.Errorf("%v has %s", r.TopicPartition, brief(r))
			}
		}
		for rowsRead(w.refresh().Group(w.group)) < partitions {
			if bytes := w.proxy.AnswerBytes()[kmsg.Fetch]; bytes > (w.refreshes+1)*megabyte || w.refreshes > 2*partitions {
				w.Fatalf("%d bytes in %d fetches and %d refreshes", bytes, w.fetches(), w.refreshes)
			}
		}
		if n := w.fetches(); n > 6+2*w.refreshes {
			w.Errorf("%d fetches in %d refreshes", n, w.refreshes)
		}
	},
	"the group on screen comes first": func(w *watcher) {
		w.groups, w.focus.Visible = []string{"a-" + w.group, w.group}, []string{w.group}
		w.fillWithHugeBatches(w.groups[0], "a-"+w.topic, 4)
		w.fillWithHugeBatches(w.group, w.topic, 4)
		if groups := w.refresh().Groups; rowsRead(&groups[0]) > 0 || rowsRead(&groups[1]) == 0 {
			w.Errorf("%d rows were read out of sight, and %d on screen", rowsRead(&groups[0]), rowsRead(&groups[1]))
		}
	},
	"the first look at a crowded broker is one fetch, and later ones date the rest": func(w *watcher) {
		const partitions = 1100
		w.CreateTopic(w, w.topic, partitions)
		var records []*kgo.Record
		for p := range int32(partitions) {
			records = append(records, kafkatest.Records(w.topic, p, 3)...)
		}
		w.Produce(w, records...)
		commits := make([]int64, partitions)
		commits[partitions-1] = 2
		w.Commit(w, w.group, w.topic, commits...)
		first := w.refresh().Group(w.group)
		if !first.Rows[partitions-1].Head.Read() || rowsRead(first) > 50 || w.fetches() != 1 || w.proxy.Counts()[kmsg.ListOffsets] > 0 {
			w.Errorf("%d rows were read, by %v", rowsRead(first), w.proxy.Counts())
		}
		if w.refresh(); rowsRead(w.refresh().Group(w.group)) < partitions {
			w.Error("two more refreshes do not date them all")
		}
	},
	"a named group gets every age": func(w *watcher) {
		w.focus.Named = w.groups
		w.fillWithHugeBatches(w.group, w.topic, 10)
		w.shows(slices.Repeat([]string{"lag 1 of 1, age 6h"}, 10)...)
	},
}
