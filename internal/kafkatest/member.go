package kafkatest

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"strconv"
	"testing"
	"time"
)

// Consumer describes a Java consumer. Group and either Topics or Pattern are required.
type Consumer struct {
	Group  string
	Topics []string
	// Pattern is a regular expression for topics. A KIP-848 member has the broker match it.
	Pattern string
	Kind    Kind
	// ClientID is unique by default.
	ClientID string
	// InstanceID makes the member static.
	InstanceID string
	// Assignor is range, roundrobin, sticky or cooperative-sticky; for KIP848, uniform or range.
	Assignor string
	// Rate is how many records it processes in a second. Zero is as many as it can.
	Rate   float64
	Commit CommitStyle
	// CommitEvery is the least time between commits, for AfterBatch and Auto.
	CommitEvery time.Duration
	// BlockAt gives offsets that it cannot get past. It pauses those partitions, and goes on with the others.
	BlockAt map[Partition]int64
	// Properties override all else. The defaults start at the earliest offset, and give a classic member a session
	// timeout of 15 s and a heartbeat every 500 ms.
	Properties map[string]string
}

// Kind is the way that a consumer belongs to its group.
type Kind string

const (
	// Classic is the default.
	Classic Kind = "classic"
	// KIP848 is group.protocol=consumer.
	KIP848 Kind = "consumer"
	// Standalone assigns itself every partition and commits without joining, as Flink does.
	Standalone Kind = "standalone"
	// Share is a share consumer. Its group starts at the earliest offset.
	Share Kind = "share"
	// Streams is a Kafka Streams application on the streams protocol.
	Streams Kind = "streams"
	// ClassicStreams is a Kafka Streams application on the classic protocol.
	ClassicStreams Kind = "classic-streams"
)

// CommitStyle is when a consumer commits.
type CommitStyle string

const (
	// AfterBatch, the default, commits what is processed after each poll, before a revoke and on close.
	AfterBatch CommitStyle = "batch"
	// EachRecord commits after every record.
	EachRecord CommitStyle = "record"
	// Auto is enable.auto.commit, which commits again and again even when nothing was read.
	Auto CommitStyle = "auto"
	// Never commits nothing.
	Never CommitStyle = "never"
)

func (cfg Consumer) properties(bootstrap string) map[string]string {
	p := map[string]string{
		"bootstrap.servers":   bootstrap,
		"client.id":           cfg.ClientID,
		"metadata.max.age.ms": "1000",
		"enable.metrics.push": "false",
	}
	switch cfg.Kind {
	case Streams, ClassicStreams:
		p["application.id"] = cfg.Group
		p["commit.interval.ms"] = milliseconds(cmp.Or(cfg.CommitEvery, 200*time.Millisecond))
		if cfg.Kind == Streams {
			p["group.protocol"] = "streams"
		} else {
			p["session.timeout.ms"], p["heartbeat.interval.ms"] = "15000", "500"
		}
	case Share:
		p["group.id"] = cfg.Group
	default:
		p["group.id"] = cfg.Group
		p["auto.offset.reset"] = "earliest"
		p["allow.auto.create.topics"] = "false"
		p["enable.auto.commit"] = strconv.FormatBool(cfg.Commit == Auto)
		p["auto.commit.interval.ms"] = milliseconds(cmp.Or(cfg.CommitEvery, 500*time.Millisecond))
		if cfg.Kind == KIP848 {
			p["group.protocol"] = "consumer"
			p["group.remote.assignor"] = cfg.Assignor
		} else {
			p["session.timeout.ms"], p["heartbeat.interval.ms"] = "15000", "500"
			p["partition.assignment.strategy"] = assignorClass(cfg.Assignor)
		}
	}
	p["group.instance.id"] = cfg.InstanceID
	if cfg.Rate > 0 {
		p["max.poll.records"] = strconv.Itoa(min(max(int(cfg.Rate/5), 1), 500))
	}
	maps.Copy(p, cfg.Properties)
	maps.DeleteFunc(p, func(_, value string) bool { return value == "" })
	return p
}

func assignorClass(name string) string {
	class, ok := map[string]string{
		"range": "Range", "roundrobin": "RoundRobin", "sticky": "Sticky", "cooperative-sticky": "CooperativeSticky",
	}[name]
	if !ok {
		return name
	}
	return "org.apache.kafka.clients.consumer." + class + "Assignor"
}

func milliseconds(d time.Duration) string { return strconv.FormatInt(d.Milliseconds(), 10) }

// Member is a running Java consumer. Only SetRate, State, Close and Kill have an effect on share and Streams members.
type Member struct {
	ClientID string
	// Network carries all of the member's requests.
	Network *Proxy

	name    string
	config  Consumer
	cluster *Cluster
}

// Consume starts a Java consumer, without waiting for it to join: see [Settle].
func (c *Cluster) Consume(t testing.TB, cfg Consumer) *Member {
	t.Helper()
	cfg.ClientID, cfg.Kind = cmp.Or(cfg.ClientID, Name("java")), cmp.Or(cfg.Kind, Classic)
	if cfg.Kind == Share {
		c.ConfigureGroup(t, cfg.Group, "share.auto.offset.reset=earliest")
	}
	m := &Member{ClientID: cfg.ClientID, Network: c.Proxy(t), name: Name(cfg.ClientID), config: cfg, cluster: c}
	m.call(t, command{
		Op: "start", Kind: string(cfg.Kind), Properties: cfg.properties(m.Network.Addr), Topics: cfg.Topics,
		Pattern: cfg.Pattern, Rate: cfg.Rate, Commit: cmp.Or(cfg.Commit, AfterBatch),
		EveryMs: cfg.CommitEvery.Milliseconds(), Blocks: positions(cfg.BlockAt),
	})
	t.Cleanup(func() { m.call(t, command{Op: "discard"}) })
	return m
}

