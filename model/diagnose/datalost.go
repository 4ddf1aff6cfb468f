package diagnose

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"lagtop/model"
	"lagtop/model/format"
)

// dataLost finds commits that lie before the start of their log.
func dataLost(e *Evidence) *Finding {
	lost := e.rows(func(r row) bool {
		// Kafka Streams deletes what it has committed from these topics, at times between our two reads.
		trimmed := strings.HasSuffix(r.Topic, "-repartition") && !r.Still
		return r.Lost() > 0 && !r.Shared && !trimmed
	})
	if len(lost) == 0 {
		return nil
	}
	worst := slices.MaxFunc(lost, func(a, b row) int { return cmp.Compare(a.Lost(), b.Lost()) })
	var count int64
	for _, r := range lost {
		count += r.Lost()
	}
	f := &Finding{
		Kind: DataLost, Severity: Critical, Partitions: lost.headedBy(worst),
		Summary: fmt.Sprintf("%s of %s %s deleted unread: the commit%s is %s, and the log now starts at %s.",
			format.Count(count, "record"), lost.name(), format.Agree(count, "was", "were"), lost.which(worst),
			format.Number(worst.Committed.Value), format.Number(worst.Start.Value)),
		Next: Step{
			Advice: "The consumer will resume by its auto.offset.reset, and with latest it skips the rest too; reset it to the earliest offset to keep what is left.",
			Key:    "R", Does: "resets offsets",
		},
	}
	if worst.Lost() == 1 {
		// A consumer of transactions commonly rests just before the last marker.
		f.Severity = Info
		f.Summary += " One offset may be only a transaction's marker."
	}
	return f
}

// which names the row that a sentence about several quotes.
func (rs rows) which(r row) string { return format.Agree(len(rs), "", " of "+r.String()) }

// pastEnd finds commits that lie beyond the end of their log.
func pastEnd(e *Evidence) *Finding {
	past := e.rows(func(r row) bool { return r.Status() == model.StatusPastEnd })
	if len(past) == 0 {
		return nil
	}
	worst := slices.MinFunc(past, func(a, b row) int { return cmp.Compare(a.OffsetLag().Value, b.OffsetLag().Value) })
	others := ""
	if len(past) > 1 {
		others = fmt.Sprintf(" So it is on %s.", format.Count(len(past)-1, "more partition"))
	}
	return &Finding{
		Kind: PastEnd, Severity: Critical, Partitions: past.headedBy(worst),
		Summary: fmt.Sprintf("The commit of %s, %s, is beyond the end of the log, %s.%s The log was truncated or the offset came from elsewhere, and records written up to there may be skipped.",
			worst.TopicPartition, format.Number(worst.Committed.Value), format.Number(worst.End.Value), others),
		Next: Step{Advice: "Stop the consumer, and reset it to an offset inside the log.", Key: "R", Does: "resets offsets"},
	}
}
