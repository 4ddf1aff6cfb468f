//go:build kafka

package e2e

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"sync"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"lagtop/internal/testkit/kafkatest"
	"lagtop/kafka/conn"
	"lagtop/kafka/poll"
	"lagtop/model"
)

// crowd is a broker of its own, with lagging groups that each read the 10 partitions of one of 10 topics.
type crowd struct {
	*kafkatest.Kafka
	topics []string
	groups int
}

func newCrowd(t testing.TB) *crowd {
	c := &crowd{Kafka: kafkatest.Start(t, kafkatest.Config{})}
	for range 10 {
		topic := c.Topic(t, 10)
		for p := range int32(10) {
			c.Fill(t, topic, p, 500)
		}
		c.topics = append(c.topics, topic)
	}
	return c
}

func (c *crowd) growTo(t testing.TB, groups int) {
	random := rand.New(rand.NewPCG(1, uint64(groups)))
	for ; c.groups < groups; c.groups++ {
		offsets := make([]int64, 10)
		for p := range offsets {
			offsets[p] = random.Int64N(501)
		}
		c.Commit(t, fmt.Sprintf("crowd-%04d", c.groups), c.topics[c.groups%10], offsets...)
	}
}

// The poller is called directly, since the binary also reads records for ages and history, within budgets of their own.
func TestARefreshIsFourRoundTripsForTenGroupsAndForAThousand(t *testing.T) {
	t.Parallel()
	c := newCrowd(t)
	proxy := c.Proxy(t)
	poller := poll.New(conn.New(conn.Settings{Bootstrap: []string{proxy.Addr}, ClientID: "lagtop", Timeout: time.Minute}), time.Minute)
	defer poller.Close()
	refresh := func() *lockstep {
		steps := &lockstep{requests: map[string]int{}}
		proxy.Intercept(steps.hold)
		snapshot, err := poller.Read(t.Context(), model.Focus{})
		if err != nil || len(snapshot.Problems) > 0 || len(snapshot.Groups) != c.groups {
			t.Fatalf("refresh of %d groups: %v, %+v", c.groups, err, snapshot)
		}
		return steps
	}

	var requests []map[string]int
	for _, groups := range []int{10, 1000} {
		c.growTo(t, groups)
		refresh() // connects
		// A busy machine can split one round trip in two, but never merge two.
		kafkatest.Eventually(t, func() error {
			steps := refresh()
			if steps.trips != 4 {
				return fmt.Errorf("%d round trips for %d groups: %v", steps.trips, groups, steps.requests)
			}
			requests = append(requests, steps.requests)
			return nil
		})
	}
	if t.Log(requests); !maps.Equal(requests[0], requests[1]) {
		t.Errorf("requests for 10 groups: %v; for 1,000: %v", requests[0], requests[1])
	}
}

// lockstep counts round trips: it holds requests back, and lets those that have gathered go together.
type lockstep struct {
	mu       sync.Mutex
	gate     chan struct{}
	trips    int
	requests map[string]int
}

func (l *lockstep) hold(r kafkatest.Request) kafkatest.Verdict {
	l.mu.Lock()
	if l.gate == nil {
		l.trips++
		l.gate = make(chan struct{})
		time.AfterFunc(200*time.Millisecond, l.release)
	}
	l.requests[kmsg.NameForKey(r.Key.Int16())]++
	gate := l.gate
	l.mu.Unlock()
	<-gate
	return kafkatest.Forward
}

func (l *lockstep) release() {
	l.mu.Lock()
	defer l.mu.Unlock()
	close(l.gate)
	l.gate = nil
}
