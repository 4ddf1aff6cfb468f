//go:build kafka

package e2e

import (
	"fmt"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/twmb/franz-go/pkg/kmsg"

	"lagtop/internal/testkit/kafkatest"
)

// eventDoc is a line of `events -o json`, declared apart from the product's types because it is a contract.
type eventDoc struct {
	Group, Kind, Cause, Protocol, Source, Summary string
	Generation                                    *int32
	Joined, Left, Restarted                       []memberDoc
	Moved                                         []struct {
		Topic     string
		Partition int32
		From, To  *memberDoc
	}
	Evidence []string
}

// told is what a test compares of an event.
type told struct {
	Kind, Cause             string
	Joined, Left, Restarted []string
	Moved                   map[kafkatest.Partition]string
}

func (e eventDoc) told() told {
	clients := func(members []memberDoc) (ids []string) {
		for _, m := range members {
			ids = append(ids, m.ClientID)
		}
		return ids
	}
	client := func(m *memberDoc) string {
		if m == nil {
			return ""
		}
		return m.ClientID
	}
	t := told{e.Kind, e.Cause, clients(e.Joined), clients(e.Left), clients(e.Restarted), map[kafkatest.Partition]string{}}
	for _, move := range e.Moved {
		t.Moved[kafkatest.Partition{Topic: move.Topic, Index: move.Partition}] = client(move.From) + ">" + client(move.To)
	}
	return t
}

func membershipEvents(t *testing.T, output string) []eventDoc {
	return slices.DeleteFunc(decodeJSONLines[eventDoc](t, output), func(e eventDoc) bool {
		return e.Kind != "rebalance" && e.Kind != "static-restart"
	})
}

type rebalanceProtocol struct {
	name, assignor string
	kind           kafkatest.Kind
	release        kafkatest.Release
}

var rebalanceProtocols = []rebalanceProtocol{
	{"range", "range", kafkatest.Classic, kafkatest.Latest},
	{"cooperative-sticky", "cooperative-sticky", kafkatest.Classic, kafkatest.Latest},
	{"KIP-848", "", kafkatest.KIP848, kafkatest.Latest},
	{"cooperative-sticky on 3.6", "cooperative-sticky", kafkatest.Classic, kafkatest.Old},
}

// rebalanceStory drives a group of Java members, and checks each event against what the members themselves know.
type rebalanceStory struct {
	*testing.T
	rebalanceProtocol
	k            *kafkatest.Cluster
	group, topic string
	follower     *job
	owners       map[kafkatest.Partition]string
	seen         int
}

func forEachRebalanceProtocol(t *testing.T, tell func(*rebalanceStory)) {
	t.Parallel()
	for _, protocol := range rebalanceProtocols {
		t.Run(protocol.name, func(t *testing.T) {
			t.Parallel()
			tell(newRebalanceStory(t, sharedRelease(t, protocol.release), protocol))
		})
	}
}

func newRebalanceStory(t *testing.T, k *kafkatest.Cluster, protocol rebalanceProtocol) *rebalanceStory {
	return &rebalanceStory{T: t, rebalanceProtocol: protocol, k: k, group: kafkatest.Name("story"), topic: k.Topic(t, 4)}
}

// start runs a member that commits automatically, unless change says otherwise.
func (s *rebalanceStory) start(client string, change ...func(*kafkatest.Consumer)) *kafkatest.Member {
	consumer := kafkatest.Consumer{
		Group: s.group, Topics: []string{s.topic}, Kind: s.kind, Assignor: s.assignor, ClientID: client, Commit: kafkatest.Auto,
		Properties: map[string]string{"metadata.max.age.ms": "500"},
	}
	for _, change := range change {
		change(&consumer)
	}
	return s.k.Consume(s.T, consumer)
}

// begin starts following a group whose first member has joined, which is then the past.
func (s *rebalanceStory) begin(first *kafkatest.Member) {
	s.settle(4, first)
	s.follower = newUser(s.T).start("events", "-b", s.k.Addr, "--follow", "--interval", "300ms", "-o", "json", s.group)
	s.expect(told{Cause: "member-joined", Joined: []string{first.ClientID}}, 4, first)
}

