package replay

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"time"

	"lagtop/internal/background/wait"
	"lagtop/internal/repair/journal"
	"lagtop/kafka/admin"
	"lagtop/kafka/write"
	"lagtop/model"
	"lagtop/model/format"
	"lagtop/model/plan"
)

const (
	// maxBatchBytes is the most that goes to a partition at once, unless the topic takes less or one record has more.
	maxBatchBytes = 512 << 10
	maxRoundBytes = 4 << 20
	// overheadBytes is more than Kafka adds to a record or a header.
	overheadBytes = 32

	// lockName is that of no group, since Kafka has none without a name.
	lockName     = ""
	lockInterval = 100 * time.Millisecond
	// progressInterval is the least time between two reports of how many records have been sent.
	progressInterval = 2 * time.Second
)

// Apply sends a previewed plan's records, but for those that another replay has sent since.
// An error means that none was sent. Ending ctx stops it after the batches that are under way.
func (r *Replayer) Apply(ctx context.Context, p *plan.Replay, progress func(string)) (*plan.ReplayOutcome, error) {
	writable, err := r.cluster.Writable()
	if err != nil {
		return nil, err
	}
	changes, err := r.journal(ctx)
	if err != nil {
		return nil, err
	}
	unlock, err := awaitLock(ctx, changes, progress)
	if err != nil {
		return nil, err
	}
	defer unlock()
	s := &sender{
		router: r.newRouter(&p.ReplayRequest), plan: p, journal: changes, progress: progress, reportedAt: time.Now(),
		outcome: &plan.ReplayOutcome{Plan: p}, round: map[model.TopicPartition]*batch{},
		sent: map[string]*model.RecordSet{}, appended: map[model.TopicPartition]plan.Appended{},
	}
	s.history, err = r.readHistory(ctx, changes, p.Again, progress)
	if err != nil {
		return nil, err
	}
	// The logs that settled them will not tell for ever.
	for _, entry := range s.history.settled {
		if err := changes.Save(&entry); err != nil {
			return nil, err
		}
	}
	if p.Count() == 0 {
		return s.outcome, nil
	}
	s.appender, err = write.NewAppender(ctx, writable, r.admin)
	if err != nil {
		return nil, err
	}
	s.entry = newEntry(p, s.appender.ProducerID())
	return s.run(ctx)
}

// awaitLock lets one replay run at a time, among all that share the journal.
func awaitLock(ctx context.Context, changes *journal.Journal, progress func(string)) (unlock func(), _ error) {
	for attempt := 0; ; attempt++ {
		unlock, err := changes.TryLock(lockName)
		if !errors.Is(err, journal.ErrLocked) {
			return unlock, err
		}
		if attempt == 0 {
			progress("waiting for another replay to finish")
		}
		if err := wait.For(ctx, lockInterval); err != nil {
			return nil, err
		}
	}
}

func newEntry(p *plan.Replay, producerID int64) journal.Entry {
	request := p.ReplayRequest
	if path, err := filepath.Abs(request.From.File); request.From.File != "" && err == nil {
		request.From.File = path
	}
	return journal.Entry{Kind: journal.Replay, Detail: request.Detail(), Sending: &journal.Sending{Total: p.Count(), ProducerID: producerID}}
}

// sender is one call of Apply. It sends in rounds of at most one batch a partition.
type sender struct {
	*router
	plan       *plan.Replay
	history    *history
	appender   *write.Appender
	journal    *journal.Journal
	entry      journal.Entry
	progress   func(string)
	reportedAt time.Time

	// taken has the plan's records that the source has given so far.
	taken      model.RecordSet
	takenCount int64
	round      map[model.TopicPartition]*batch
	roundBytes int

	sent     map[string]*model.RecordSet
	appended map[model.TopicPartition]plan.Appended
	outcome  *plan.ReplayOutcome
}

// batch is a partition's part in a round.
type batch struct {
	write.Batch
	origins model.RecordSet
	bytes   int
}

func (s *sender) run(ctx context.Context) (*plan.ReplayOutcome, error) {
	err := s.readCopies(ctx, s.plan, func(c *copied, _ error) error { return s.take(ctx, c) })
	if err == nil {
		err = s.sendRound(ctx)
	}
	if missing := s.plan.Count() - s.takenCount; err == nil && missing > 0 {
		err = fmt.Errorf("%s has lost %s since the preview", s.plan.From, format.Count(missing, "record"))
	}
	if s.entry.ID == 0 && err != nil {
		return nil, err
	}
	if s.entry.ID != 0 {
		s.entry.Sending.Total -= s.outcome.SentMeanwhile
		_ = s.save() // the journal then has the last round as unconfirmed, which the next replay settles
	}
	if errors.Is(err, context.Canceled) {
		err = errors.New("interrupted")
	}
	s.outcome.Entry, s.outcome.Err = s.entry.ID, err
	s.outcome.Appended = slices.SortedFunc(maps.Values(s.appended), func(a, b plan.Appended) int { return a.Compare(b.TopicPartition) })
	return s.outcome, nil
}

