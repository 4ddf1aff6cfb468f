package repair

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"lagtop/kafka/conn"
	"lagtop/kafka/fetch"
	"lagtop/kafka/write"
	"lagtop/model"
	"lagtop/model/format"
	"lagtop/model/plan"
)

// checkKeep refuses, at the preview, a copy that could not be made or would not last.
func (r *Repairer) checkKeep(ctx context.Context, p *plan.Plan, s *sight) error {
	if !p.Keep.Any() {
		return nil
	}
	for i := range p.Moves {
		if m := &p.Moves[i]; m.Skipped() > 0 && m.Log.Stable.Known && m.To().Value > m.Log.Stable.Value {
			return fmt.Errorf("%s has an open transaction from offset %d, whose records cannot be copied until it ends", m.TopicPartition, m.Log.Stable.Value)
		}
	}
	if p.Keep.File != "" {
		_, err := os.Lstat(p.Keep.File)
		switch {
		case err == nil:
			return fmt.Errorf("%s exists already; choose another file for the copy", p.Keep.File)
		case !errors.Is(err, fs.ErrNotExist):
			return err
		}
		return nil
	}

	name := p.Keep.Topic
	if err := exists(s.snapshot, model.TopicPartition{Topic: name}); err != nil {
		return fmt.Errorf("cannot park: %w", err)
	}
	destination, err := r.commits.Destination(ctx, name)
	switch {
	case s.snapshot.Topic(name).Internal:
		return fmt.Errorf("cannot park in %s, which is Kafka's own topic", name)
	case slices.ContainsFunc(p.Moves, func(m plan.Move) bool { return m.Topic == name }):
		return fmt.Errorf("cannot park in %s: the group would read the records again there", name)
	case destination.Compacted:
		return fmt.Errorf("cannot park in %s: it is compacted, and would drop records that share a key", name)
	case err != nil:
		p.Warnings = append(p.Warnings, fmt.Sprintf("The settings of %s could not be read (%v). If it is compacted, it will drop records that share a key.", name, err))
	}
	if slices.Contains(s.group.Topics(), name) {
		p.Warnings = append(p.Warnings, fmt.Sprintf("The group also reads %s, so it will meet these records again.", name))
	}
	return nil
}

// keeper is somewhere that copies go.
type keeper interface {
	// keep may buffer. The record is its to use only during the call.
	keep(*model.Record) error
	// secure returns once all that was kept would survive a crash.
	secure() error
	close()
}

// copier copies each skipped range once, however often the commit has to be tried.
type copier struct {
	records  *fetch.Reader
	reader   *write.Reader
	writable *conn.Writable

	// done has the offset up to which each partition has been copied.
	done            map[model.TopicPartition]int64
	copied, aborted int64
}

func (c *copier) owed(m *plan.Move) bool {
	return m.Skipped() > 0 && c.done[m.TopicPartition] < m.To().Value
}

func (c *copier) owes(p *plan.Plan) bool { return p.Keep.Any() && len(p.Partitions(c.owed)) > 0 }

func (c *copier) copy(ctx context.Context, p *plan.Plan, snapshot *model.Snapshot) error {
	to, err := c.open(ctx, p, snapshot)
	if err != nil {
		return fmt.Errorf("copying to %s: %w", p.Keep, err)
	}
	defer to.close()
	if c.done == nil {
		c.done = map[model.TopicPartition]int64{}
	}
	for i := range p.Moves {
		if m := &p.Moves[i]; c.owed(m) {
			if err := c.copyRange(ctx, m, to); err != nil {
				return fmt.Errorf("copying %s to %s: %w", m.TopicPartition, p.Keep, err)
			}
			c.done[m.TopicPartition] = m.To().Value
		}
	}
	return nil
}

func (c *copier) open(ctx context.Context, p *plan.Plan, snapshot *model.Snapshot) (keeper, error) {
	if p.Keep.File != "" {
		return openFile(p.Keep.File, p.Group, c.done != nil)
	}
	if err := exists(snapshot, model.TopicPartition{Topic: p.Keep.Topic}); err != nil {
		return nil, err
	}
	destination, _ := c.reader.Destination(ctx, p.Keep.Topic) // the preview has warned if this fails
	return openTopic(ctx, c.writable, snapshot.Topic(p.Keep.Topic), destination, p.Group)
}

// copyRange leaves out aborted records, which a copy would turn into real ones.
func (c *copier) copyRange(ctx context.Context, m *plan.Move, to keeper) error {
	until := m.To().Value
	// A committed read stops at an open transaction without a word.
	if !m.Log.Stable.Known || m.Log.Stable.Value < until {
		return errors.New("an open transaction holds some of the records")
	}
	want := fetch.Want{TopicPartition: m.TopicPartition, Offset: max(m.From().Value, c.done[m.TopicPartition])}
	var copied int64
	for record, err := range c.records.Range(ctx, want, until, fetch.Limits{ReadCommitted: true}) {
		switch {
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case err != nil:
			return errors.New(fetch.Explain(err))
		case record.Kind == model.KindUnreadable:
			return fmt.Errorf("the batch that ends at %d cannot be read: %s", record.Offset, record.Value)
		case record.Kind == model.KindAborted:
			c.aborted++
		case record.Kind == model.KindData:
			if err := to.keep(record); err != nil {
				return err
			}
			copied++
		}
	}
	if err := to.secure(); err != nil {
		return err
	}
	c.copied += copied
	return nil
}

func (c *copier) summary(keep plan.Keep) string {
	summary := fmt.Sprintf("A copy of %s is kept in %s.", format.Count(c.copied, "record"), keep)
	if c.copied == 0 {
		summary = "No record was skipped, so none was copied."
	}
	if c.aborted > 0 {
		summary += fmt.Sprintf(" Left out: %s of aborted transactions.", format.Count(c.aborted, "record"))
	}
	return summary
}

func (c *copier) spare(keep plan.Keep) string {
	return fmt.Sprintf("a spare copy of %s stays in %s", format.Count(c.copied, "record"), keep)
}
