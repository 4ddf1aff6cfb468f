package simulation

import (
	"fmt"
	"slices"
	"sort"
	"time"

	"lagtop/model"
)

// member is one run of one instance of the application.
type member struct {
	id   string
	slot int
	// pace is its capacity as a share of the usual.
	pace  float64
	owned []*partition
	// turn indexes the partition whose fetch it works through, and fetched is what is left of that.
	turn    int
	fetched int64
	// busyUntil is when it polls next.
	busyUntil, committedAt time.Duration
	// hung heartbeats and does nothing else. dead does not even that, and is removed at expires.
	hung, dead bool
	expires    time.Duration
	// pendingSince is when it began a transaction that it does not end. topics is nil if it subscribes to all.
	pendingSince model.Maybe[time.Duration]
	topics       []string
}

// Start starts the instance in a slot. A static one takes its predecessor's place without a rebalance.
func (w *World) Start(slot int) {
	g := &w.group
	g.started++
	m := &member{id: fmt.Sprintf("api-%d-%06d", slot, g.started), slot: slot, pace: 1, busyUntil: w.Now, committedAt: w.Now}
	if i := slices.IndexFunc(g.members, func(old *member) bool { return old.slot == slot }); i >= 0 && (w.Static || w.Standalone) {
		m.owned, g.members[i] = g.members[i].owned, m
		for _, p := range m.owned {
			w.take(p, m)
		}
		w.record()
		return
	}
	g.members = append(g.members, m)
	w.rebalance()
}

// Stop shuts an instance down cleanly: it commits and, unless it is static, leaves.
func (w *World) Stop(slot int) {
	if m := w.running(slot); m != nil {
		w.commit(m)
		if w.Kill(slot); !w.Static && !w.Standalone {
			m.expires = w.Now
		}
	}
}

// Kill ends an instance as a crash would. It keeps its partitions until its session times out.
func (w *World) Kill(slot int) {
	if m := w.running(slot); m != nil {
		m.dead, m.expires = true, w.Now+w.Session
	}
}

// Hang makes an instance stop working while its heartbeats go on.
func (w *World) Hang(slot int) { w.running(slot).hung = true }

// Pause delays an instance's next poll, as garbage collection or a slow call does.
func (w *World) Pause(slot int, d time.Duration) {
	if m := w.running(slot); m != nil {
		m.busyUntil = max(m.busyUntil, w.Now+d)
	}
}

// SetPace gives an instance that share of the usual capacity.
func (w *World) SetPace(slot int, pace float64) { w.running(slot).pace = pace }

// Block makes a partition's next record one that nobody gets past. Its owner goes on with its other partitions.
func (w *World) Block(partition int) {
	p := w.partitions[partition]
	p.bad = model.Some(p.position)
}

// Unblock ends [World.Block].
func (w *World) Unblock(partition int) { w.partitions[partition].bad = model.Maybe[int64]{} }

// Poison is [World.Block] with a record that makes whoever owns it exit within tries, to be restarted after downtime.
func (w *World) Poison(partition int, tries, downtime time.Duration) {
	w.Block(partition)
	p := w.partitions[partition]
	var check func()
	check = func() {
		badIsReadable := p.bad.Known && p.bad.Value < p.stable
		if m := p.owner; m != nil && !m.dead && badIsReadable {
			w.Stop(m.slot)
			w.In(downtime, func() { w.Start(m.slot) })
		}
		w.In(tries, check)
	}
	w.In(tries, check)
}

// Reset sets a partition's commit from outside, that far from the end of the log.
func (w *World) Reset(partition int, fromEnd int64) {
	p := w.partitions[partition]
	w.store(p, max(p.start, p.end+fromEnd))
	if !w.KeepsPosition {
		p.seek(p.committed.Value())
	}
}

// Rewind sets every commit from outside, to where the log ended that long ago, unless it is further back already.
func (w *World) Rewind(d time.Duration) {
	for i, p := range w.partitions {
		if first := sort.Search(len(p.spans), func(i int) bool { return p.spans[i].at >= w.Now-d }); first > 0 {
			w.Reset(i, min(p.committed.Value(), p.spans[first-1].end)-p.end)
		}
	}
}

func (w *World) running(slot int) *member {
	for _, m := range w.group.members {
		if m.slot == slot && !m.dead {
			return m
		}
	}
	return nil
}

// consume runs a member's loop of commit, poll and process up to the present.
func (w *World) consume(m *member) {
	if revoked := w.group.rebalancing && !w.Cooperative; m.dead || m.hung || revoked {
		return
	}
	for m.busyUntil <= w.Now {
		if w.Now-m.committedAt >= w.CommitEvery {
			w.commit(m)
		}
		n := w.poll(m)
		if n == 0 {
			return
		}
		m.busyUntil = max(m.busyUntil, w.Now-tick) + time.Duration(float64(n)/w.capacityOf(m)*float64(time.Second))
	}
}

func (w *World) poll(m *member) (n int64) {
	for range m.owned {
		if m.fetched == 0 {
			m.turn++
			m.turn %= len(m.owned)
			p := m.owned[m.turn]
			m.fetched = max(0, min(w.Fetch, p.stable-p.position))
			if m.topics != nil && !slices.Contains(m.topics, p.Topic) {
				m.fetched = 0
			}
		}
		wanted := min(m.fetched, w.Batch-n)
		got := m.owned[m.turn].read(wanted)
		n, m.fetched = n+got, m.fetched-got
		if got < wanted {
			m.fetched = 0
		}
		if n == w.Batch {
			break
		}
	}
	return n
}

func (w *World) commit(m *member) {
	m.committedAt = w.Now
	for _, p := range m.owned {
		switch {
		case m.hung:
		case w.Now-p.flushedAt < w.FlushEvery && p.committed.Known():
			w.store(p, p.committed.Value())
		case w.FlushEvery > 0:
			// Partitions do not fill their files at the same time.
			p.flushedAt = w.Now - w.between(0, w.FlushEvery/5)
			w.store(p, p.done)
		case w.Commit == Always:
			w.store(p, p.position)
		case p.done != p.committed.Value():
			w.store(p, p.done)
		}
	}
}

func (w *World) store(p *partition, offset int64) {
	w.noteJump(p, offset)
	t, now := &p.trail, model.TimestampOf(wallTime(w.Now))
	pace := t.Pace()
	if p.committed.Known() && now > t.At {
		pace.Gaps = [...]time.Duration{now.Sub(t.At), pace.Gaps[0], pace.Gaps[1], pace.Gaps[2]}
	}
	moved := p.committed != model.OffsetOf(offset)
	if moved && p.committed.Known() && now > t.Since {
		pace.MoveGaps, pace.Step = [...]time.Duration{now.Sub(t.Since), pace.MoveGaps[0], pace.MoveGaps[1]}, offset-t.Offset
	}
	t.SetPace(pace)
	if moved {
		t.Since = now
		p.noteMove(wallTime(w.Now), offset)
	}
	w.log(logEntry{commit: true, moved: moved})
	t.TopicPartition, t.Offset, t.At, p.committed = p.TopicPartition, offset, now, model.OffsetOf(offset)
}
