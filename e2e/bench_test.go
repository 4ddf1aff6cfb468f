//go:build kafka

package e2e

import (
	"bytes"
	"encoding/gob"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"lagtop/e2e/floor"
	"lagtop/internal/testkit/kafkatest"
	"lagtop/internal/testkit/termtest"
	"lagtop/kafka/conn"
	"lagtop/kafka/poll"
	"lagtop/model"
)

var (
	watchFor = flag.Duration("watch", time.Minute, "how long the benchmark watches each cluster")
	warmUp   = flag.Duration("warm-up", 20*time.Second, "how long it has watched before that")
	brokers  = flag.Int("brokers", 3, "how many brokers the benchmark's clusters have")
	against  = flag.String("against", "", "another lagtop `binary`, which watches at the same time")
)

// BenchmarkMonitor compares lagtop with the floor and with its peers. Each part repeats by itself, so run it once.
func BenchmarkMonitor(b *testing.B) {
	peers := b.TempDir()
	if out, err := exec.Command("go", "build", "-ldflags=-s -w", "-o", peers, "./floor/replay", "./kadmlag").CombinedOutput(); err != nil {
		b.Fatalf("%v: %s", err, out)
	}
	for _, size := range []struct{ groups, busyOneIn int }{{1_000, 5}, {10_000, 10}} {
		b.Run(fmt.Sprintf("groups=%d", size.groups), func(b *testing.B) {
			e := newEstate(b, size.groups, size.busyOneIn)
			distant := e.Proxy(b)
			distant.Intercept(func(kafkatest.Request) kafkatest.Verdict {
				time.Sleep(20 * time.Millisecond)
				return kafkatest.Forward
			})
			direct := route{"0ms", e.Addr, func(broker string) string { return broker }}
			for _, way := range []route{direct, {"20ms", distant.Addr, distant.AddrOf}} {
				b.Run("refresh/"+way.name, func(b *testing.B) { e.benchmarkRefresh(b, way) })
				b.Run("describe/"+way.name, func(b *testing.B) { e.benchmarkDescribe(b, way, peers) })
				b.Run("first-screen/"+way.name, func(b *testing.B) { e.benchmarkFirstScreen(b, way) })
			}
			b.Run("kafka-tool", e.benchmarkKafkaTool)
			b.Run("load", e.benchmarkLoad)
			b.Run("watch", e.benchmarkWatch)
			b.Run("serve", e.benchmarkServe)
			b.Run("busy-describe", func(b *testing.B) {
				e.fillOffsetsTopic(b, 1_000_000) // more than a command reads
				defer e.work(b)()
				e.benchmarkDescribe(b, direct, peers)
			})
		})
	}
}

// route is a way to the brokers.
type route struct {
	name, bootstrap string
	addrOf          func(broker string) string
}

// byTurns runs the contenders one after another, again and again, and returns the median time of each in milliseconds.
// A first third of the turns only warms up.
func byTurns(turns int, contenders ...func()) []float64 {
	times := make([][]time.Duration, len(contenders))
	for turn := -turns / 2; turn < turns; turn++ {
		for i, run := range contenders {
			began := time.Now()
			if run(); turn >= 0 {
				times[i] = append(times[i], time.Since(began))
			}
		}
	}
	medians := make([]float64, len(times))
	for i := range times {
		slices.Sort(times[i])
		medians[i] = times[i][turns/2].Seconds() * 1000
	}
	return medians
}

func (e *estate) turns() int { return max(9, 41_000/e.groups) }

func reportAll(b *testing.B, metrics map[string]float64) {
	b.ReportMetric(0, "ns/op")
	for unit, value := range metrics {
		b.ReportMetric(value, unit)
	}
}

// overhear returns the requests that client makes of the address that it is given, in as few rounds as could be: the
// four of a refresh, and then all others at once.
func (e *estate) overhear(b *testing.B, way route, client func(addr string)) floor.Script {
	script, proxy := make(floor.Script, 5), e.Proxy(b)
	defer proxy.Close()
	var mu sync.Mutex
	proxy.Intercept(func(r kafkatest.Request) kafkatest.Verdict {
		mu.Lock()
		defer mu.Unlock()
		if r.Key != kmsg.ApiVersions {
			round := roundOf(r)
			script[round] = append(script[round], floor.Call{Addr: way.addrOf(r.Broker), Frame: r.Frame()})
		}
		return kafkatest.Forward
	})
	client(proxy.Addr)
	mu.Lock()
	defer mu.Unlock()
	return slices.Clone(script)
}

const afterRefresh = 4

