package poll_test

import (
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"lagtop/internal/testkit/kafkatest"
	"lagtop/kafka/poll"
	"lagtop/model"
)

func TestOnlyNamedGroupsCostTheirOwnTopicsAndOneCoordinator(t *testing.T) {
	p := newPair(t)
	unrelated := p.Topic(t, 1)
	p.proxy.Intercept(func(r kafkatest.Request) kafkatest.Verdict {
		if r.AsksForEverything() {
			t.Errorf("%s for the whole cluster", r.Key.Name())
		}
		return kafkatest.Forward
	})
	w := watch(t, p.proxy.Addr)
	w.focus = model.Focus{Named: []string{p.far}, Only: true}
	if snapshot := w.shows(p.far, bothRows); snapshot.Topic(unrelated) != nil || len(snapshot.Problems) > 0 {
		t.Errorf("topics %q, problems %v", snapshot.TopicNames(), snapshot.Problems)
	}

	w.read()
	before := p.proxy.Counts()
	w.shows(p.far, bothRows)
	after := p.proxy.Counts()
	for key, want := range map[kmsg.Key]int{kmsg.Metadata: 1, kmsg.ListOffsets: 6} {
		if got := after[key] - before[key]; got != want {
			t.Errorf("%d %s requests in a refresh, want %d", got, key.Name(), want)
		}
	}

	p.DeleteTopic(t, p.topic)
	w.comesToShow(p.far, "ok Empty, 0 members, lag ?+ | ?-?=? topic-missing | ?-?=? topic-missing")
}

func TestNamedGroupIsShownAndKeptUpToDateWhileTheWholeClusterIsSlow(t *testing.T) {
	p := newPair(t)
	passes := make(chan struct{})
	openAll := sync.OnceFunc(func() { close(passes) })
	t.Cleanup(openAll)
	p.proxy.Intercept(func(r kafkatest.Request) kafkatest.Verdict {
		if r.Key == kmsg.Metadata && r.AsksForEverything() {
			<-passes
		}
		return kafkatest.Forward
	})
	w := watch(t, p.proxy.Addr)
	w.source, w.focus = poll.NewNamedFirst(w.Poller, 100*time.Millisecond), model.Focus{Named: []string{p.near}}

	first := w.shows(p.near, bothRows)
	if wantProblem(t, first, "still being read"); !slices.Equal(first.GroupNames(), []string{p.near}) {
		t.Errorf("groups %q", first.GroupNames())
	}
	p.Commit(t, p.near, p.topic, 5, 2)
	w.shows(p.near, "ok Empty, 0 members, lag 13 | 5-10=5 ok | 2-10=8 ok")

	passes <- struct{}{}
	wantProblem(t, w.comesToShow(p.far, lastSeen), "is slow")
	p.Commit(t, p.near, p.topic, 6, 2)
	w.shows(p.near, "ok Empty, 0 members, lag 12 | 6-10=4 ok | 2-10=8 ok")

	openAll()
	if problems := w.comesToShow(p.far, bothRows).Problems; len(problems) > 0 {
		t.Errorf("once it is fast again: %v", problems)
	}
}
