package stream

import (
	"bytes"
	"errors"
	"io"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"lagtop/internal/consume"
	"lagtop/internal/decode"
	"lagtop/internal/decode/filter"
	"lagtop/internal/decode/registry"
	"lagtop/internal/testkit/kafkatest"
	"lagtop/kafka/conn"
	"lagtop/model"
	"lagtop/model/consumer"
)

// outcome is how a job ended, on five records whose values are their offsets.
type outcome struct {
	summary   Summary
	err       error
	committed int64
}

// runJob commits synchronously, as a group that starts at offset 0.
func runJob(t *testing.T, job Job, out io.Writer) outcome {
	t.Helper()
	k := kafkatest.Embedded(t)
	topic := k.Topic(t, 1)
	for _, value := range "01234" {
		k.Produce(t, &kgo.Record{Topic: topic, Value: []byte{byte(value)}})
	}
	k.Commit(t, "g", topic, 0)
	cluster := conn.New(conn.Settings{Bootstrap: []string{k.Addr}, ClientID: "test", Timeout: kafkatest.Timeout})
	options := consume.Options{Group: "g", Topics: []model.Selection{{Topic: topic}}, Commit: consumer.Sync, StateDir: t.TempDir(), Interval: time.Minute}
	options.Settings = must(consume.FileSettings(map[string]string{"max.poll.records": "2"}))
	job.Formats = must(decode.New(t.Context(), decode.Choice{}, nil, registry.Settings{}))
	job.Until = new(must(consumer.ParseStart("end", time.Now(), time.UTC)))
	job.Members, job.Layout, job.Console = 1, must(ParseLayout("%s")), &Console{Output: out, Messages: io.Discard}
	if err := errors.Join(job.Prepare(&options), consume.Resolve(t.Context(), cluster, &options, false)); err != nil {
		t.Fatal(err)
	}
	opened := must(Open(t.Context(), cluster, options, job))
	defer opened.Close()
	summary, err := opened.Run()
	return outcome{summary, err, k.Committed(t, "g", topic, 0)}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestWhatIsDoneIsCommitted(t *testing.T) {
	for name, c := range map[string]struct {
		job     Job
		printed string
		summary Summary
		failure string
	}{
		"all records":          {Job{}, "01234", Summary{Done: 5, Committed: 5}, ""},
		"a limit":              {Job{Limit: 3}, "012", Summary{Done: 3, Committed: 3}, ""},
		"a filter and a limit": {Job{Limit: 2, Filter: must(filter.Parse(".offset % 2 == 1"))}, "13", Summary{Filtered: 2, Done: 2, Committed: 4}, ""},
		"a filter that fails":  {Job{Filter: must(filter.Parse(".value.total"))}, "", Summary{Filtered: 5, FilterErrors: 5, Committed: 5}, ""},
		"a command that fails": {Job{Exec: `cat; test $LAGTOP_OFFSET != 2`, Retries: 1}, "0122", Summary{Done: 2, Failed: 1, Committed: 2}, "at 2: the command failed (exit status 1) 2 times"},
		"no such command":      {Job{Exec: "exit 127", Retries: 9}, "", Summary{Failed: 1}, "could not be run"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var out bytes.Buffer
			got := runJob(t, c.job, &out)
			if out.String() != c.printed || got.summary != c.summary || got.committed != c.summary.Committed {
				t.Errorf("printed %q, and got %+v", &out, got)
			}
			if (got.err == nil) != (c.failure == "") || got.err != nil && !strings.Contains(got.err.Error(), c.failure) {
				t.Errorf("got %v, want %q", got.err, c.failure)
			}
		})
	}
}

// failingWriter takes one write, and fails the others.
type failingWriter struct {
	err     error
	written bool
}

func (w *failingWriter) Write(p []byte) (int, error) {
	if w.written {
		return 0, w.err
	}
	w.written = true
	return len(p), nil
}

func TestWhatCouldNotBeWrittenIsNotCommitted(t *testing.T) {
	for cause, want := range map[error]error{syscall.EPIPE: nil, syscall.ENOSPC: syscall.ENOSPC} {
		if got := runJob(t, Job{}, &failingWriter{err: cause}); got.committed != 2 || got.summary.Done != 2 || !errors.Is(got.err, want) {
			t.Errorf("%v: got %+v", cause, got)
		}
	}
}

func TestForwardingGoesOnFromTheCommit(t *testing.T) {
	for want, change := range map[string]func(*consume.Options){
		"leave out --commit": func(o *consume.Options) { o.Commit = consumer.Manual },
		"in place of --from": func(o *consume.Options) { o.From.Kind = consumer.AtTime },
		"aborted records":    func(o *consume.Options) { o.Settings.Fetch.ReadCommitted = false },
	} {
		options := consume.Options{Settings: must(consume.FileSettings(nil))}
		change(&options)
		if err := (&Job{Forward: "copy"}).Prepare(&options); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	options := consume.Options{Settings: must(consume.FileSettings(nil)), From: consumer.Start{Kind: consumer.AtBeginning}}
	if err := (&Job{Forward: "copy"}).Prepare(&options); err != nil || options.From.Kind != consumer.AtCommit || options.Settings.Reset != consume.Earliest {
		t.Errorf("from the beginning gave %+v, %v", options, err)
	}
}

func TestThePartitionOfAForwardedRecord(t *testing.T) {
	to := &model.Topic{Name: "orders", Leaders: make([]int32, 4)}
	parked := func(topic, partition string) []model.Header {
		return []model.Header{{Key: []byte("lagtop.topic"), Value: []byte(topic)}, {Key: []byte("lagtop.partition"), Value: []byte(partition)}}
	}
	key := []byte("foobar")
	byKey := int32(kgo.StickyKeyPartitioner(nil).ForTopic("").Partition(&kgo.Record{Key: key}, 4))
	for name, c := range map[string]struct {
		record    model.Record
		sameCount bool
		want      int32
	}{
		"parked from there":         {model.Record{Key: key, Headers: parked("orders", "3")}, true, 3},
		"parked from another topic": {model.Record{Headers: parked("refunds", "3")}, false, 1},
		"its partition is gone":     {model.Record{Headers: parked("orders", "4")}, false, 1},
		"equally many partitions":   {model.Record{Key: key}, true, 1},
		"by its key":                {model.Record{Key: key}, false, byKey},
	} {
		c.record.Partition = 1
		if got := partitionIn(to, &c.record, c.sameCount); got != c.want {
			t.Errorf("%s: got %d, want %d", name, got, c.want)
		}
	}
}
