package kafkatest

import (
	"cmp"
	"context"
	"fmt"
	"testing"
)

// Member is a running Java consumer. Only State, Close and Kill have an effect on share and Streams members.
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

// BlockAt replaces [Consumer.BlockAt]; nil frees every partition.
func (m *Member) BlockAt(t testing.TB, offsets map[Partition]int64) {
	t.Helper()
	m.call(t, command{Op: "block", Blocks: positions(offsets)})
}

// StopPolling makes the application hang. Its heartbeats go on until max.poll.interval.ms is over.
func (m *Member) StopPolling(t testing.TB) { t.Helper(); m.call(t, command{Op: "hang"}) }

// ResumePolling ends the hang.
func (m *Member) ResumePolling(t testing.TB) { t.Helper(); m.call(t, command{Op: "resume"}) }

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