func roundOf(r kafkatest.Request) int {
	decoded, _ := r.Decode()
	switch request := decoded.(type) {
	case *kmsg.MetadataRequest:
		if request.Topics == nil {
			return 0
		}
	case *kmsg.ListGroupsRequest:
		return 1
	case *kmsg.DescribeGroupsRequest, *kmsg.OffsetFetchRequest:
		return 2
	case *kmsg.ListOffsetsRequest:
		if first := request.Topics[0]; first.Topic != model.OffsetsTopic && first.Partitions[0].Timestamp < 0 {
			return 3
		}
	}
	return afterRefresh
}

func (e *estate) refresher(b *testing.B, addr string) func() {
	poller := poll.New(conn.New(conn.Settings{Bootstrap: []string{addr}, ClientID: "lagtop", Timeout: time.Minute}), time.Minute)
	b.Cleanup(poller.Close)
	return func() {
		snapshot, err := poller.Read(b.Context(), model.Focus{})
		if err != nil || len(snapshot.Problems) > 0 || len(snapshot.Groups) != e.groups {
			b.Fatalf("refresh: %v, %.2000v", err, snapshot)
		}
	}
}

func (e *estate) benchmarkRefresh(b *testing.B, way route) {
	script := e.overhear(b, way, func(addr string) { e.refresher(b, addr)() })
	var player floor.Player
	defer player.Close()
	ms := byTurns(2*e.turns()+1, e.refresher(b, way.bootstrap), func() {
		if err := player.Play(script); err != nil {
			b.Fatal(err)
		}
	})
	reportAll(b, map[string]float64{"ms": ms[0], "floor-ms": ms[1], "x-floor": ms[0] / ms[1]})
}

// process runs a command with its output going to a new file, and checks how often that holds a text.
func process(b *testing.B, command func() *exec.Cmd, text string, times int) func() {
	dir, checked := b.TempDir(), false
	return func() {
		out, err := os.CreateTemp(dir, "stdout")
		if err != nil {
			b.Fatal(err)
		}
		defer out.Close()
		cmd := command()
		cmd.Stdout, cmd.Stderr = out, os.Stderr
		if err := cmd.Run(); err != nil {
			b.Fatalf("%s: %v", cmd, err)
		}
		if !checked {
			if printed, _ := os.ReadFile(out.Name()); bytes.Count(printed, []byte(text)) != times {
				b.Fatalf("%s did not print %q %d times: %.2000s", cmd, text, times, printed)
			}
			checked = true
		}
	}
}

func (e *estate) describer(b *testing.B, addr string) func() {
	u := newUser(b)
	return process(b, func() *exec.Cmd { return u.command("describe", "--all-groups", "-o", "json", "-b", addr) }, `"offset_lag"`, e.rows())
}

func (e *estate) benchmarkDescribe(b *testing.B, way route, peers string) {
	script := e.overhear(b, way, func(addr string) { e.describer(b, addr)() })
	replayer := func(script floor.Script) func() {
		var encoded bytes.Buffer
		if err := gob.NewEncoder(&encoded).Encode(script); err != nil {
			b.Fatal(err)
		}
		return process(b, func() *exec.Cmd {
			cmd := exec.Command(filepath.Join(peers, "replay"))
			cmd.Stdin = bytes.NewReader(encoded.Bytes())
			return cmd
		}, "\n", 0)
	}
	kadm := process(b, func() *exec.Cmd { return exec.Command(filepath.Join(peers, "kadmlag"), way.bootstrap) }, fmt.Sprint(e.rows()), 1)
	ms := byTurns(e.turns(), e.describer(b, way.bootstrap), replayer(script), replayer(script[:afterRefresh]), kadm)
	reportAll(b, map[string]float64{
		"ms": ms[0], "floor-ms": ms[1], "x-floor": ms[0] / ms[1], "x-floor-without-ages": ms[0] / ms[2], "x-faster-than-kadm": ms[3] / ms[0],
	})
}

func (e *estate) benchmarkKafkaTool(b *testing.B) {
	ms := byTurns(3, e.describer(b, e.Addr), func() {
		out := e.Tool(b, kafkatest.ConsumerGroups, "--describe", "--all-groups", "--timeout", "300000")
		if rows := strings.Count(out, " topic-"); rows != e.rows() {
			b.Fatalf("only %d rows in:\n%.2000s", rows, out)
		}
	})
	peak := newUser(b).peakMemory("describe", "--all-groups", "-o", "json", "-b", e.Addr)
	reportAll(b, map[string]float64{"ms": ms[0], "tool-ms": ms[1], "x-faster-than-tool": ms[1] / ms[0], "peak-MB": peak})
}

