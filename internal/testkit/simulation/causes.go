package simulation

import (
	"context"
	"fmt"
	"slices"
	"time"

	"lagtop/model"
)

// transactionTimeout is that of a consumer's own transactions.
const transactionTimeout = 15 * time.Minute

// HangCommit makes an instance send its offsets in a transaction, and hang before it ends that.
func (w *World) HangCommit(slot int) {
	m := w.running(slot)
	m.hung, m.pendingSince = true, model.Some(w.Now)
}

// Subscribe changes the topics of an instance, which keeps its partitions.
func (w *World) Subscribe(slot int, topics ...string) {
	w.running(slot).topics = topics
	w.describe()
}

// SetKeyShare gives one key that share of a partition's records.
func (w *World) SetKeyShare(partition int, share float64) { w.partitions[partition].keyShare = share }

// ResetWithLagtop is [World.Reset] with an entry in the journal.
func (w *World) ResetWithLagtop(partition int, fromEnd int64) {
	p := w.partitions[partition]
	move := model.OffsetMove{TopicPartition: p.TopicPartition, From: p.committed.Maybe()}
	w.Reset(partition, fromEnd)
	move.To = p.committed.Maybe()
	change := model.OffsetChange{ID: len(w.changes) + 1, Time: wallTime(w.Now), User: "ana", Group: w.GroupName, Kind: "reset", Moves: []model.OffsetMove{move}}
	w.changes = append(slices.Clip(w.changes), change)
}

// Lag is how far a partition's commit is from the end of its log.
func (w *World) Lag(partition int) int64 {
	return w.partitions[partition].end - w.partitions[partition].committed.Value()
}

// topicOf names the ith partition. Each topic has as many.
func (w *World) topicOf(i int) model.TopicPartition {
	if w.Topics < 2 {
		return model.TopicPartition{Topic: w.TopicName, Partition: int32(i)}
	}
	each := w.Partitions / w.Topics
	return model.TopicPartition{Topic: fmt.Sprint(w.TopicName, "-", i/each), Partition: int32(i % each)}
}

func (w *World) topics() (topics []model.Topic) {
	for _, p := range w.partitions {
		if p.Partition == 0 {
			topics = append(topics, model.Topic{Name: p.Topic, Retention: w.Retention, Compacted: w.Compacted})
		}
		last := &topics[len(topics)-1]
		last.Leaders = append(last.Leaders, 0)
	}
	return topics
}

func (w *World) subscription(m *member) (names []string) {
	if m.topics != nil {
		return m.topics
	}
	for _, topic := range w.topics() {
		names = append(names, topic.Name)
	}
	return names
}

// capacityOf is the records that a member gets through in a second.
func (w *World) capacityOf(m *member) float64 {
	if w.Quota == 0 {
		return w.Capacity * m.pace
	}
	return min(w.Capacity*m.pace, float64(w.Quota)/recordBytes*float64(len(m.owned))/float64(len(w.partitions)))
}

// noteJump writes down a commit that goes back, or that comes while the group has no members.
func (w *World) noteJump(p *partition, offset int64) {
	if !p.committed.Known() || offset == p.committed.Value() {
		return
	}
	if last := len(p.jumps) - 1; last >= 0 && p.jumps[last].To < p.jumps[last].From && !p.jumps[last].Next.Known {
		p.jumps[last].Next, p.jumps[last].NextAt = model.Some(offset), wallTime(w.Now)
	}
	records := w.group.records
	outside := len(records) > 0 && len(records[len(records)-1].Members) == 0
	if outside || offset < p.committed.Value() {
		p.jumps = append(p.jumps, model.CommitJump{TopicPartition: p.TopicPartition, At: wallTime(w.Now), From: p.committed.Value(), To: offset, Outside: outside})
	}
}

func (w *World) jumps() (jumps []model.CommitJump) {
	for _, p := range w.partitions {
		jumps = append(jumps, p.jumps...)
	}
	return jumps
}

// Inspect answers the questions about the world's group.
func (o *Observer) Inspect(_ context.Context, _ *model.Snapshot, questions []model.Question) []model.GroupDetails {
	w := o.World
	i := slices.IndexFunc(questions, func(q model.Question) bool { return q.Group == w.GroupName })
	if i < 0 {
		return nil
	}
	o.Questions++
	q, d := questions[i], model.GroupDetails{Group: w.GroupName}
	for _, p := range w.partitions {
		if m := p.owner; m != nil && !m.dead && m.pendingSince.Known && slices.Contains(q.Stalled, p.TopicPartition) {
			d.Pending = append(d.Pending, p.TopicPartition)
			d.Transactions = []model.Transaction{{
				ID: fmt.Sprint("tx-", m.slot), Began: wallTime(m.pendingSince.Value), Timeout: transactionTimeout,
				Partitions: []model.TopicPartition{{Topic: model.OffsetsTopic}},
			}}
		}
		if q.Keys == model.Some(p.TopicPartition) && !o.NoRecords {
			const sampled = 1000
			d.Keys = model.Some(model.KeySample{TopicPartition: p.TopicPartition, Records: sampled, Top: max(1, int(p.keyShare*sampled)), Key: `"acme"`})
		}
	}
	for _, topic := range q.Silent {
		d.Inputs = append(d.Inputs, w.lastInput(topic))
	}
	if q.Quotas && w.Quota > 0 {
		d.Quotas = []model.FetchQuota{{User: model.QuotaName{Set: true, Name: w.GroupName}, BytesPerSecond: w.Quota}}
	}
	if o.NoClusterRights {
		d.Transactions, d.Quotas, d.QuotasDenied = nil, nil, q.Quotas
	}
	return []model.GroupDetails{d}
}

func (w *World) lastInput(topic string) model.LastInput {
	in := model.LastInput{Topic: topic}
	for _, p := range w.partitions {
		if last := len(p.spans) - 1; p.Topic == topic && last >= 0 && wallTime(p.spans[last].at).After(in.At.Value) {
			in.At = model.Some(wallTime(p.spans[last].at))
			in.Rate = model.Some(float32(float64(p.end) * float64(len(w.partitions)) / p.spans[last].at.Seconds()))
		}
	}
	return in
}
