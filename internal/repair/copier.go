package repair

import (
	"context"
	"fmt"
	"time"

	"lagtop/internal/background/rescue"
	"lagtop/internal/background/wait"
	"lagtop/internal/repair/keepfile"
	"lagtop/internal/repair/park"
	"lagtop/kafka/admin"
	"lagtop/kafka/conn"
	"lagtop/kafka/fetch"
	"lagtop/model"
	"lagtop/model/format"
	"lagtop/model/plan"
)

// copyWriter is where copies go: a file or a topic.
type copyWriter interface {
	// Write may buffer. It keeps no reference to the record.
	Write(context.Context, *model.Record) error
	// Flush returns once all that was written would survive a crash.
	Flush(context.Context) error
	// Discard is for when no record was skipped after all. It takes back what it can, and says in a sentence what is left, if anything.
	Discard() string
	Close()
}

// copier copies each skipped range once, however often the commit has to be tried.
type copier struct {
	*Repairer
	writable *conn.Writable
	say      func(string)

	// to is opened by the first copy.
	to copyWriter
	// done has the offset up to which each partition has been copied.
	done            map[model.TopicPartition]int64
	copied, aborted int64
}

func (c *copier) needsCopy(m *plan.Move) bool {
	return m.Skipped() > 0 && c.done[m.TopicPartition] < m.To().Value()
}

func (c *copier) hasWork(p *plan.Plan) bool {
	return p.Keep.Any() && len(p.Partitions(c.needsCopy)) > 0
}

// copy returns once all that the plan skips is safe.
func (c *copier) copy(ctx context.Context, p *plan.Plan) error {
	copying := "copying what is skipped to " + p.Keep.String()
	c.say(copying)
	defer c.reportThrottling(ctx, copying)()
	var ranges []fetch.Range
	for i := range p.Moves {
		m := &p.Moves[i]
		if !c.needsCopy(m) {
			continue
		}
		// A committed read stops at an open transaction without an error.
		if m.SkipsOpenTransaction() {
			return fmt.Errorf("copying %s to %s: an open transaction holds some of the records", m.TopicPartition, p.Keep)
		}
		ranges = append(ranges, fetch.Range{TopicPartition: m.TopicPartition, From: max(m.From().Value(), c.done[m.TopicPartition]), Until: m.To().Value()})
	}
	err := c.open(ctx, p)
	if err == nil {
		err = c.copyRanges(ctx, ranges)
	}
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case err != nil:
		return fmt.Errorf("copying to %s: %w", p.Keep, err)
	}
	for _, copied := range ranges {
		c.done[copied.TopicPartition] = copied.Until
	}
	return nil
}

func (c *copier) open(ctx context.Context, p *plan.Plan) (err error) {
	var to copyWriter
	switch {
	case c.to != nil:
		return nil
	case p.Keep.Topic != "":
		to, err = c.openTopic(ctx, p)
	case p.ResumesCopy:
		to, err = keepfile.Resume(p.Keep.File, p.Group)
	default:
		to, err = keepfile.Create(p.Keep.File, p.Group)
	}
	if err == nil {
		c.to, c.done = to, map[model.TopicPartition]int64{}
	}
	return err
}

func (c *copier) openTopic(ctx context.Context, p *plan.Plan) (copyWriter, error) {
	topic, err := park.Find(ctx, c.admin, p.Keep.Topic)
	if err != nil {
		return nil, err
	}
	return park.Open(ctx, c.writable, topic, p.Group)
}

// reportThrottling says once that a quota slows the copy, if one does before stop is called.
func (c *copier) reportThrottling(ctx context.Context, copying string) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	began, done := time.Now(), make(chan struct{})
	go func() {
		defer rescue.Terminal()
		defer close(done)
		for ended := false; !ended; {
			ended = wait.For(ctx, tickInterval) != nil
			if throttle, throttled := c.cluster.Throttled(began); throttled {
				c.say(copying + "; " + throttle.String())
				return
			}
		}
	}()
	return func() {
		cancel()
		<-done
	}
}

func (c *copier) copyRanges(ctx context.Context, ranges []fetch.Range) error {
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	errs := c.records.Ranges(ctx, ranges, fetch.Limits{ReadCommitted: true}, func(_ int, record *model.Record) bool {
		if err := c.copyRecord(ctx, record); err != nil {
			fail(err)
		}
		return ctx.Err() == nil
	})
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	for i, err := range errs {
		if err != nil {
			return fmt.Errorf("reading %s: %s", ranges[i].TopicPartition, admin.Explain(err))
		}
	}
	return c.to.Flush(ctx)
}

// copyRecord leaves out aborted records, which a copy would turn into real ones.
func (c *copier) copyRecord(ctx context.Context, record *model.Record) error {
	switch record.Kind {
	case model.KindUnreadable:
		return fmt.Errorf("the batch of %s that ends at %d cannot be read: %s", record.TopicPartition, record.Offset, record.Value)
	case model.KindAborted:
		c.aborted++
	case model.KindData:
		c.copied++
		return c.to.Write(ctx, record)
	}
	return nil
}

// conclude says what became of the copy of a change that was sent, and discards it if Kafka took none of the change.
func (c *copier) conclude(outcome *plan.Outcome) string {
	keep := outcome.Plan.Keep
	if !keep.Any() {
		return ""
	}
	if !outcome.Changed() {
		return c.discard()
	}
	outcome.Copied = c.copied
	summary := fmt.Sprintf("A copy of %s is kept in %s.", format.Count(c.copied, "record"), keep)
	if c.copied == 0 {
		summary = "No record was skipped, so none was copied."
	}
	if c.aborted > 0 {
		summary += fmt.Sprintf(" Left out: %s of aborted transactions.", format.Count(c.aborted, "record"))
	}
	if c.copied > 0 && !outcome.Complete() {
		summary += " It also covers the partitions that were not changed."
	}
	return summary
}

func (c *copier) discard() string {
	if c.to == nil {
		return ""
	}
	return c.to.Discard()
}

func (c *copier) close() {
	if c.to != nil {
		c.to.Close()
	}
}
