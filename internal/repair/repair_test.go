package repair

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"lagtop/internal/testkit/kafkatest"
	"lagtop/kafka/conn"
	"lagtop/model"
	"lagtop/model/plan"
	"lagtop/model/selector"
)

// fixture is a stopped group, billing, at 10 of 20 records on each partition of orders.
type fixture struct {
	*Repairer
	t     *testing.T
	k     *kafkatest.Cluster
	proxy *kafkatest.Proxy
	// skew is added to the repairer's clock.
	skew atomic.Int64
}

func newFixture(t *testing.T, partitions int32) *fixture {
	t.Parallel()
	k := kafkatest.Embedded(t)
	k.CreateTopic(t, "orders", partitions)
	var records []*kgo.Record
	for p := range partitions {
		records = append(records, kafkatest.Records("orders", p, 20)...)
	}
	k.Produce(t, records...)
	k.Commit(t, "billing", "orders", slices.Repeat([]int64{10}, int(partitions))...)
	f := &fixture{t: t, k: k, proxy: k.Proxy(t)}
	f.Repairer = New(conn.New(conn.Settings{Bootstrap: []string{f.proxy.Addr}, ClientID: "lagtop", Timeout: kafkatest.Timeout}), Options{StateDir: t.TempDir()})
	f.now = func() time.Time { return time.Now().Add(time.Duration(f.skew.Load())) }
	t.Cleanup(f.Close)
	return f
}

func shift(by int64, partitions ...int32) plan.Request {
	return plan.Request{Group: "billing", Mode: plan.ShiftBy, Number: by, Topics: []model.Selection{{Topic: "orders", Partitions: partitions}}}
}

func keeping(request plan.Request, keep plan.Keep) plan.Request {
	request.Keep = keep
	return request
}

func (f *fixture) preview(request plan.Request) *plan.Plan {
	f.t.Helper()
	plans, err := f.Preview(f.t.Context(), request)
	if err != nil {
		f.t.Fatal(err)
	}
	return plans[0]
}

func (f *fixture) applyNow(p *plan.Plan) (*plan.Outcome, error) {
	outcomes, err := f.Apply(f.t.Context(), plan.Plans{p}, 0, func(string) {})
	if err != nil {
		return nil, err
	}
	return outcomes[0], nil
}

func (f *fixture) execute(request plan.Request) *plan.Outcome {
	f.t.Helper()
	outcome, err := f.applyNow(f.preview(request))
	if err != nil || !outcome.Complete() {
		f.t.Fatalf("%v, %+v", err, outcome)
	}
	return outcome
}

func (f *fixture) wantOffsets(want ...int64) {
	f.t.Helper()
	for p, offset := range want {
		if got := f.k.Committed(f.t, "billing", "orders", int32(p)); got != offset {
			f.t.Errorf("orders/%d is at %d, want %d", p, got, offset)
		}
	}
}

func (f *fixture) wantError(err error, texts ...string) {
	f.t.Helper()
	for _, text := range texts {
		if err == nil || !strings.Contains(err.Error(), text) {
			f.t.Errorf("want %q in: %v", text, err)
		}
	}
}

// join adds a member that commits nothing.
func (f *fixture) join() (leave func()) {
	member := f.k.Client(f.t, kgo.ConsumerGroup("billing"), kgo.ConsumeTopics("orders"), kgo.DisableAutoCommit())
	f.k.AwaitState(f.t, "billing", "Stable")
	return member.LeaveGroup
}

// before runs do once, when the next request of that kind is on its way.
func (f *fixture) before(key kmsg.Key, do func()) {
	once := sync.OnceFunc(do)
	f.proxy.Intercept(func(r kafkatest.Request) kafkatest.Verdict {
		if r.Key == key {
			once()
		}
		return kafkatest.Forward
	})
}

func TestAHeldChangeAfterASuspension(t *testing.T) {
	for suspension, want := range map[time.Duration]int64{time.Minute: 11, time.Hour: 10} {
		t.Run(suspension.String(), func(t *testing.T) {
			f := newFixture(t, 1)
			leave := f.join()
			_, err := f.Apply(t.Context(), plan.Plans{f.preview(shift(1))}, 30*time.Minute, func(string) {
				leave()
				f.skew.Store(int64(suspension))
			})
			if f.wantOffsets(want); want == 10 {
				f.wantError(err, "suspended for 60m")
			}
		})
	}
}

