package diagnose

import (
	"fmt"

	"lagtop/model"
	"lagtop/model/format"
)

// pastEnd: a commit lies beyond the end of its log.
func pastEnd(g *Group) *Finding {
	past := g.rows(func(r row) bool { return r.Status() == model.StatusPastEnd })
	if len(past) == 0 {
		return nil
	}
	worst := most(past, func(r row) int64 { return -r.OffsetLag().Value })
	return &Finding{
		Kind: PastEnd, Severity: Critical, Scope: past.withWorst(worst),
		Evidence: &commitPastEnd{worst.TopicPartition, worst.Committed.Value(), worst.End.Value(), len(past) - 1},
	}
}

// commitPastEnd is the evidence of pastEnd.
type commitPastEnd struct {
	worst          model.TopicPartition
	committed, end int64
	others         int
}

func (c *commitPastEnd) Sentence() string {
	others := ""
	if c.others > 0 {
		others = fmt.Sprintf(" So it is on %s.", format.Count(c.others, "more partition"))
	}
	return fmt.Sprintf("The commit of %s, %s, is beyond the end of the log, %s.%s The log was truncated or the offset came from elsewhere, and records written up to there may be skipped.",
		c.worst, format.Number(c.committed), format.Number(c.end), others)
}

func (c *commitPastEnd) Step() Step {
	return Step{Advice: "Stop the consumer, reset it to an offset inside the log, and then start it.", Action: ResetOffsets, Does: "resets offsets"}
}
