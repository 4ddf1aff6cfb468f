package simulation

import (
	"cmp"
	"slices"
	"time"

	"lagtop/model"
)

// Observer reads a world as one run of lagtop would. Its fields may be changed between snapshots.
type Observer struct {
	World *World
	// NoOffsetsTopic and NoRecords take away the right to read the offsets topic, and the group's topic.
	NoOffsetsTopic, NoRecords bool
	// NoClusterRights takes away the rights to describe quotas and transactions.
	NoClusterRights bool
	// Questions counts those that it has been asked.
	Questions int
	// CompactedUntil is the time up to which the offsets topic has been compacted, or zero.
	CompactedUntil time.Duration
	// ClockError is how far the observer's clock is ahead.
	ClockError time.Duration
	// NoCoordinator and NoLeader make that broker fail to answer the observer.
	NoCoordinator, NoLeader bool

	previous model.Group
	// logged is what was read of the offsets topic after the last snapshot, and handed how many of its records.
	logged model.OffsetLog
	handed int
	past   []model.GroupPast
}

// recordBytes is the size of every record.
const recordBytes = 1000

// Snapshot reads the world as it is now. It returns nil during an outage.
func (o *Observer) Snapshot() *model.Snapshot {
	w := o.World
	if w.outage {
		return nil
	}
	s := &model.Snapshot{
		Time:   wallTime(w.Now + o.ClockError),
		Topics: w.topics(), Changes: w.changes,
	}
	g := o.previous
	if !o.NoCoordinator {
		g = o.group(s.Time)
	} else if g.ReadAt.IsZero() {
		g.Name, g.Status = w.GroupName, model.GroupUnreachable
	} else {
		g.Status = model.GroupStale
	}
	if o.NoCoordinator || o.NoLeader {
		g.Rows = o.staleRows(&g)
	}
	o.previous, s.Groups = g, []model.Group{g}
	if o.NoOffsetsTopic {
		s.OffsetLog.Closed = "denied"
	} else {
		o.addOffsetLog(s)
	}
	return s
}

// staleRows have the last commits and logs. Their owners are the group's, since only its coordinator tells those.
func (o *Observer) staleRows(g *model.Group) []model.Row {
	rows := slices.Clone(o.previous.Rows)
	for i := range rows {
		r := &rows[i]
		r.Stale, r.ReadAt = true, cmp.Or(r.ReadAt, model.TimestampOf(o.previous.ReadAt))
		r.Owner = cmp.Or(g.Row(r.TopicPartition), &model.Row{}).Owner
	}
	return rows
}

func (o *Observer) group(now time.Time) model.Group {
	w := o.World
	g := model.Group{
		Name: w.GroupName, Status: model.GroupOK, ReadAt: now, Type: model.TypeClassic, Coordinator: model.Some[int32](1),
		State: model.StateEmpty, Members: w.group.described, Rows: make([]model.Row, 0, len(w.partitions)),
	}
	if !w.Standalone && w.group.started > 0 {
		g.ProtocolType, g.Assignor = model.ProtocolConsumer, w.assignor()
	}
	if len(g.Members) > 0 {
		g.State = model.StateStable
		if w.group.rebalancing {
			g.State = model.StatePreparingRebalance
		}
	}
	for _, p := range w.partitions {
		owner := ""
		if p.owner != nil && g.Member(p.owner.id) != nil {
			owner = p.owner.id
		}
		if owner != "" || p.committed.Known() {
			g.Rows = append(g.Rows, model.Row{
				TopicPartition: p.TopicPartition, Owner: owner, Committed: p.committed, Head: o.head(p),
				Log: model.Log{Start: model.OffsetOf(p.start), Stable: model.OffsetOf(p.stable), End: model.OffsetOf(p.end)},
			})
		}
	}
	return g
}

// head is the first record at the commit. Without the right to read, a marker passes for a record.
func (o *Observer) head(p *partition) model.Head {
	offset := max(p.start, p.committed.Value())
	if !p.committed.Known() || offset >= p.end {
		return model.Head{}
	}
	i := p.spanAt(offset)
	if o.NoRecords {
		return model.Head{Time: model.TimestampOf(wallTime(p.spans[i].at)), Estimated: true}
	}
	for ; i < len(p.spans); i++ {
		if s := p.spans[i]; !s.skipped {
			return model.Head{
				Time: model.TimestampOf(wallTime(s.at)), AtLeast: offset > p.committed.Value(), OffsetBytes: recordBytes,
				InTransaction: s.end > p.stable, Transactional: o.World.Transaction > 0,
			}
		}
	}
	return model.Head{NothingToRead: true}
}
