//go:build kafka

package cli

import (
	"context"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"lagtop/internal/config"
	"lagtop/internal/monitor"
	"lagtop/internal/monitor/groupcache"
	"lagtop/internal/recording"
	"lagtop/internal/recording/recorder"
	"lagtop/internal/testkit/kafkatest"
	"lagtop/kafka/conn"
	"lagtop/model"
)

const (
	simulatedInterval = 30 * time.Second
	refreshesAnHour   = int(time.Hour / simulatedInterval)
)

// hurried dates each refresh of a real source an interval after the one before, however soon it came.
type hurried struct {
	monitor.Source
	now time.Time
}

func (h *hurried) Read(ctx context.Context, focus model.Focus) (*model.Snapshot, error) {
	read, err := h.Source.Read(ctx, focus)
	if err != nil {
		return nil, err
	}
	h.now = h.now.Add(simulatedInterval)
	s := *read
	s.Time, s.Groups = h.now, slices.Clone(s.Groups)
	for i := range s.Groups {
		g := &s.Groups[i]
		g.ReadAt, g.Rows = h.now, slices.Clone(g.Rows)
		for j := range g.Rows {
			g.Rows[j].ReadAt = model.TimestampOf(h.now)
		}
	}
	return &s, nil
}

// churn is a cluster in which no name comes back: a topic and its groups live for one turnover,
// and the member of a lasting group is replaced at every refresh.
type churn struct {
	*kafkatest.Cluster
	t      *testing.T
	member string
}

// That many groups and resets fill both of the timeline's lists before noon.
const turnover, groupsATopic, resetsARefresh = 5, 20, 2

func (c *churn) step(n int) {
	if topic, old := fmt.Sprint("passing-", n), fmt.Sprint("passing-", n-turnover); n%turnover == 0 {
		c.CreateTopic(c.t, topic, 2)
		for i := range groupsATopic {
			if c.Commit(c.t, fmt.Sprint(topic, "-", i), topic, 0, 0); n > 0 {
				c.DeleteGroup(c.t, fmt.Sprint(old, "-", i))
			}
		}
		if n > 0 {
			c.DeleteTopic(c.t, old)
		}
	}
	c.Fill(c.t, "orders", 0, resetsARefresh)
	c.DeleteRecords(c.t, "orders", 0, int64(n))
	c.Request(c.t, &kmsg.LeaveGroupRequest{Group: "lasting", Members: []kmsg.LeaveGroupRequestMember{{MemberID: c.member}}})
	for i := range resetsARefresh {
		c.Commit(c.t, "lasting", "orders", int64(n*resetsARefresh+i))
	}
	c.join()
}

func (c *churn) join() {
	join := kmsg.NewPtrJoinGroupRequest()
	join.Group, join.ProtocolType, join.SessionTimeoutMillis, join.RebalanceTimeoutMillis = "lasting", "consumer", 60_000, 60_000
	join.Protocols = []kmsg.JoinGroupRequestProtocol{{Name: "range", Metadata: (&kmsg.ConsumerMemberMetadata{Topics: []string{"orders"}}).AppendTo(nil)}}
	join.MemberID = c.Request(c.t, join).(*kmsg.JoinGroupResponse).MemberID
	joined := c.Request(c.t, join).(*kmsg.JoinGroupResponse)
	assignment := kmsg.ConsumerMemberAssignment{Topics: []kmsg.ConsumerMemberAssignmentTopic{{Topic: "orders", Partitions: []int32{0}}}}
	synced := c.Request(c.t, &kmsg.SyncGroupRequest{
		Group: join.Group, Generation: joined.Generation, MemberID: joined.MemberID, ProtocolType: joined.ProtocolType, Protocol: joined.Protocol,
		GroupAssignment: []kmsg.SyncGroupRequestGroupAssignment{{MemberID: joined.MemberID, MemberAssignment: assignment.AppendTo(nil)}},
	}).(*kmsg.SyncGroupResponse)
	if err := kerr.ErrorForCode(synced.ErrorCode); err != nil {
		c.t.Fatal(err)
	}
	c.member = joined.MemberID
}

type footprint struct{ heapSample, goroutines, files int }

func measure(t *testing.T) footprint {
	files, err := os.ReadDir("/dev/fd")
	if err != nil {
		t.Fatal(err)
	}
	return footprint{heapSample(), runtime.NumGoroutine(), len(files)}
}

// uncounted are the functions whose allocations are meant to grow during the test.
var uncounted = []string{
	"/kgo.", "/kafkatest.", "cli.(*churn)", // the test's own client and proxy
	"offsetlog.(*dormancy)",   // forgets after five minutes of the real clock
	"rebalance.(*topicWatch)", // forgets after a day
}

// heapSample is the live bytes in the memory profile.
func heapSample() (bytes int) {
	runtime.GC()
	runtime.GC() // the profile lags by one collection
	records := make([]runtime.MemProfileRecord, 1<<16)
	count, _ := runtime.MemProfile(records, false)
	isUncounted := func(pc uintptr) bool {
		name := runtime.FuncForPC(pc).Name()
		return slices.ContainsFunc(uncounted, func(part string) bool { return strings.Contains(name, part) })
	}
	for _, record := range records[:count] {
		if !slices.ContainsFunc(record.Stack(), isUncounted) {
			bytes += int(record.InUseObjects()) * max(runtime.MemProfileRate, int(record.InUseBytes()/record.InUseObjects()))
		}
	}
	return bytes
}

func TestADayOfChurnLeavesMemoryGoroutinesAndConnectionsFlat(t *testing.T) {
	runtime.MemProfileRate = 2 << 10
	k := &churn{Cluster: kafkatest.Start(t, kafkatest.Config{}).Cluster, t: t}
	k.CreateTopic(t, "orders", 1)
	proxy := k.Proxy(t)
	c := newCluster(t.Context(), config.Settings{
		Interval:   simulatedInterval,
		Connection: conn.Settings{Bootstrap: []string{proxy.Addr}, ClientID: "lagtop", Timeout: kafkatest.Timeout},
	})
	defer c.Close()
	source := &hurried{c.newSource(live, groupcache.New("")), time.Now()}
	memory, recent := monitor.NewMemory(nil), recording.NewRecent(c.recordingHeader())

	var settled footprint
	var state *monitor.State
	for n := range 24 * refreshesAnHour {
		if k.step(n); n%refreshesAnHour == 1 {
			proxy.CloseIdle()
		}
		snapshot, err := source.Read(t.Context(), model.Focus{})
		if err != nil {
			t.Fatal(err)
		}
		state = memory.Fold(snapshot)
		if recent.Add(recorder.RefreshOf(state)); n == 12*refreshesAnHour {
			settled = measure(t)
		}
	}
	if lasting := state.Group("lasting"); len(state.Groups) > 1+2*groupsATopic || len(lasting.History.Events) < 50 {
		t.Fatalf("the day was not seen: %d groups and %d events", len(state.Groups), len(lasting.History.Events))
	}
	// The slack is for sampling, and for calls that overlap by chance. Since noon 5,760 groups have passed.
	end := measure(t)
	t.Logf("at noon %+v, at midnight %+v", settled, end)
	if end.heapSample > settled.heapSample*6/5 || end.goroutines > settled.goroutines+30 || end.files > settled.files+40 {
		t.Error("that is not flat")
	}
	runtime.KeepAlive(memory)
	runtime.KeepAlive(recent)
}
