package e2e

import (
	"strings"
	"sync"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"lagtop/internal/testkit/kafkatest"
	"lagtop/internal/testkit/termtest"
)

var settingScenarios = scenarios{
	"settings reach the broker": settingsReachTheBroker,
	"auto.offset.reset":         offsetReset,
	"isolation.level":           isolationLevel,
	"max.poll.records":          maxPollRecords,
}

func TestSettings(t *testing.T) { settingScenarios.run(t, embedded) }

func settingsReachTheBroker(t *testing.T, k *kafkatest.Cluster) {
	topic, group := backlog(t, k, 5, 0)
	proxy := k.Proxy(t)
	var mu sync.Mutex
	var join *kmsg.JoinGroupRequest
	var fetch *kmsg.FetchRequest
	clients := map[string]bool{}
	proxy.Intercept(func(r kafkatest.Request) kafkatest.Verdict {
		mu.Lock()
		defer mu.Unlock()
		switch decoded, _ := r.Decode(); request := decoded.(type) {
		case *kmsg.JoinGroupRequest:
			join, clients[r.ClientID] = request, true
		case *kmsg.FetchRequest:
			fetch, clients[r.ClientID] = request, true
		}
		return kafkatest.Forward
	})
	u := newUser(t)
	u.writeFile(".config/lagtop/config.yaml", "consumer:\n  fetch.min.bytes: 7\n  fetch.max.bytes: 1\n  session.timeout.ms: 61000\n")
	args := []string{"consume", "-b", proxy.Addr, topic, "--group", group, "--join"}
	for _, setting := range []string{
		"client.id=auditor", "group.instance.id=seat-1", "partition.assignment.strategy=org.apache.kafka.clients.consumer.RoundRobinAssignor,sticky",
		"heartbeat.interval.ms=10", "max.poll.interval.ms=62000", "fetch.max.bytes=9000", "fetch.max.wait.ms=123", "max.partition.fetch.bytes=4000",
	} {
		args = append(args, "-X", setting)
	}
	u.start(args...).waitForOutput("record-4")
	// At the default of 3 s, this many heartbeats would outlast the test's timeout.
	kafkatest.Until(t, "heartbeats are frequent", func() bool { return proxy.Counts()[kmsg.Heartbeat] > 50 })

	mu.Lock()
	defer mu.Unlock()
	if len(clients) != 1 || !clients["auditor"] {
		t.Errorf("client ids: %v", clients)
	}
	if *join.InstanceID != "seat-1" || join.SessionTimeoutMillis != 61000 || join.RebalanceTimeoutMillis != 62000 ||
		len(join.Protocols) != 2 || join.Protocols[0].Name != "roundrobin" || join.Protocols[1].Name != "sticky" {
		t.Errorf("it joined with %+v", join)
	}
	if fetch.MinBytes != 7 || fetch.MaxBytes != 9000 || fetch.MaxWaitMillis != 123 || fetch.Topics[0].Partitions[0].PartitionMaxBytes != 4000 {
		t.Errorf("it fetched with %+v", fetch)
	}
}

func offsetReset(t *testing.T, k *kafkatest.Cluster) {
	topic, group := backlog(t, k, 10, 2)
	k.DeleteRecords(t, topic, 0, 8)
	u := newUser(t)
	for _, group := range []string{group, kafkatest.Name("new")} {
		read := func(settings ...string) result {
			return u.run(append([]string{"consume", "-b", k.Addr, topic, "--group", group, "--until", "end", "-o", "raw"}, settings...)...)
		}
		read().exits(0).printsExactly("record-8\nrecord-9\n")
		read("-Xauto.offset.reset=latest").exits(0).printsExactly("")
		read("-Xauto.offset.reset=none").exits(1).printsExactly("").complains("auto.offset.reset is none")
	}
}

func isolationLevel(t *testing.T, k *kafkatest.Cluster) {
	topic := k.Topic(t, 1)
	k.Begin(t, &kgo.Record{Topic: topic, Value: []byte("aborted")}).Abort(t)
	k.Produce(t, &kgo.Record{Topic: topic, Value: []byte("plain")})
	k.Begin(t, &kgo.Record{Topic: topic, Value: []byte("open")})
	args := []string{"consume", "-b", k.Addr, topic, "--until", "end", "-o", "raw"}
	newUser(t).run(args...).exits(0).printsExactly("plain\n").complains("an open transaction holds back")
	newUser(t).run(append(args, "-Xisolation.level=read_uncommitted")...).exits(0).printsExactly("aborted\nplain\nopen\n")
}

func maxPollRecords(t *testing.T, k *kafkatest.Cluster) {
	topic, group := backlog(t, k, 2000, 0)
	newUser(t).pane(k, topic).WaitFor("position 500 ")
	tm := newUser(t).pane(k, topic, "-Xmax.poll.records=70")
	tm.WaitFor("position 70 ")
	tm.Press(termtest.PageDown, termtest.PageDown, termtest.PageDown)
	tm.WaitFor("position 140 ")

	proxy := k.Proxy(t)
	newUser(t).run("consume", "-b", proxy.Addr, "--group", group, "--until", "end", "--commit", "sync", "-Xmax.poll.records=200").exits(0)
	if commits := proxy.Counts()[kmsg.OffsetCommit]; commits < 10 {
		t.Errorf("2,000 records were committed in %d batches", commits)
	}
}

func TestWrongSettingsAreNamed(t *testing.T) {
	t.Parallel()
	addr, u := kafkatest.Embedded(t).Addr, newUser(t)
	for args, complaint := range map[string]string{
		"t -Xsesion.timeout.ms=1":                        `unknown setting "sesion.timeout.ms"`,
		"t -Xmax.poll.records=0":                         `max.poll.records cannot be "0"`,
		"t -Xauto.offset.reset=first":                    "earliest, latest, none",
		"t -Xheartbeat.interval.ms=45000":                "must be less than session.timeout.ms",
		"t -Xpartition.assignment.strategy=fair":         "partition.assignment.strategy cannot be",
		"t -Xclient.id":                                  "-X takes key=value",
		"t -g g -Xenable.auto.commit=true --commit=sync": "contradicts",
		"t --commit=sync":                                "committing needs --group",
		"t --join":                                       "--join needs --group",
		"t:0 -g g --join":                                "the partitions that its group assigns",
		"t --from=soon":                                  "--from",
		"--include=(":                                    "--include",
		"t --filter=.[":                                  "not a jq expression",
		"t --value-format=jsno":                          `"jsno" is not a format`,
		"t --format=%z":                                  "%z is not a token",
		"t --forward=u":                                  "--forward needs --group and --join",
		"t --workers=2":                                  "--workers needs --exec",
		"t --exec=":                                      "--exec is empty",
		"t -g g --join --members=2 -Xgroup.instance.id=one": "cannot share one group.instance.id",
	} {
		u.run(append([]string{"consume", "-b", addr}, strings.Fields(args)...)...).exits(2).complains(complaint)
	}
	u.run("consume", "-b", addr, "t").exits(1).complains(`topic "t" does not exist`)
	u.writeFile(".config/lagtop/config.yaml", "consumer: {enable.auto.commit: true}")
	u.run("consume", "-b", addr, "t").complains("enable.auto.commit is for the command line only")
}

// printsExactly fails the test unless stdout is just that text.
func (r result) printsExactly(text string) result {
	r.t.Helper()
	if r.Stdout != text {
		r.t.Fatalf("want %q on stdout: %v", text, r)
	}
	return r
}
