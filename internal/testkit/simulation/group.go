package simulation

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"lagtop/model"
)

// group is the coordinator's state.
type group struct {
	members []*member
	started int
	// known is how many partitions the members know of.
	known int
	// rebalancing lasts until settles, or longer if a member is slow to rejoin.
	rebalancing bool
	settles     time.Duration
	generation  int32

	// described is the members as Kafka shows them, and records what it has written of them.
	described []model.Member
	records   []model.GroupRecord
}

// RefreshMetadata has the members notice new partitions.
func (w *World) RefreshMetadata() {
	w.group.known = len(w.partitions)
	w.rebalance()
}

func (w *World) rebalance() {
	g := &w.group
	if !g.rebalancing {
		g.rebalancing, g.settles = true, w.Now+w.between(tick, 3*time.Second) // the next heartbeat
	}
	w.describe()
}

func (w *World) coordinate() {
	g := &w.group
	expired := func(m *member) bool { return m.dead && m.expires <= w.Now && !w.Standalone }
	if slices.ContainsFunc(g.members, expired) {
		g.members = slices.DeleteFunc(g.members, expired)
		w.rebalance()
	}
	if !g.rebalancing || w.Now < g.settles && len(g.members) > 0 {
		return
	}
	awaited := func(m *member) bool {
		yetToTimeOut, yetToRejoin := m.dead && !w.Standalone, m.busyUntil > w.Now && !w.Cooperative
		return yetToTimeOut || yetToRejoin
	}
	if !slices.ContainsFunc(g.members, awaited) {
		w.assign()
	}
}

// assign ends a rebalance. Members commit what they have done, and partitions are dealt out in turn.
func (w *World) assign() {
	g := &w.group
	slices.SortFunc(g.members, func(a, b *member) int { return strings.Compare(a.id, b.id) })
	for _, m := range g.members {
		if !m.dead {
			w.commit(m)
		}
		m.owned, m.turn, m.fetched = nil, 0, 0
	}
	for i, p := range w.partitions[:g.known] {
		if len(g.members) == 0 {
			p.owner = nil
			continue
		}
		if w.Range {
			i = int(p.Partition)
		}
		m := g.members[i%len(g.members)]
		m.owned = append(m.owned, p)
		if p.owner != m {
			w.take(p, m)
		}
	}
	g.rebalancing = false
	g.generation++
	w.record()
}

// Revoke is the first round of a cooperative rebalance: the first partition loses its owner, until the next rebalance.
func (w *World) Revoke() {
	p := w.partitions[0]
	p.owner.owned = slices.DeleteFunc(p.owner.owned, func(owned *partition) bool { return owned == p })
	p.owner.turn, p.owner = 0, nil
	w.group.generation++
	w.record()
}

func (w *World) take(p *partition, m *member) {
	p.owner = m
	if !w.KeepsPosition {
		p.seek(max(p.start, p.committed.Value()))
	}
}

func (w *World) describe() {
	g := &w.group
	g.described = nil
	if w.Standalone {
		return
	}
	for _, m := range g.members {
		name := fmt.Sprintf("%s-%d", w.ClientPrefix, m.slot)
		described := model.Member{
			ID: m.id, ClientID: name, Host: fmt.Sprintf("10.0.4.%d", m.slot+1), Topics: w.subscription(m),
			InstanceID: model.Maybe[string]{Value: name, Known: w.Static},
		}
		for _, p := range m.owned {
			described.Assigned = append(described.Assigned, p.TopicPartition)
		}
		g.described = append(g.described, described)
	}
	slices.SortFunc(g.described, func(a, b model.Member) int { return strings.Compare(a.ID, b.ID) })
}

// record writes the group's members to the offsets topic.
func (w *World) record() {
	g := &w.group
	if w.describe(); w.Standalone || g.rebalancing {
		return
	}
	record := model.GroupRecord{
		Kind: model.RecordClassic, Group: w.GroupName, Offset: int64(len(g.records)), Time: wallTime(w.Now), StateAt: wallTime(w.Now),
		Epoch: g.generation, Assignor: w.assignor(), Trails: w.trails(),
	}
	for _, m := range g.described {
		record.Leader = g.described[0].ID
		record.Members = append(record.Members, model.LoggedMember{Member: m, SessionTimeout: w.Session, RebalanceTimeout: 5 * time.Minute})
	}
	g.records = append(g.records, record)
	w.log(logEntry{hasMembers: len(g.described) > 0})
}

func (w *World) assignor() string {
	if w.Range {
		return "range"
	}
	if w.Cooperative {
		return "cooperative-sticky"
	}
	return "roundrobin"
}

func (w *World) trails() []model.CommitTrail {
	trails := make([]model.CommitTrail, 0, len(w.partitions))
	for _, p := range w.partitions {
		if p.committed.Known() {
			trails = append(trails, p.trail)
		}
	}
	return trails
}
