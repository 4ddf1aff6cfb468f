package diagnose

import (
	"fmt"
	"strings"

	"lagtop/model"
	"lagtop/model/format"
	"lagtop/model/jump"
)

// skipped: commits have jumped over unread records. That is only information if lagtop did it.
func skipped(g *Group) *Finding {
	skips := g.openJumps(g.isSkip)
	if len(skips) == 0 {
		return nil
	}
	e := &skip{jumpFacts: g.factsOf(skips)}
	for _, j := range skips {
		e.deleted += j.Deleted
	}
	return e.finding(Skipped, e)
}

func (g *Group) isSkip(j *jump.Jump, r *model.Row) bool {
	memory := skipMemory
	if j.Change != nil {
		memory = resetMemory
	}
	if j.IsRewind() || g.Now.Sub(j.At) > memory || r.Status() == model.StatusPastEnd {
		return false
	}
	if j.Outside {
		return j.To > r.Start.Value() // a reset to the start passes only what was already deleted
	}
	return j.Deleted > 1 && !strings.HasSuffix(j.Topic, repartitionSuffix)
}

// skip is the evidence of skipped.
type skip struct {
	jumpFacts
	// deleted is how many of the records were gone by then.
	deleted int64
}

func (s *skip) Sentence() string {
	if !s.worst.Outside {
		return s.outOfRange()
	}
	sentence := fmt.Sprintf("%s: %s %s skipped unread.", s.move("forward"), countRecords(s.records, s.compacted), format.Agree(s.records, "was", "were"))
	switch c := s.worst.Change; {
	case c == nil:
		return sentence + " No member was seen, so that was a reset from elsewhere, or a consumer that does not join."
	case c.Copy != "":
		return sentence + " A copy is in " + s.worst.Change.Copy + "."
	}
	return sentence
}

// outOfRange names both settings, since a quick consumer that starts from the earliest commits the same as one that jumps to the latest.
func (s *skip) outOfRange() string {
	sentence := fmt.Sprintf("%s, past %s that had been deleted unread.", s.move("forward"), countRecords(s.deleted, s.compacted))
	if rest := s.records - s.deleted; rest > 0 {
		sentence += fmt.Sprintf(" The %s after them were read if its auto.offset.reset is earliest, and skipped too if it is latest.", format.Number(rest))
	}
	return sentence
}

func (s *skip) Step() Step {
	switch c := s.worst.Change; {
	case c != nil:
		return Step{Advice: fmt.Sprintf("If that was not meant, stop the consumer and undo change %d.", c.ID)}
	case !s.worst.Outside:
		return Step{Advice: "If it is latest, stop the consumer and reset it to the earliest offset.", Action: ResetOffsets, Does: "resets offsets"}
	}
	return Step{
		Advice: "If they are needed, stop the consumer and reset it to where it was; lagtop events lists the old offsets.",
		Action: ResetOffsets, Does: "resets offsets",
	}
}
