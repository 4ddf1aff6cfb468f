//go:build kafka

package e2e

import (
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"lagtop/internal/testkit/kafkatest"
	"lagtop/internal/testkit/termtest"
	"lagtop/kafka/admin"
	"lagtop/kafka/conn"
	"lagtop/kafka/write"
	"lagtop/model"
)

func TestACommandForOneGroupAsksOnlyAboutThatGroup(t *testing.T) {
	t.Parallel()
	onBothReleases(t, func(t *testing.T, k *kafkatest.Cluster, _ kafkatest.Release) {
		topic, group := k.Topic(t, 1), kafkatest.Name("alone")
		k.Fill(t, topic, 0, 100)
		k.Commit(t, group, topic, 23)
		for command, want := range map[string]string{"describe": "77", "export": "23"} {
			proxy := k.Proxy(t)
			proxy.Intercept(func(r kafkatest.Request) kafkatest.Verdict {
				if r.AsksForEverything() || r.Key == kmsg.FindCoordinator {
					t.Errorf("%s sent %s", command, r.Key.Name())
				}
				return kafkatest.Forward
			})
			newUser(t).run(command, "-b", proxy.Addr, group).exits(0).prints(topic, want)
		}
	})
}

func TestCompletionAsksOnlyForNames(t *testing.T) {
	t.Parallel()
	k := sharedKafka(t)
	topic, group := k.Topic(t, 1), kafkatest.Name("typed")
	k.Commit(t, group, topic, 0)
	for name, c := range map[string]struct {
		args []string
		want []kmsg.Key
	}{
		group: {[]string{"describe"}, []kmsg.Key{kmsg.Metadata, kmsg.ListGroups, kmsg.ApiVersions}},
		topic: {[]string{"reset", group, "--topic"}, []kmsg.Key{kmsg.Metadata, kmsg.ApiVersions}},
	} {
		proxy := k.Proxy(t)
		newUser(t).run(slices.Concat([]string{"__complete", c.args[0], "-b", proxy.Addr}, c.args[1:], []string{name[:len(name)-1]})...).prints(name)
		if sent := slices.Sorted(maps.Keys(proxy.Counts())); !slices.Equal(sent, c.want) {
			t.Errorf("completing %s sent %v", name, proxy.Counts())
		}
	}
}

func TestTheMonitorShowsANamedGroupBeforeTheRestOfTheCluster(t *testing.T) {
	t.Parallel()
	k := sharedKafka(t)
	topic, group, other := k.Topic(t, 1), kafkatest.Name("first"), kafkatest.Name("later")
	k.Fill(t, topic, 0, 100)
	k.Commit(t, group, topic, 23)
	k.Commit(t, other, topic, 1)
	proxy, released := k.Proxy(t), make(chan struct{})
	release := sync.OnceFunc(func() { close(released) })
	defer release()
	proxy.InterceptAnswers(func(r kafkatest.Request) {
		if r.AsksForEverything() {
			<-released
		}
	})

	screen := newUser(t).openIn(termtest.Options{Width: 160, Height: 45}, "-b", proxy.Addr, "--interval", "300ms", "--timeout", "2m", group)
	screen.WaitForLine(topic, "23", "100", "77")
	screen.WaitFor("the other groups are still being read")
	k.Commit(t, group, topic, 41)
	screen.WaitForLine(topic, "41", "100", "59")
	release()
	screen.Press(termtest.Esc, "/", other)
	screen.WaitForLine(other, "99")
}

func TestAQuotaIsNamedAndIsNoFailure(t *testing.T) {
	t.Parallel()
	k := sharedKafka(t)
	topic, group, clientID := k.Topic(t, 1), kafkatest.Name("quota"), kafkatest.Name("limited")
	k.Fill(t, topic, 0, 100)
	k.Commit(t, group, topic, 23)
	k.Request(t, &kmsg.AlterClientQuotasRequest{Entries: []kmsg.AlterClientQuotasRequestEntry{{
		Entity: []kmsg.AlterClientQuotasRequestEntryEntity{{Type: "client-id", Name: &clientID}},
		Ops:    []kmsg.AlterClientQuotasRequestEntryOp{{Key: "request_percentage", Value: 0.001}},
	}}})
	u := newUser(t)
	u.writeFile(".config/lagtop/config.yaml", "client_id: "+clientID)
	args := []string{"-b", k.Addr, group}

	screen := u.openIn(termtest.Options{Width: 160, Height: 45}, args...)
	screen.WaitFor("being throttled by a client quota")
	screen.WaitForLine(topic, "23", "100", "77")
	u.run(append([]string{"describe"}, args...)...).exits(0).prints("77").complains("being throttled by a client quota")
}

func TestTheOutcomesOfACommitOnKafka(t *testing.T) {
	t.Parallel()
	onBothReleases(t, func(t *testing.T, k *kafkatest.Cluster, _ kafkatest.Release) {
		p, group, proxy := model.TopicPartition{Topic: k.Topic(t, 1)}, kafkatest.Name("written"), k.Proxy(t)
		cluster, err := conn.New(conn.Settings{Bootstrap: []string{proxy.Addr}, ClientID: "lagtop", Timeout: 3 * time.Second}).Writable()
		if err != nil {
			t.Fatal(err)
		}
		pool := cluster.NewPool(0)
		defer pool.Close()
		writer := write.NewWriter(cluster, admin.New(pool))
		commit := func(writer *write.Writer, commit model.Commit) model.WriteResult {
			return writer.Commit(t.Context(), group, write.Member{}, model.Commits{p: commit})[0]
		}

		proxy.InterceptAnswers(func(r kafkatest.Request) {
			if r.Key == kmsg.OffsetCommit {
				<-t.Context().Done()
			}
		})
		first := model.Commit{Offset: 17, LeaderEpoch: model.Some[int32](0), Metadata: "x"}
		if r := commit(writer, first); r.Outcome != model.WriteStored || r.Stored != model.Some(first) {
			t.Errorf("with its answer held: %+v", r)
		}
		proxy.InterceptAnswers(nil)
		if r := commit(writer, model.Commit{Metadata: strings.Repeat("x", 5000)}); r.Outcome != model.WriteRefused || r.Stored != model.Some(first) {
			t.Errorf("with too much metadata: %+v", r)
		}
		if r := commit(writer.Until(time.Now()), model.Commit{}); r.Outcome != model.WriteNotSent || !errors.Is(r.Err, write.ErrDeadline) || r.Stored != model.Some(first) {
			t.Errorf("too late: %+v", r)
		}
		proxy.Intercept(func(r kafkatest.Request) kafkatest.Verdict {
			if r.Key == kmsg.OffsetCommit {
				return kafkatest.Drop
			}
			return kafkatest.Forward
		})
		if r := writer.CommitOnce(t.Context(), group, write.Member{}, model.Commits{p: {}})[0]; r.Outcome != model.WriteUnknown || r.Stored != model.Some(first) {
			t.Errorf("lost on the way: %+v", r)
		}
	})
}
