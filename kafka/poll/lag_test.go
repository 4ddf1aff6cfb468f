package poll_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"

	"lagtop/internal/testkit/kafkatest"
	"lagtop/model"
)

func TestLagOnEmbeddedCluster(t *testing.T) {
	t.Parallel()
	testLag(t, kafkatest.Embedded(t))
}

// testLag holds on any cluster. Each scenario gets a new group name and an empty topic of two partitions.
func testLag(t *testing.T, k *kafkatest.Cluster) {
	scenarios := map[string]func(t *testing.T, w *watcher, group, topic string){
		"a lag of one is shown": func(t *testing.T, w *watcher, group, topic string) {
			k.Fill(t, topic, 0, 10)
			k.Commit(t, group, topic, 9)
			g := w.shows(group, "ok Empty, 0 members, lag 1 | 9-10=1 ok").Group(group)
			if g.Type != model.TypeClassic || !g.Consumes() {
				t.Errorf("a group that only commits is %q, protocol type %q", g.Type, g.ProtocolType)
			}
		},
		"no commit is unknown, unless the log is empty": func(t *testing.T, w *watcher, group, topic string) {
			k.Fill(t, topic, 0, 3000)
			own(t, k, group, topic, 0, 1)
			g := w.shows(group, "ok Stable, 1 members, lag 0+ | ?-3000=? no-commit | ?-0=0 no-commit").Group(group)
			if member := g.Members[0]; g.Rows[0].Owner != member.ID || g.Rows[0].Size().Value != 3000 || strings.HasPrefix(member.Host, "/") {
				t.Errorf("row %+v of member %+v", g.Rows[0], member)
			}
		},
		"records deleted unread": func(t *testing.T, w *watcher, group, topic string) {
			k.Fill(t, topic, 0, 800)
			k.Fill(t, topic, 1, 500)
			k.Commit(t, group, topic, 100, 100)
			k.DeleteRecords(t, topic, 0, 500)
			k.DeleteRecords(t, topic, 1, 500)
			row := w.shows(group, "ok Empty, 0 members, lag 300 | 100-800=300 data-lost | 100-500=0 data-lost").Group(group).Rows[0]
			if row.Lost() != 400 || row.OffsetLag().Value != 700 {
				t.Errorf("lost %d, offset lag %v", row.Lost(), row.OffsetLag())
			}
		},
		"a commit past the end is not subtracted": func(t *testing.T, w *watcher, group, topic string) {
			k.Fill(t, topic, 0, 1000)
			k.Fill(t, topic, 1, 50)
			k.Commit(t, group, topic, 9000, 10)
			row := w.shows(group, "ok Empty, 0 members, lag 40+ | 9000-1000=? past-end | 10-50=40 ok").Group(group).Rows[0]
			if row.OffsetLag().Value != -8000 || row.Start != model.OffsetOf(0) {
				t.Errorf("offset lag %v, start %v", row.OffsetLag(), row.Start)
			}
		},
		"an open transaction holds the commit": func(t *testing.T, w *watcher, group, topic string) {
			k.Fill(t, topic, 0, 200)
			k.Commit(t, group, topic, 200)
			transaction := k.Begin(t, kafkatest.Records(topic, 0, 1400)...)
			w.shows(group, "ok Empty, 0 members, lag 1400 | 200-1600=1400 ok held")
			transaction.Commit(t)
			w.comesToShow(group, "ok Empty, 0 members, lag 1401 | 200-1601=1401 ok")
		},
		"a topic no longer read has its own subtotal, also through a restart": func(t *testing.T, w *watcher, group, topic string) {
			old := topic + "-old"
			k.CreateTopic(t, old, 1)
			k.Fill(t, topic, 0, 10)
			k.Fill(t, old, 0, 900)
			k.Commit(t, group, topic, 7)
			k.Commit(t, group, old, 100)
			leave := own(t, k, group, topic, 0)
			g := w.shows(group, "ok Stable, 1 members, lag 3 | 7-10=3 ok | 100-900=800 ok unsubscribed").Group(group)
			if subtotal := g.UnsubscribedTotal(); subtotal.Lag.Value != 800 {
				t.Errorf("subtotal %+v", subtotal)
			}
			leave()
			w.comesToShow(group, "ok Empty, 0 members, lag 3 | 7-10=3 ok | 100-900=800 ok unsubscribed")
			k.Commit(t, group, old, 150)
			w.shows(group, "ok Empty, 0 members, lag 753 | 7-10=3 ok | 150-900=750 ok")
		},
		"a deleted topic spoils its own rows and stays deleted": func(t *testing.T, w *watcher, group, topic string) {
			doomed := topic + "-doomed"
			k.CreateTopic(t, doomed, 1)
			k.Fill(t, topic, 0, 10)
			k.Fill(t, doomed, 0, 10)
			k.Commit(t, group, topic, 4)
			k.Commit(t, group, doomed, 2)
			before := w.shows(group, "ok Empty, 0 members, lag 14 | 4-10=6 ok | 2-10=8 ok").Topic(doomed).ID
			k.DeleteTopic(t, doomed)
			w.comesToShow(group, "ok Empty, 0 members, lag 6+ | 4-10=6 ok | ?-?=? topic-missing")
			w.shows(group, "ok Empty, 0 members, lag 6+ | 4-10=6 ok | ?-?=? topic-missing")
			if slices.Contains(k.Topics(t), doomed) {
				t.Fatal("watching created the topic again")
			}
			k.CreateTopic(t, doomed, 1)
			if after := w.comesToShow(group, "ok Empty, 0 members, lag 6 | 4-10=6 ok").Topic(doomed); after == nil || after.ID == before {
				t.Errorf("the new topic is %+v, and the old one had id %v", after, before)
			}
		},
		"other protocols have members and no lag": func(t *testing.T, w *watcher, group, _ string) {
			join(t, k, group, "connect", []byte("not a subscription"), []byte("connectors"))
			g := w.shows(group, "ok Stable, 1 members, lag ?").Group(group)
			if g.ProtocolType != "connect" || g.Consumes() || g.Members[0].Unreadable {
				t.Errorf("got %+v", g)
			}
		},
		"an unreadable member spoils only itself": func(t *testing.T, w *watcher, group, topic string) {
			k.Fill(t, topic, 0, 10)
			k.Commit(t, group, topic, 4)
			metadata := kmsg.ConsumerMemberMetadata{Topics: []string{topic}}
			join(t, k, group, "consumer", metadata.AppendTo(nil), []byte{0, 0, 0x7f, 1, 2})
			if g := w.shows(group, "ok Stable, 1 members, lag 6 | 4-10=6 ok").Group(group); !g.Members[0].Unreadable {
				t.Errorf("got %+v", g.Members[0])
			}
		},
		"a subscription of a future version is read": func(t *testing.T, w *watcher, group, topic string) {
			metadata := kmsg.ConsumerMemberMetadata{Version: 9, Topics: []string{topic}}
			join(t, k, group, "consumer", append(metadata.AppendTo(nil), "more"...), nil)
			member := w.shows(group, "ok Stable, 1 members, lag ?").Group(group).Members[0]
			if member.Unreadable || !slices.Equal(member.Topics, []string{topic}) {
				t.Errorf("got %+v", member)
			}
		},
		"any name is a name": func(t *testing.T, w *watcher, group, topic string) {
			k.Fill(t, topic, 0, 10)
			names := []string{"a/b #1, [x]" + group, "-x" + group, "订单" + group, strings.Repeat("n", 500) + group}
			for _, name := range names {
				k.Commit(t, name, topic, 3)
			}
			for _, name := range names {
				w.focus = model.Focus{Named: []string{name}, Only: true}
				if snapshot := w.shows(name, "ok Empty, 0 members, lag 7 | 3-10=7 ok"); len(snapshot.Groups) != 1 {
					t.Errorf("%q brought %q", name, snapshot.GroupNames())
				}
			}
		},
		"a named group that does not exist": func(t *testing.T, w *watcher, group, topic string) {
			k.Commit(t, group+"-other", topic, 0)
			w.focus.Named = []string{group}
			w.shows(group, "not-found")
			k.Commit(t, group, topic, 0)
			w.shows(group, "ok Empty, 0 members, lag 0 | 0-0=0 ok")
		},
		"a deleted group goes on the second answer": func(t *testing.T, w *watcher, group, topic string) {
			k.Commit(t, group, topic, 0)
			w.shows(group, "ok Empty, 0 members, lag 0 | 0-0=0 ok")
			k.DeleteGroup(t, group)
			w.shows(group, "stale Empty, 0 members, lag 0+ | 0-0=0 ok stale")
			w.shows(group, "absent")
		},
	}
	for name, scenario := range scenarios {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			scenario(t, watch(t, k.Addr), kafkatest.Name("group"), k.Topic(t, 2))
		})
	}
}

func TestBusyGroupNeverHasNegativeLag(t *testing.T) {
	t.Parallel()
	k := kafkatest.Embedded(t)
	topic, proxy := k.Topic(t, 1), k.Proxy(t)
	k.Commit(t, "busy", topic, 0)
	// Before the broker sees any request, records are written and the group reads them all.
	turn := make(chan int64, 1)
	turn <- 0
	proxy.Intercept(func(kafkatest.Request) kafkatest.Verdict {
		end := <-turn + 5
		k.Fill(t, topic, 0, 5)
		k.Commit(t, "busy", topic, end)
		turn <- end
		return kafkatest.Forward
	})
	w := watch(t, proxy.Addr)
	for range 5 {
		if row := w.read().Group("busy").Rows[0]; row.Status() != model.StatusOK || row.OffsetLag().Value <= 0 || row.HeldByTransaction() {
			t.Fatalf("got %+v", row)
		}
	}
}
