//go:build kafka

package e2e

import (
	"slices"
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"

	"lagtop/internal/testkit/kafkatest"
	"lagtop/internal/testkit/termtest"
)

// readingRequests are those that cannot change a cluster, apart from Metadata that asks for topics to be created.
var readingRequests = []kmsg.Key{
	kmsg.ApiVersions, kmsg.Metadata, kmsg.DescribeCluster, kmsg.DescribeConfigs, kmsg.ListGroups, kmsg.DescribeGroups,
	kmsg.ConsumerGroupDescribe, kmsg.ShareGroupDescribe, kmsg.StreamsGroupDescribe, kmsg.DescribeShareGroupOffsets,
	kmsg.OffsetFetch, kmsg.ListOffsets, kmsg.Fetch, kmsg.DescribeProducers, kmsg.DescribeTransactions, kmsg.ListTransactions,
	kmsg.FindCoordinator,
}

func TestWatchingChangesNothing(t *testing.T) {
	t.Parallel()
	onBothReleases(t, func(t *testing.T, k *kafkatest.Cluster, _ kafkatest.Release) {
		topic, doomed, group, misspelt := k.Topic(t, 1), k.Topic(t, 1), kafkatest.Name("watched"), kafkatest.Name("misspelt")
		k.Fill(t, topic, 0, 100)
		k.Commit(t, group, topic, 23)
		k.Commit(t, group, doomed, 0)

		proxy := k.Proxy(t)
		proxy.Intercept(func(r kafkatest.Request) kafkatest.Verdict {
			if !slices.Contains(readingRequests, r.Key) {
				t.Errorf("lagtop sent %s", r.Key.Name())
			}
			if r.Key == kmsg.Metadata {
				req, err := r.Decode()
				if m := req.(*kmsg.MetadataRequest); err != nil || len(m.Topics) > 0 && (m.AllowAutoTopicCreation || m.Version < 4) {
					t.Errorf("lagtop let the broker create topics: %+v, %v", m, err)
				}
			}
			return kafkatest.Forward
		})

		u := newUser(t)
		tm := u.openIn(termtest.Options{Width: 160, Height: 45}, "-b", proxy.Addr, "--interval", "500ms", group)
		tm.WaitForLine(topic, "23", "100", "77")
		tm.WaitFor(doomed)
		k.DeleteTopic(t, doomed)
		tm.WaitForLine(doomed, "missing")
		tm.Press("2", "3", "4", "1", "r", "e", termtest.Esc, "t", termtest.Esc, "q")
		tm.WaitExit()

		u.run("groups", "-b", proxy.Addr).prints(group)
		u.run("describe", "-b", proxy.Addr, group).exits(0).prints(topic)
		u.run("describe", "-b", proxy.Addr, misspelt).exits(1)
		u.run("__complete", "describe", "-b", proxy.Addr, "watched").prints(group)

		if counts := proxy.Counts(); counts[kmsg.OffsetFetch] == 0 || counts[kmsg.ListOffsets] == 0 {
			t.Errorf("lagtop went round the proxy, which saw only %v", counts)
		}
		if slices.Contains(k.Topics(t), doomed) {
			t.Error("the deleted topic is back")
		}
		if state, found := k.Groups(t)[misspelt]; found {
			t.Errorf("asking for a group made it: %s", state)
		}
		if got := k.Committed(t, group, topic, 0); got != 23 {
			t.Errorf("the commit moved to %d", got)
		}
	})
}
