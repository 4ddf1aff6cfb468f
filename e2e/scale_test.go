//go:build kafka

package e2e

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"lagtop/internal/child"
	"lagtop/internal/kafkatest"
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

// BenchmarkDescribeAllGroups runs lagtop and Kafka's tool by turns on 1,000 groups of 10 partitions.
func BenchmarkDescribeAllGroups(b *testing.B) {
	c, u := newCrowd(b), newUser(b)
	c.growTo(b, 1000)
	timed := func(describe func() string) time.Duration {
		began := time.Now()
		out := describe()
		took := time.Since(began)
		if rows := strings.Count(out, " 500 "); rows < 10_000 {
			b.Fatalf("only %d rows in:\n%.2000s", rows, out)
		}
		return took
	}
	var peak int
	lagtop := func() string {
		out := &memoryGauge{started: make(chan struct{})}
		cmd := u.command("describe", "--all-groups", "-b", c.Addr)
		cmd.Stdout = out
		p, err := child.Start(cmd)
		if err == nil {
			out.pid = p.Pid()
			close(out.started)
			err = p.Wait()
		}
		if err != nil {
			b.Fatal(err)
		}
		peak = max(peak, out.peakKB)
		return out.text.String()
	}
	tool := func() string {
		return c.Tool(b, kafkatest.ConsumerGroups, "--describe", "--all-groups", "--timeout", "120000")
	}
	timed(tool) // warms the broker, and the tool's class archive
	timed(lagtop)

	var ours, theirs time.Duration
	for b.Loop() {
		ours += timed(lagtop)
		theirs += timed(tool)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(ours.Seconds()/float64(b.N), "s/lagtop")
	b.ReportMetric(theirs.Seconds()/float64(b.N), "s/kafka-tool")
	b.ReportMetric(theirs.Seconds()/ours.Seconds(), "times-faster")
	b.ReportMetric(float64(peak)*1024/1e6, "peak-MB")
}

// memoryGauge takes a process's output, and notes its peak resident size while it writes. The rusage of a child will
// not do, since Linux counts in the size of the parent that forked it.
type memoryGauge struct {
	started chan struct{}
	pid     int
	peakKB  int
	text    strings.Builder
}

var peakResident = regexp.MustCompile(`VmHWM:\s*(\d+)`)

func (g *memoryGauge) Write(p []byte) (int, error) {
	<-g.started
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", g.pid))
	if match := peakResident.FindSubmatch(status); match != nil {
		g.peakKB, _ = strconv.Atoi(string(match[1]))
	}
	return g.text.Write(p)
}
