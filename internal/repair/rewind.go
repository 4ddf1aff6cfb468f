package repair

import (
	"fmt"

	"lagtop/internal/repair/journal"
	"lagtop/model/format"
	"lagtop/model/plan"
)

// warnOfEarlierSkips tells where a plan goes back over what one of the group's entries skipped.
func warnOfEarlierSkips(p *plan.Plan, entries []journal.Entry) {
	const maxWarnings = 3
	var warnings []string
	for _, skipped := range journal.SkippedBy(entries) {
		for i := range p.Moves {
			if m := &p.Moves[i]; m.TopicPartition == skipped.TopicPartition && readsAgain(m, &skipped) {
				warnings = append(warnings, comesAgain(&skipped))
			}
		}
	}
	if more := len(warnings) - maxWarnings; more > 0 {
		warnings = append(warnings[more:], fmt.Sprintf("It also goes back over %s.", format.Count(more, "earlier skip")))
	}
	p.Warnings = append(p.Warnings, warnings...)
}

func readsAgain(m *plan.Move, skipped *journal.Skipped) bool {
	first := skipped.From
	if bad, known := skipped.BadRecord.Get(); known {
		first = bad
	}
	return m.ReadAgain() > 0 && m.To().Value() < skipped.Until && first < m.From().Value()
}

func comesAgain(s *journal.Skipped) string {
	if bad, known := s.BadRecord.Get(); known {
		return fmt.Sprintf("The bad record at %s:%d, which change %d skipped, comes again and may block the group again.", s.TopicPartition, bad, s.ID)
	}
	return fmt.Sprintf("Change %d skipped %s from offset %d to %d. If that was to pass a bad record, the bad record comes again.", s.ID, s.TopicPartition, s.From, s.Until-1)
}