func TestAGroupThatStopsJustTooLateIsNotWritten(t *testing.T) {
	f := newFixture(t, 1)
	leave := f.join()
	p := f.preview(shift(1))
	leave()
	f.before(kmsg.OffsetFetch, func() { f.skew.Store(int64(2 * time.Second)) })
	_, err := f.Apply(t.Context(), plan.Plans{p}, time.Second, func(string) {})
	f.wantError(err, "the wait of 1s ran out")
	f.wantOffsets(10)
}

func TestACheckFromBeforeASuspensionIsRepeated(t *testing.T) {
	f := newFixture(t, 1)
	p := f.preview(shift(1))
	f.before(kmsg.ListOffsets, func() {
		f.k.Commit(t, "billing", "orders", 15)
		f.skew.Store(int64(time.Minute))
	})
	_, err := f.Apply(t.Context(), plan.Plans{p}, 30*time.Minute, func(string) { f.skew.Store(int64(2 * time.Minute)) })
	f.wantError(err, "got there by itself")
	f.wantOffsets(15)
}

func TestACopyEndsAtOnceWhenItsChangeIsTooLate(t *testing.T) {
	f := newFixture(t, 1)
	p := f.preview(keeping(shift(5), plan.Keep{File: filepath.Join(t.TempDir(), "kept.jsonl")}))
	f.before(kmsg.Fetch, func() {
		f.skew.Store(int64(time.Hour))
		<-t.Context().Done()
	})
	_, err := f.applyNow(p)
	f.wantError(err, "suspended for 60m", "was removed")
	f.wantOffsets(10)
}

func TestAWriteIsNotSentOnAnOldCheck(t *testing.T) {
	f := newFixture(t, 1)
	f.skew.Store(int64(-time.Hour)) // so that each look is an hour old when the write reaches the socket
	outcome, err := f.applyNow(f.preview(shift(1)))
	if err != nil || outcome.Changed() || !strings.Contains(outcome.Summary(), "not sent") || f.proxy.Counts()[kmsg.OffsetCommit] > 0 {
		t.Errorf("%v, %+v", err, outcome)
	}
}

func TestTheSecondOfTwoChangesSeesTheFirst(t *testing.T) {
	f := newFixture(t, 2)
	samePartition, otherPartition, wholeGroup := f.preview(shift(2, 0)), f.preview(shift(3, 1)), f.preview(plan.Request{Group: "billing", Mode: plan.Delete})
	f.execute(shift(1, 0))
	for _, outdated := range []*plan.Plan{samePartition, wholeGroup} {
		_, err := f.applyNow(outdated)
		f.wantError(err, "change 1 moved orders/0 to 11 after the preview", "reset by +1")
	}
	if _, err := f.applyNow(otherPartition); err != nil {
		t.Error(err)
	}
	f.wantOffsets(11, 13)
}

func TestAChangeWaitsForTheOneUnderWay(t *testing.T) {
	f := newFixture(t, 1)
	second := f.preview(shift(2))
	waiting, ended := make(chan string, 10), make(chan error)
	f.before(kmsg.OffsetCommit, func() {
		go func() {
			_, err := f.Apply(t.Context(), plan.Plans{second}, 0, func(phrase string) { waiting <- phrase })
			ended <- err
		}()
		if phrase := <-waiting; !strings.Contains(phrase, "another lagtop is changing this group") {
			t.Errorf("the second change says %q", phrase)
		}
	})
	f.execute(shift(1))
	f.wantError(<-ended, "change 1 moved orders/0")
	f.wantOffsets(11)
}

func TestAnUnwritableDiskIsFoundOutBeforeTheWait(t *testing.T) {
	f := newFixture(t, 1)
	f.join()
	dir := filepath.Join(t.TempDir(), "copies")
	p := f.preview(keeping(shift(1), plan.Keep{File: filepath.Join(dir, "kept.jsonl")}))
	for _, tc := range []struct{ obstructed, want string }{{filepath.Join(f.options.StateDir, "journal"), "writing the journal"}, {dir, "copying to"}} {
		if err := os.WriteFile(tc.obstructed, nil, 0o600); err != nil {
			t.Fatal(err)
		}
		_, err := f.Apply(t.Context(), plan.Plans{p}, time.Hour, func(phrase string) { t.Fatalf("got as far as %q", phrase) })
		f.wantError(err, tc.want)
		if err := os.Remove(tc.obstructed); err != nil {
			t.Fatal(err)
		}
	}
}

