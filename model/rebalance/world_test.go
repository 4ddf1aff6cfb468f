package rebalance_test

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"lagtop/model"
	"lagtop/model/rebalance"
)

const (
	name     = "billing"
	topic    = "orders"
	interval = 2 * time.Second
)

var dawn = time.Date(2027, 1, 4, 3, 0, 0, 0, time.UTC)

// world is a coordinator with one group, and a timeline that watches it.
type world struct {
	now time.Time
	// skew is how far the coordinator's clock is ahead of ours.
	skew  time.Duration
	group model.Group
	// generation is the epoch too.
	generation int32
	// session and maxPoll are every member's timeouts.
	session, maxPoll time.Duration
	trails           []model.CommitTrail

	// readable says that the offsets topic may be read, and frozen that the coordinator does not answer.
	readable, frozen bool
	unread           []model.GroupRecord
	offset           int64
	coverage         model.Coverage
	// edit changes each snapshot before the timeline gets it.
	edit func(*model.Snapshot)

	timeline *rebalance.Timeline
	view     *rebalance.View
	answered model.Group
	fresh    []*rebalance.Event
}

// newWorld has an empty group with that assignor, of which "uniform" means KIP-848.
func newWorld(assignor string, readable bool) *world {
	w := &world{now: dawn, readable: readable, timeline: rebalance.NewTimeline(), session: 45 * time.Second, maxPoll: 5 * time.Minute}
	w.group = model.Group{
		Name: name, Status: model.GroupOK, Type: model.TypeClassic, ProtocolType: model.ProtocolConsumer,
		State: model.StateEmpty, Assignor: assignor, Coordinator: model.Some[int32](1),
	}
	if assignor == "uniform" {
		w.group.Type, w.group.Epoch = model.TypeConsumer, model.Some[int32](0)
	}
	return w
}

// members reads "a:01 b#2:23 c@seat:", in which each word is a member id, an instance id and partitions. The
// client id is the member id up to the #.
func members(spec string) (list []model.Member) {
	for word := range strings.FieldsSeq(spec) {
		who, owned, _ := strings.Cut(word, ":")
		id, instance, static := strings.Cut(who, "@")
		client, _, _ := strings.Cut(id, "#")
		list = append(list, model.Member{
			ID: id, ClientID: client, Host: "host-" + client, InstanceID: model.Maybe[string]{Value: instance, Known: static},
			Topics: []string{topic}, Assigned: partitions(owned),
		})
	}
	slices.SortFunc(list, func(a, b model.Member) int { return strings.Compare(a.ID, b.ID) })
	return list
}

func partitions(digits string) (list []model.TopicPartition) {
	for _, digit := range digits {
		list = append(list, model.TopicPartition{Topic: topic, Partition: digit - '0'})
	}
	return list
}

func (w *world) clock() time.Time { return w.now.Add(w.skew) }

func (w *world) write(record model.GroupRecord) {
	record.Group, record.Offset, record.Stretch, record.Time = name, w.offset, w.coverage.Stretch, w.clock()
	w.unread, w.offset = append(w.unread, record), w.offset+1
}

// settle ends a rebalance, or a round of one, with these members.
func (w *world) settle(spec string) { w.settleAs(members(spec)) }

func (w *world) settleAs(after []model.Member) {
	w.generation++
	w.become(after)
}

// restart changes the members in the same generation, as when a static one comes back.
func (w *world) restart(spec string) { w.become(members(spec)) }

func (w *world) become(after []model.Member) {
	w.now = w.now.Add(time.Millisecond)
	if w.group.Type == model.TypeClassic {
		record := model.GroupRecord{Kind: model.RecordClassic, Epoch: w.generation, Assignor: w.group.Assignor, StateAt: w.clock(), Trails: slices.Clone(w.trails)}
		for _, m := range after {
			record.Leader = cmp.Or(record.Leader, m.ID)
			record.Members = append(record.Members, model.LoggedMember{Member: m, SessionTimeout: w.session, RebalanceTimeout: w.maxPoll})
		}
		w.write(record)
	} else {
		w.writePieces(after)
	}
	w.group.Members, w.group.State = after, model.StateStable
	if len(after) == 0 {
		w.group.State = model.StateEmpty
	}
}

// writePieces writes what a KIP-848 coordinator does, in its order.
func (w *world) writePieces(after []model.Member) {
	one := func(kind model.GroupRecordKind, m model.LoggedMember) {
		w.write(model.GroupRecord{Kind: kind, Members: []model.LoggedMember{m}})
	}
	next := model.Group{Members: after}
	for _, m := range w.group.Members {
		if next.Member(m.ID) == nil {
			gone := []model.LoggedMember{{Member: model.Member{ID: m.ID}, SessionTimeout: w.session}}
			w.write(model.GroupRecord{Kind: model.RecordMember, Deleted: true, Members: gone, Trails: slices.Clone(w.trails)})
		}
	}
	for _, m := range after {
		if was := w.group.Member(m.ID); was == nil || !slices.Equal(was.Topics, m.Topics) {
			m.Assigned = nil
			one(model.RecordMember, model.LoggedMember{Member: m, RebalanceTimeout: w.maxPoll})
		}
	}
	epoch := model.Some(w.generation)
	if w.group.Epoch != epoch {
		w.write(model.GroupRecord{Kind: model.RecordEpoch, Epoch: w.generation})
	}
	for _, m := range after {
		one(model.RecordTarget, model.LoggedMember{Member: model.Member{ID: m.ID, Target: m.Assigned}})
	}
	w.write(model.GroupRecord{Kind: model.RecordTargetEpoch, Epoch: w.generation})
	for i, m := range after {
		var previous int32
		if was := w.group.Member(m.ID); was != nil {
			previous = was.Epoch.Value
		}
		one(model.RecordAssignment, model.LoggedMember{Member: model.Member{ID: m.ID, Assigned: m.Assigned, Epoch: epoch}, PreviousEpoch: previous})
		after[i].Epoch, after[i].Target = epoch, m.Assigned
	}
	w.group.Epoch, w.group.AssignmentEpoch = epoch, epoch
}