// settle waits until the members own that many partitions between them, and returns who owns which.
func (s *rebalanceStory) settle(partitions int, members ...*kafkatest.Member) (owners map[kafkatest.Partition]string) {
	s.Helper()
	kafkatest.Eventually(s.T, func() error {
		owners = map[kafkatest.Partition]string{}
		for _, m := range members {
			assignment := m.State(s.T).Assignment
			if len(assignment) == 0 {
				return fmt.Errorf("%s owns nothing", m.ClientID)
			}
			for _, p := range assignment {
				owners[p] += m.ClientID
			}
		}
		if state := s.k.Groups(s.T)[s.group]; len(owners) != partitions || state != "Stable" {
			return fmt.Errorf("%s with owners %v", state, owners)
		}
		return nil
	})
	return owners
}

// expect checks the next event. Its moves must be those that the members report.
func (s *rebalanceStory) expect(want told, partitions int, members ...*kafkatest.Member) {
	s.Helper()
	var events []eventDoc
	kafkatest.Eventually(s.T, func() error {
		if events = membershipEvents(s.T, s.follower.Stdout.String()); len(events) <= s.seen {
			return fmt.Errorf("no event %+v after\n%s%s", want, &s.follower.Stdout, &s.follower.Stderr)
		}
		return nil
	})
	event := events[s.seen]
	s.seen++
	owners := s.settle(partitions, members...)
	want.Moved = map[kafkatest.Partition]string{}
	if want.Kind == "" {
		want.Kind = "rebalance"
	}
	for p, owner := range owners {
		if s.owners[p] != owner {
			want.Moved[p] = s.owners[p] + ">" + owner
		}
	}
	s.owners = owners
	got := event.told()
	// A busy machine can blur the timing that is the evidence; the cause must then be the plain one, not the other.
	if got.Cause == "member-left" && (want.Cause == "member-timed-out" || want.Cause == "poll-interval-exceeded") {
		s.Logf("no more than member-left: %v", event.Evidence)
		want.Cause = got.Cause
	}
	if diff := cmp.Diff(want, got); diff != "" {
		s.Fatalf("(-want +got):\n%s\nin\n%s", diff, &s.follower.Stdout)
	}
	mode := map[bool]string{true: "eager", false: "cooperative"}[s.assignor == "range"]
	if want.Kind == "rebalance" && (event.Generation == nil || event.Protocol != mode) {
		s.Errorf("want a generation and protocol %s in %+v", mode, event)
	}
}

// end checks that no event came twice, and that a lagtop started afterwards tells the same story.
func (s *rebalanceStory) end() {
	s.Helper()
	past := newUser(s.T).run("events", "-b", s.k.Addr, "-o", "json", s.group).exits(0)
	var stories [2][]told
	for i, output := range []string{s.follower.Stdout.String(), past.Stdout} {
		for _, e := range membershipEvents(s.T, output) {
			stories[i] = append(stories[i], e.told())
		}
	}
	if diff := cmp.Diff(stories[0], stories[1]); diff != "" || len(stories[0]) != s.seen {
		s.Errorf("want %d events (-followed +past):\n%s\nfollowed:\n%s", s.seen, diff, &s.follower.Stdout)
	}
	if testing.Verbose() {
		s.Log(newUser(s.T).run("events", "-b", s.k.Addr, "--details", s.group))
	}
}

// awaitCommits waits until the group has been seen to commit several more times, which is the evidence of a cause.
func (s *rebalanceStory) awaitCommits(m *kafkatest.Member) {
	before := m.Network.Counts()[kmsg.OffsetCommit]
	kafkatest.Until(s.T, "commits", func() bool { return m.Network.Counts()[kmsg.OffsetCommit] >= before+6 })
}

// flap has a member join and leave, which is two rebalances each time.
func (s *rebalanceStory) flap(times int, steady *kafkatest.Member) {
	for range times {
		flapper := s.start("flapper", s.quick)
		s.settle(4, steady, flapper)
		flapper.Close(s.T)
		s.settle(4, steady)
	}
}

func (s *rebalanceStory) quick(c *kafkatest.Consumer) {
	c.Properties["fetch.max.wait.ms"] = "20"
	if s.kind == kafkatest.Classic {
		c.Properties["heartbeat.interval.ms"] = "100"
	}
}