func TestUndoNeverPassesOverAnUnreadableEntry(t *testing.T) {
	for name, damage := range map[string]func(string) string{
		"empty":        func(string) string { return "" },
		"another name": func(entry string) string { return strings.Replace(entry, "billing", "bilking", 1) },
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, 1)
			f.execute(shift(1))
			f.execute(shift(1))
			paths, _ := filepath.Glob(filepath.Join(f.options.StateDir, "journal", "*", "000002.json"))
			entry, err := os.ReadFile(paths[0])
			if err := errors.Join(err, os.WriteFile(paths[0], []byte(damage(string(entry))), 0o600)); err != nil {
				t.Fatal(err)
			}
			_, err = f.Preview(t.Context(), plan.Request{Group: "billing", Mode: plan.Undo})
			f.wantError(err, "cannot read", "000002.json", "--change")
			f.execute(plan.Request{Group: "billing", Mode: plan.Undo, Number: 1, Force: true})
			f.wantOffsets(10)
		})
	}
}

func TestAFailedCopyIsAccountedForAndCanBeRepeated(t *testing.T) {
	for name, leftover := range map[string]string{"file": "was removed", "topic": "A copy of 10 records stays in topic parked"} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, 2)
			f.k.CreateTopic(t, "parked", 1)
			keep := plan.Keep{Topic: "parked"}
			if name == "file" {
				keep = plan.Keep{File: filepath.Join(t.TempDir(), "kept.jsonl")}
			}
			p := f.preview(keeping(shift(5), keep))
			f.before(kmsg.Fetch, func() { f.k.Commit(t, "billing", "orders", 11) })
			_, err := f.applyNow(p)
			f.wantError(err, "commits are advancing", leftover)

			again := f.execute(keeping(shift(5), keep))
			f.wantOffsets(16, 15)
			if warned := strings.Contains(fmt.Sprint(again.Plan.Warnings), "Change 1 did not finish"); warned != (name == "topic") {
				t.Errorf("the warnings are %q", again.Plan.Warnings)
			}
		})
	}
}

func TestTheCopyOfAFinishedChangeIsNeverAddedTo(t *testing.T) {
	f := newFixture(t, 1)
	request := keeping(shift(1), plan.Keep{File: filepath.Join(t.TempDir(), "kept.jsonl")})
	f.execute(request)
	_, err := f.Preview(t.Context(), request)
	f.wantError(err, "exists already")
}

func TestManyPartitionsAreReadInFewRequests(t *testing.T) {
	f := newFixture(t, 200)
	outcome := f.execute(keeping(shift(5), plan.Keep{File: filepath.Join(t.TempDir(), "kept.jsonl")}))
	undated := outcome.Plan.Partitions(func(m *plan.Move) bool { return !m.RecordTime.Known })
	if fetches := f.proxy.Counts()[kmsg.Fetch]; fetches > 9 || undated != nil || !strings.Contains(fmt.Sprint(outcome.Notes), "1,000 records") {
		t.Errorf("%d fetches left %v undated, and %q", fetches, undated, outcome.Notes)
	}
}

func TestWaitingAndExportingCostOneGroup(t *testing.T) {
	f := newFixture(t, 1)
	f.k.CreateTopic(t, "other", 1)
	f.k.Commit(t, "other", "other", 0)
	leave := f.join()
	f.proxy.Intercept(kafkatest.OnlyAbout(t, "billing", "orders"))
	if _, err := f.Export(t.Context(), Groups{Selector: selector.Selector{Names: []string{"billing"}}}, nil); err != nil {
		t.Fatal(err)
	}
	if _, err := f.Apply(t.Context(), plan.Plans{f.preview(shift(1))}, time.Hour, func(string) { leave() }); err != nil {
		t.Fatal(err)
	}
	f.wantOffsets(11)
}

func TestReadingAPipeThatStaysOpenCanBeCancelled(t *testing.T) {
	pipe := filepath.Join(t.TempDir(), "pipe")
	if err := syscall.Mkfifo(pipe, 0o600); err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	ended := make(chan error)
	go func() {
		_, err := readOffsetFile(ctx, pipe)
		ended <- err
	}()
	writer, err := os.OpenFile(pipe, os.O_WRONLY, 0) // returns once the pipe is being read
	if err != nil {
		t.Fatal(err)
	}
	defer writer.Close()
	cancel()
	if err := <-ended; !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