// take adds one of the plan's records to the round, having sent the round if that was full.
func (s *sender) take(ctx context.Context, c *copied) error {
	id, topic := c.ID(), s.topicFor(c)
	if !s.plan.Records[topic].Contains(id) || s.taken.Contains(id) {
		return nil
	}
	s.taken.Add(id)
	s.takenCount++
	if !s.plan.Again && cmp.Or(find(s.history.sent[topic], id), find(s.history.doubted[topic], id)) != nil {
		s.outcome.SentMeanwhile++
		return nil
	}
	to, p, err := s.route(ctx, c)
	if err != nil {
		return err
	}
	record, limit := c.original(), maxBatchBytes
	if to.config.MaxMessageBytes > 0 {
		limit = min(limit, to.config.MaxMessageBytes/2)
	}
	size := record.Size() + overheadBytes*(1+len(record.Headers))
	if b := s.round[p]; b != nil && b.bytes+size > limit || s.roundBytes+size > maxRoundBytes {
		if err := s.sendRound(ctx); err != nil {
			return err
		}
	}
	if s.round[p] == nil {
		s.round[p] = new(batch)
	}
	b := s.round[p]
	b.Records, b.bytes, s.roundBytes = append(b.Records, record), b.bytes+size, s.roundBytes+size
	b.Compress = size > limit // the broker judges a record by its compressed size, and the original may have fitted only so
	b.origins.Add(id)
	return nil
}

// sendRound notes the round in the journal, and then sends it.
func (s *sender) sendRound(ctx context.Context) error {
	round := s.round
	s.round, s.roundBytes = map[model.TopicPartition]*batch{}, 0
	if len(round) == 0 || ctx.Err() != nil {
		return context.Cause(ctx)
	}
	partitions := slices.SortedFunc(maps.Keys(round), model.TopicPartition.Compare)
	unconfirmed, err := s.intend(ctx, partitions, round)
	if err != nil {
		return err
	}
	if time.Since(s.reportedAt) > progressInterval {
		s.reportedAt = time.Now()
		s.progress(fmt.Sprintf("sent %s of %s", format.Number(s.entry.Sending.Count()), format.Count(s.plan.Count(), "record")))
	}
	batches := map[model.TopicPartition]write.Batch{}
	for p, b := range round {
		batches[p] = b.Batch
	}
	results := s.appender.Append(context.WithoutCancel(ctx), batches)
	for i, p := range partitions {
		result, count := results[p], int64(len(round[p].Records))
		switch write.OutcomeOf(result.Err) {
		case model.WriteStored:
			s.confirm(p, round[p], result.Offset)
			continue
		case model.WriteUnknown:
			s.entry.Sending.Unconfirmed = append(s.entry.Sending.Unconfirmed, unconfirmed[i])
			s.outcome.Unconfirmed += count
		}
		err = cmp.Or(err, fmt.Errorf("writing to %s: %w", p, result.Err))
	}
	return err
}

// intend saves the round's batches as unconfirmed, each with an offset that follows this producer's earlier ones.
func (s *sender) intend(ctx context.Context, partitions []model.TopicPartition, round map[model.TopicPartition]*batch) ([]journal.Unconfirmed, error) {
	fresh := slices.DeleteFunc(slices.Clone(partitions), func(p model.TopicPartition) bool { return s.appended[p].Count > 0 })
	ends := s.admin.ListOffsets(ctx, fresh, admin.End())
	var unconfirmed []journal.Unconfirmed
	for _, p := range partitions {
		if err := ends[p].Err; err != nil {
			return nil, fmt.Errorf("writing to %s: %s", p, admin.Explain(err))
		}
		from := ends[p].Offset.Value()
		if earlier := s.appended[p]; earlier.Count > 0 {
			from = earlier.Last + 1
		}
		unconfirmed = append(unconfirmed, journal.Unconfirmed{Topic: p.Topic, Partition: p.Partition, From: from, Records: journal.SentTo(p.Topic, &round[p].origins)})
	}
	s.entry.Sending.Unconfirmed, s.entry.Sending.SentAt = unconfirmed, time.Now()
	err := s.save()
	s.entry.Sending.Unconfirmed = nil
	return unconfirmed, err
}

func (s *sender) confirm(p model.TopicPartition, b *batch, offset int64) {
	if s.sent[p.Topic] == nil {
		s.sent[p.Topic] = new(model.RecordSet)
	}
	for _, span := range b.origins.Spans() {
		s.sent[p.Topic].AddSpan(span)
	}
	count := int64(len(b.Records))
	appended := cmp.Or(s.appended[p], plan.Appended{RecordRange: plan.RecordRange{TopicPartition: p, First: offset}})
	appended.Last, appended.Count = offset+count-1, appended.Count+count
	s.appended[p] = appended
}

func (s *sender) save() error {
	s.entry.Sending.Sent = nil
	for _, topic := range slices.Sorted(maps.Keys(s.sent)) {
		s.entry.Sending.Sent = append(s.entry.Sending.Sent, journal.SentTo(topic, s.sent[topic])...)
	}
	return s.journal.Save(&s.entry)
}
