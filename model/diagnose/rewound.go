package diagnose

import (
	"fmt"
	"slices"
	"time"

	"lagtop/model"
	"lagtop/model/format"
	"lagtop/model/jump"
	"lagtop/model/role"
)

// rewound: commits have jumped back, and are not yet where they were. That is only information if lagtop did it.
func rewound(g *Group) *Finding {
	rewinds := g.openJumps(func(j *jump.Jump, _ *model.Row) bool { return j.IsRewind() })
	if len(rewinds) == 0 {
		return nil
	}
	e := &rewind{jumpFacts: g.factsOf(rewinds)}
	for _, j := range rewinds {
		e.left += min(j.Records, max(0, j.Until-g.Row(j.TopicPartition).Committed.Value()))
	}
	e.nearStart = float64(e.worst.To-g.Row(e.worst.TopicPartition).Start.Value()) <= nearStartShare*float64(e.worst.Records)
	return e.finding(Rewound, e)
}

// openJumps are the jumps that accept takes among those that still matter, the first of each
// partition. Where there are both, other people's leave lagtop's own out.
func (g *Group) openJumps(accept func(*jump.Jump, *model.Row) bool) []*jump.Jump {
	if len(g.Jumps) == 0 || g.is(role.Standby) {
		return nil
	}
	overwritten := partitionsOf(findKind(g.found, Overwritten))
	var open []*jump.Jump
	for i := range g.Jumps {
		j, r := &g.Jumps[i], g.Row(g.Jumps[i].TopicPartition)
		stillRead := r != nil && r.Committed.Known() && !r.Unsubscribed
		stillMatters := !j.Over && j.Records > 0 && !overwritten[j.TopicPartition]
		if stillMatters && stillRead && accept(j, r) {
			open = append(open, j)
		}
	}
	if slices.ContainsFunc(open, func(j *jump.Jump) bool { return j.Change == nil }) {
		open = slices.DeleteFunc(open, func(j *jump.Jump) bool { return j.Change != nil })
	}
	return slices.CompactFunc(open, func(a, b *jump.Jump) bool { return a.TopicPartition == b.TopicPartition })
}

// jumpFacts is what rewinds and skips have in common. worst crosses the most records.
type jumpFacts struct {
	partitions partitions
	worst      jump.Jump
	ago        time.Duration
	records    int64
	compacted  bool
}

func (g *Group) factsOf(jumps []*jump.Jump) (f jumpFacts) {
	for _, j := range jumps {
		f.partitions, f.records = append(f.partitions, j.TopicPartition), f.records+j.Records
		f.compacted = f.compacted || g.isCompacted(j.Topic)
		if j.Records > f.worst.Records {
			f.worst = *j
		}
	}
	f.ago = max(time.Second, g.Now.Sub(f.worst.At))
	return f
}

func (f *jumpFacts) finding(kind Kind, evidence Evidence) *Finding {
	finding := &Finding{Kind: kind, Severity: Warning, Scope: f.partitions.withWorst(f.worst.TopicPartition), Evidence: evidence}
	if f.worst.Change != nil {
		finding.Severity = Info
	}
	return finding
}

// move gives "The commits of orders/0-3 jumped back 2m ago, orders/1 from 5,000 to 0".
func (f *jumpFacts) move(way string) string {
	from := fmt.Sprintf("from %s to %s", format.Number(f.worst.From), format.Number(f.worst.To))
	if len(f.partitions) > 1 {
		from = f.worst.String() + " " + from
	}
	if c := f.worst.Change; c != nil {
		return fmt.Sprintf("%s moved %s %s %s ago, %s", changeName(c), f.partitions, way, format.Duration(f.ago), from)
	}
	return fmt.Sprintf("The %s of %s jumped %s %s ago, %s", format.Agree(len(f.partitions), "commit", "commits"), f.partitions, way, format.Duration(f.ago), from)
}

// changeName gives "Change 12 (reset by ana)".
func changeName(c *model.OffsetChange) string {
	return fmt.Sprintf("Change %d (%s by %s)", c.ID, c.Kind, c.User)
}

// rewind is the evidence of rewound.
type rewind struct {
	jumpFacts
	// left is how many of the records have yet to be read again.
	left      int64
	nearStart bool
}

func (r *rewind) Sentence() string {
	sentence := fmt.Sprintf("%s: %s %s processed twice", r.move("back"), countRecords(r.records, r.compacted), format.Agree(r.records, "is", "are"))
	if r.left < r.records {
		sentence += ", " + format.Number(r.left) + " of them still to come"
	}
	switch {
	case r.worst.Change != nil:
		return sentence + "."
	case r.worst.Outside:
		return sentence + ". The group had no members, so that was a reset from elsewhere, or a consumer that does not join."
	case r.nearStart:
		return sentence + `. That is at or near the log's start, so likely auto.offset.reset=earliest, or else a seek; the consumer's log tells which ("out of range").`
	}
	return sentence + ". A consumer has sought back, or restored an older position of its own."
}

func (r *rewind) Step() Step {
	if r.worst.Change != nil {
		return Step{Advice: fmt.Sprintf("If that was not meant, stop the consumer and undo change %d.", r.worst.Change.ID)}
	}
	return Step{
		Advice: "If that was not meant, stop the consumer and reset it to where it was; lagtop events lists the old offsets.",
		Action: ResetOffsets, Does: "resets offsets",
	}
}
