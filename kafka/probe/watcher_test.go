package probe_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"lagtop/internal/testkit/kafkatest"
	"lagtop/kafka/admin"
	"lagtop/kafka/conn"
	"lagtop/kafka/poll"
	"lagtop/kafka/probe"
	"lagtop/model"
)

// watcher polls a cluster directly, and probes it through a proxy that counts the requests.
type watcher struct {
	*testing.T
	*kafkatest.Cluster
	group, topic string
	poller       *poll.Poller
	probe        *probe.Probe
	proxy        *kafkatest.Proxy
	// groups are those polled, and focus what the probe is told of them.
	groups    []string
	focus     model.Focus
	refreshes int
}

func newWatcher(t *testing.T, k *kafkatest.Cluster) *watcher {
	connect := func(address string) *conn.Cluster {
		return conn.New(conn.Settings{Bootstrap: []string{address}, ClientID: "lagtop", Timeout: kafkatest.Timeout})
	}
	w := &watcher{T: t, Cluster: k, group: kafkatest.Name("group"), topic: kafkatest.Name("topic"), proxy: k.Proxy(t)}
	w.groups = []string{w.group}
	w.poller = poll.New(connect(k.Addr), kafkatest.Timeout)
	pool := connect(w.proxy.Addr).NewPool(0)
	t.Cleanup(pool.Close)
	if _, err := admin.New(pool).Metadata(t.Context()); err != nil {
		t.Fatal(err)
	}
	w.probe = probe.New(pool, probe.Options{Grace: kafkatest.Timeout, Thorough: true})
	t.Cleanup(w.poller.Close)
	t.Cleanup(w.probe.Close)
	return w
}

func (w *watcher) refresh() *model.Snapshot {
	w.Helper()
	snapshot, err := w.poller.Read(w.Context(), model.Focus{Named: w.groups, Only: true})
	if err != nil {
		w.Fatal(err)
	}
	w.probe.Annotate(w.Context(), snapshot, w.focus)
	w.refreshes++
	return snapshot
}

// dated is when the tests' records are written, give or take whole hours, so that ages come out round on any machine.
var dated = time.Now().Truncate(time.Second)

func hoursAgo(n int) time.Time { return dated.Add(-time.Duration(n) * time.Hour) }

func brief(r *model.Row) string {
	return fmt.Sprintf("lag %d of %d, age %s", r.Lag().Value, r.OffsetLag().Value, r.Age(dated))
}

// shows fails unless the next refresh has the group's rows as want, in the words of [brief].
func (w *watcher) shows(want ...string) *model.Snapshot {
	w.Helper()
	snapshot := w.refresh()
	for i, want := range want {
		if got := brief(&snapshot.Group(w.group).Rows[i]); got != want {
			w.Fatalf("row %d has %s, want %s", i, got, want)
		}
	}
	return snapshot
}

func (w *watcher) fetches() int { return w.proxy.Counts()[kmsg.Fetch] }

type scenarios map[string]func(*watcher)

func (all scenarios) run(t *testing.T, k *kafkatest.Cluster) {
	for name, scenario := range all {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			scenario(newWatcher(t, k))
		})
	}
}