// openMonitor returns when the screen has every group. It shows none before it has the lag of all.
func (e *estate) openMonitor(u *user, addr string) *termtest.Terminal {
	tm := u.openIn(termtest.Options{Width: 160, Height: 45}, "-b", addr)
	tm.WaitFor(fmt.Sprintf("%d,000 groups", e.groups/1000), "group-0")
	return tm
}

func (e *estate) benchmarkFirstScreen(b *testing.B, way route) {
	u := newUser(b)
	groups := process(b, func() *exec.Cmd { return u.command("groups", "-b", way.bootstrap) }, "group-", e.groups)
	ms := byTurns(e.turns(), func() { e.openMonitor(u, way.bootstrap).Kill() }, groups)
	reportAll(b, map[string]float64{"ms": ms[0], "groups-ms": ms[1], "x-groups": ms[0] / ms[1]})
}

// benchmarkLoad counts what the monitor asks of a broker for each refresh, from its start on.
func (e *estate) benchmarkLoad(b *testing.B) {
	const refreshes = 30
	defer e.work(b)()
	offsetsTopic := e.Request(b, &kmsg.MetadataRequest{Topics: []kmsg.MetadataRequestTopic{{Topic: new(model.OffsetsTopic)}}}).(*kmsg.MetadataResponse).Topics[0]
	proxy := e.Proxy(b)
	var mu sync.Mutex
	var polls, probes, offsetLogs, others float64
	proxy.Intercept(func(r kafkatest.Request) kafkatest.Verdict {
		round := roundOf(r)
		mu.Lock()
		defer mu.Unlock()
		switch {
		case round < afterRefresh:
			polls++
		case r.Key == kmsg.Fetch && fetchesFrom(r, offsetsTopic.TopicID):
			offsetLogs++
		case r.Key == kmsg.Fetch:
			probes++
		case r.Key != kmsg.ApiVersions:
			others++
		}
		return kafkatest.Forward
	})
	tm := e.openMonitor(newUser(b), proxy.Addr)
	for proxy.Counts()[kmsg.ListGroups] <= refreshes**brokers && !tm.Ended() {
		time.Sleep(10 * time.Millisecond)
	}
	tm.Kill()
	mu.Lock()
	defer mu.Unlock()
	answered, each := proxy.AnswerBytes(), float64(refreshes**brokers)
	total := 0
	for _, size := range answered {
		total += size
	}
	reportAll(b, map[string]float64{
		"poll-requests": polls / each, "probe-fetches": probes / each, "offsets-topic-fetches": offsetLogs / each, "other-requests": others / each,
		"fetch-KB": float64(answered[kmsg.Fetch]) / 1e3 / each, "other-KB": float64(total-answered[kmsg.Fetch]) / 1e3 / each,
	})
}

func fetchesFrom(r kafkatest.Request, topicID [16]byte) bool {
	decoded, _ := r.Decode()
	return slices.ContainsFunc(decoded.(*kmsg.FetchRequest).Topics, func(t kmsg.FetchRequestTopic) bool {
		return t.Topic == model.OffsetsTopic || t.TopicID == topicID
	})
}

// benchmarkWatch leaves the monitor open on a working cluster. The warm-up counts for its memory, and not for its CPU share.
func (e *estate) benchmarkWatch(b *testing.B) {
	defer e.work(b)()
	pids := []int{e.openMonitor(newUser(b), e.Addr).Pid()}
	if *against != "" {
		u := newUser(b)
		other := exec.Command(*against, "-b", e.Addr)
		other.Dir, other.Env = u.Home, u.Env
		pids = append(pids, termtest.Start(b, other, termtest.Options{Width: 160, Height: 45}).Pid())
	}
	fmt.Println("watching", e.Addr, "for", *warmUp+*watchFor)
	time.Sleep(*warmUp)
	var before []time.Duration
	for _, pid := range pids {
		before = append(before, cpuTime(b, pid))
	}
	var private float64
	for range *watchFor / time.Second {
		time.Sleep(time.Second)
		private = max(private, privateMB(pids[0]))
	}
	share := func(i int) float64 { return 100 * (cpuTime(b, pids[i]) - before[i]).Seconds() / watchFor.Seconds() }
	metrics := map[string]float64{"%-of-a-core": share(0), "peak-MB": peakResidentMB(pids[0]), "private-MB": private}
	if *against != "" {
		metrics["x-other-CPU"], metrics["x-other-memory"] = share(0)/share(1), metrics["peak-MB"]/peakResidentMB(pids[1])
	}
	reportAll(b, metrics)
}
