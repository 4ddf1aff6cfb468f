package e2e

import (
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"lagtop/internal/testkit/kafkatest"
	"lagtop/internal/testkit/termtest"
)

func TestSyncCommitsOutlastDroppedConnections(t *testing.T) {
	t.Parallel()
	k := kafkatest.Embedded(t)
	topic, group := backlog(t, k, 100, 0)
	proxy := k.Proxy(t)
	var commits, fetches atomic.Int32
	proxy.Intercept(func(r kafkatest.Request) kafkatest.Verdict {
		switch {
		case r.Key == kmsg.OffsetCommit:
			return []kafkatest.Verdict{kafkatest.Forward, kafkatest.Drop, kafkatest.DropAnswer}[commits.Add(1)%3]
		case r.Key == kmsg.Fetch && fetches.Add(1) < 3:
			return kafkatest.DropAnswer
		}
		return kafkatest.Forward
	})
	newUser(t).run("consume", "-b", proxy.Addr, "--group", group, "--join", "--commit", "sync", "--until", "end", "-oraw", "-Xmax.poll.records=30").
		exits(0).printsExactly(values(0, 100)).complains("committed 100")
	wantOffsets(t, k, group, topic, 100)
}

func TestAFailedAsyncCommitIsShownAndNotRetried(t *testing.T) {
	t.Parallel()
	k := kafkatest.Embedded(t)
	topic, group := backlog(t, k, 100, 0)
	var mu sync.Mutex
	var sent []int64
	k.Fake.ControlKey(kmsg.OffsetCommit.Int16(), func(r kmsg.Request) (kmsg.Response, error, bool) {
		k.Fake.KeepControl()
		mu.Lock()
		defer mu.Unlock()
		request := r.(*kmsg.OffsetCommitRequest)
		sent = append(sent, request.Topics[0].Partitions[0].Offset)
		response := request.ResponseKind().(*kmsg.OffsetCommitResponse)
		response.Topics = []kmsg.OffsetCommitResponseTopic{{
			Topic: topic, TopicID: request.Topics[0].TopicID, Partitions: []kmsg.OffsetCommitResponseTopicPartition{{ErrorCode: kerr.CoordinatorLoadInProgress.Code}},
		}}
		return response, nil, len(sent) == 1
	})
	tm := newUser(t).pane(k, "--group", group, "--commit", "async")
	tm.WaitFor("commit failed", "async commit", "13 records would be read again")
	tm.Press(termtest.PageDown)
	awaitCommit(t, k, group, topic, 26)
	quit(t, tm)
	mu.Lock()
	defer mu.Unlock()
	if !slices.Equal(sent, []int64{13, 26}) {
		t.Errorf("it sent the commits %v", sent)
	}
}

func TestAutomaticCommitsGiveWayToSomebodyElses(t *testing.T) {
	t.Parallel()
	k := kafkatest.Embedded(t)
	topic, group := backlog(t, k, 100, 0)
	tm := newUser(t).pane(k, "--group", group, "--commit", "sync")
	tm.WaitFor("committed 13")
	k.Commit(t, group, topic, 5)
	tm.WaitFor("somebody else has moved the commit", "manual commit")
	quit(t, tm)
	wantOffsets(t, k, group, topic, 5)
}

func TestTheStreamFollowsALeaderThatMoves(t *testing.T) {
	t.Parallel()
	k := kafkatest.Embedded(t, kfake.NumBrokers(2))
	topic, _ := backlog(t, k, 1, 0)
	running := newUser(t).startConsume(k, topic, "-n", "4", "-f", "%o ")
	for _, printed := range []string{"0 ", "1 ", "2 "} {
		running.waitForOutput(printed)
		if err := k.Fake.MoveTopicPartition(topic, 0, 1-k.Fake.LeaderFor(topic, 0)); err != nil {
			t.Fatal(err)
		}
		k.Fill(t, topic, 0, 1)
	}
	running.wait().exits(0).printsExactly("0 1 2 3 ")
}

func TestThePaneReadsARecreatedTopicAnew(t *testing.T) {
	t.Parallel()
	k := kafkatest.Embedded(t)
	topic, _ := backlog(t, k, 5, 0)
	tm := newUser(t).pane(k, topic)
	tm.WaitFor("record-4")
	k.DeleteTopic(t, topic)
	k.CreateTopic(t, topic, 1)
	k.Produce(t, orders(topic, 8)...)
	cursorOn(tm, `{"id":0,"total":0}`)
	tm.WaitGone("record-4")
}

func TestACorruptBatchIsReportedAndNeverCommittedPast(t *testing.T) {
	t.Parallel()
	k := kafkatest.Embedded(t)
	topic, group := backlog(t, k, 5, 0)
	k.Fake.ControlKey(kmsg.Fetch.Int16(), func(r kmsg.Request) (kmsg.Response, error, bool) {
		k.Fake.KeepControl()
		const headerLength = 49
		batch := kmsg.RecordBatch{Length: headerLength, Magic: 2, LastOffsetDelta: 2, NumRecords: 3}
		response := r.ResponseKind().(*kmsg.FetchResponse)
		response.Topics = []kmsg.FetchResponseTopic{{Topic: topic, Partitions: []kmsg.FetchResponseTopicPartition{
			{HighWatermark: 5, LastStableOffset: 5, RecordBatches: batch.AppendTo(nil)},
		}}}
		return response, nil, r.(*kmsg.FetchRequest).Topics[0].Partitions[0].FetchOffset == 0
	})
	const reason = "offsets 0 to 2 cannot be read"
	u := newUser(t)
	u.consume(k, "--group", group, "--until", "end", "-oraw").exits(1).printsExactly(values(3, 5)).complains(reason)
	u.consume(k, "--group", group, "--until", "end", "--commit", "sync").exits(1).printsExactly("").complains(reason)
	tm := u.pane(k, "--group", group, "--commit", "sync")
	tm.WaitFor("(unreadable batch) "+reason, "record-4")
	quit(t, tm)
	wantOffsets(t, k, group, topic, 0)
}

func TestAnAnswerPastTheLimitIsAnError(t *testing.T) {
	t.Parallel()
	k := kafkatest.Embedded(t)
	topic, _ := backlog(t, k, 1, 0)
	huge := make([]byte, 101<<20)
	k.Fake.ControlKey(kmsg.Fetch.Int16(), func(r kmsg.Request) (kmsg.Response, error, bool) {
		k.Fake.KeepControl()
		response := r.ResponseKind().(*kmsg.FetchResponse)
		response.Topics = []kmsg.FetchResponseTopic{{Topic: topic, Partitions: []kmsg.FetchResponseTopicPartition{{RecordBatches: huge}}}}
		return response, nil, true
	})
	newUser(t).pane(k, topic).WaitFor("over the limit")
}