func (m *Member) call(t testing.TB, cmd command) answer {
	t.Helper()
	d, err := sharedDriver()
	check(t, "start the Java driver", err)
	cmd.Member = m.name
	a, err := d.call(cmd)
	check(t, cmd.Op+" "+m.ClientID, err)
	return a
}

// State is what a member knows of itself.
type State struct {
	MemberID   string
	Generation int32
	// Assignment is sorted.
	Assignment []Partition
	// First is the offset of the first record that it got from each partition.
	First map[Partition]int64
	// Positions is the offset after the last record that it processed from each partition.
	Positions map[Partition]int64
	Processed int64
	// Rebalances counts the assignments that it was given.
	Rebalances int
	// Running is true from its first assignment or poll of a share group until it ends.
	Running bool
	// Failure is the exception that ended it, if one did.
	Failure string
}

// State asks the member.
func (m *Member) State(t testing.TB) State {
	t.Helper()
	a := m.call(t, command{Op: "state"})
	return State{
		MemberID: a.MemberID, Generation: a.Generation, Assignment: a.Assignment, First: offsets(a.First),
		Positions: offsets(a.Positions), Processed: a.Processed, Rebalances: a.Rebalances, Running: a.Running, Failure: a.Failure,
	}
}

// Await waits until the member's state satisfies cond, and returns that state.
func (m *Member) Await(t testing.TB, cond func(State) bool) (s State) {
	t.Helper()
	Eventually(t, func() error {
		if s = m.State(t); cond(s) {
			return nil
		}
		err := fmt.Errorf("member %s is at %+v", m.ClientID, s)
		if s.Failure != "" {
			return final{err}
		}
		return err
	})
	return s
}

// Settle waits until the members, which must be all that their group has, have joined, own every partition of their
// Topics exactly once, and the group is Stable.
func Settle(t testing.TB, members ...*Member) {
	t.Helper()
	for _, m := range members {
		m.Await(t, func(s State) bool { return s.Running })
	}
	first := members[0]
	Eventually(t, func() error {
		if kind := first.config.Kind; kind == Classic || kind == KIP848 {
			if err := ownedOnce(t, members); err != nil {
				return err
			}
		}
		if state := first.cluster.Groups(t)[first.config.Group]; state != "Stable" && first.config.Kind != Standalone {
			return fmt.Errorf("group %s is %q", first.config.Group, state)
		}
		return nil
	})
}

func ownedOnce(t testing.TB, members []*Member) error {
	t.Helper()
	owners, generations := map[Partition]int{}, map[int32]bool{}
	for _, m := range members {
		s := m.State(t)
		generations[s.Generation] = true
		for _, p := range s.Assignment {
			owners[p]++
		}
	}
	if len(generations) > 1 && members[0].config.Kind == Classic {
		return fmt.Errorf("the members are in different generations: %v", generations)
	}
	for _, m := range members {
		for _, topic := range m.config.Topics {
			found, err := m.cluster.describeTopic(context.Background(), topic)
			if err != nil {
				return err
			}
			for _, p := range found.Partitions {
				if n := owners[Partition{topic, p.Partition}]; n != 1 {
					return fmt.Errorf("%s/%d has %d owners", topic, p.Partition, n)
				}
			}
		}
	}
	return nil
}

// SetRate changes [Consumer.Rate].
func (m *Member) SetRate(t testing.TB, perSecond float64) {
	t.Helper()
	m.call(t, command{Op: "rate", Rate: perSecond})
}

// BlockAt replaces [Consumer.BlockAt]; nil frees every partition.
func (m *Member) BlockAt(t testing.TB, offsets map[Partition]int64) {
	t.Helper()
	m.call(t, command{Op: "block", Blocks: positions(offsets)})
}

// StopPolling makes the application hang. Its heartbeats go on until max.poll.interval.ms is over.
func (m *Member) StopPolling(t testing.TB) { t.Helper(); m.call(t, command{Op: "hang"}) }

// ResumePolling ends the hang.
func (m *Member) ResumePolling(t testing.TB) { t.Helper(); m.call(t, command{Op: "resume"}) }

// Subscribe changes the member's topics.
func (m *Member) Subscribe(t testing.TB, topics ...string) {
	t.Helper()
	m.config.Topics = topics
	m.call(t, command{Op: "subscribe", Topics: topics})
}

// ForceRebalance makes a classic member rejoin.
func (m *Member) ForceRebalance(t testing.TB) { t.Helper(); m.call(t, command{Op: "rebalance"}) }

// Close shuts the consumer down cleanly, and returns when it has. A static member does not leave its group.
func (m *Member) Close(t testing.TB) {
	t.Helper()
	Until(t, m.ClientID+" has closed", func() bool { return m.call(t, command{Op: "close"}).Ended })
}

// Kill cuts the member off as a crash would: it neither commits nor leaves, and stays in its group until its session
// times out.
func (m *Member) Kill(t testing.TB) {
	t.Helper()
	m.Network.Close()
	m.call(t, command{Op: "discard"})
}

func positions(offsets map[Partition]int64) []position {
	var list []position
	for p, offset := range offsets {
		list = append(list, position{p, offset})
	}
	return list
}

func offsets(list []position) map[Partition]int64 {
	byPartition := map[Partition]int64{}
	for _, p := range list {
		byPartition[p.Partition] = p.Offset
	}
	return byPartition
}