// lose drops the records that have not been read, as compaction or the byte budget does.
func (w *world) lose() {
	w.unread, w.coverage = nil, model.Coverage{Stretch: w.offset, Since: w.clock()}
}

// commitFor has the partitions committed every 5 s for a while, at the same offset unless there is traffic.
func (w *world) commitFor(span time.Duration, digits string, traffic bool) {
	const every = 5 * time.Second
	for end := w.now.Add(span); w.now.Before(end); {
		w.now = w.now.Add(every)
		for _, p := range partitions(digits) {
			for int(p.Partition) >= len(w.trails) {
				w.trails = append(w.trails, model.CommitTrail{TopicPartition: model.TopicPartition{Topic: topic, Partition: int32(len(w.trails))}})
			}
			trail := &w.trails[p.Partition]
			if !trail.At.Known() || traffic {
				trail.Since = model.TimestampOf(w.clock())
			}
			if gaps := trail.Pace().Gaps; trail.At.Known() {
				trail.SetPace(model.CommitPace{Gaps: [4]time.Duration{w.clock().Sub(trail.At.Time()), gaps[0], gaps[1], gaps[2]}})
			}
			trail.At = model.TimestampOf(w.clock())
		}
	}
}

// commit sets the offsets of the first partitions, each of which ends at 1,000.
func (w *world) commit(offsets ...int64) {
	w.group.Rows = nil
	for i, offset := range offsets {
		w.group.Rows = append(w.group.Rows, model.Row{
			TopicPartition: model.TopicPartition{Topic: topic, Partition: int32(i)}, Committed: model.OffsetOf(offset),
			Log: model.Log{End: model.OffsetOf(1000)},
		})
	}
}

// refresh takes one snapshot, an interval later.
func (w *world) refresh() {
	w.now = w.now.Add(interval)
	s := &model.Snapshot{Time: w.now, Topics: []model.Topic{{Name: topic}}}
	if w.frozen {
		w.answered.Status = model.GroupStale
	} else {
		w.answered = w.group
		w.answered.ReadAt = w.now
	}
	s.Groups = []model.Group{w.answered}
	s.OffsetLog.Horizon = dawn.Add(-time.Hour)
	if w.readable {
		if !w.frozen {
			// The reader runs behind polling, so it vouches only for the time before this refresh.
			s.OffsetLog.Records, w.unread, w.coverage.ReadAt = w.unread, nil, w.now.Add(-time.Millisecond)
		}
		s.OffsetLog.Coverage = []model.Coverage{w.coverage}
	} else {
		s.OffsetLog.Closed = "denied"
	}
	if w.edit != nil {
		w.edit(s)
	}
	w.view = w.timeline.Add(s)
	w.fresh = append(w.fresh, w.view.Fresh...)
}

func (w *world) watch(span time.Duration) {
	for range span / interval {
		w.refresh()
	}
}

// begin starts watching a group with these members, and forgets how they came.
func (w *world) begin(spec string) {
	w.settle(spec)
	w.now = w.now.Add(time.Minute)
	w.watch(3 * interval)
	w.fresh = nil
}

func (w *world) history() *rebalance.History { return w.view.Group(name) }

// told lets the sources catch up, and gives each event since begin but changes of state, as "cause +joined -left ~restarted 0:from>to".
func (w *world) told() (lines []string) {
	w.watch(2 * interval)
	for _, e := range w.fresh {
		if e.Kind != rebalance.KindStateChanged {
			lines = append(lines, brief(e))
		}
	}
	return lines
}

func (w *world) lastRebalance() *rebalance.Event {
	w.watch(2 * interval)
	all := w.history().Rebalances(time.Time{})
	return all[len(all)-1]
}

func brief(e *rebalance.Event) string {
	parts := []string{cmp.Or(string(e.Cause), string(e.Kind))}
	for i, list := range [][]*rebalance.Member{e.Joined, e.Left, e.Restarted} {
		for _, m := range list {
			parts = append(parts, "+-~"[i:i+1]+m.ClientID)
		}
	}
	client := func(m *rebalance.Member) string {
		if m == nil {
			return ""
		}
		return m.ClientID
	}
	for _, move := range e.Moved {
		parts = append(parts, fmt.Sprintf("%d:%s>%s", move.Partition, client(move.From), client(move.To)))
	}
	return strings.Join(parts, " ")
}
