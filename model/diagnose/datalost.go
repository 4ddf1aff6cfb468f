package diagnose

import (
	"fmt"
	"strings"

	"lagtop/model"
	"lagtop/model/format"
)

// dataLost: a commit lies before the start of its log.
func dataLost(g *Group) *Finding {
	lost := g.rows(func(r row) bool { return r.Lost() > 0 && !r.Shared && !isTrimmedByStreams(r) })
	if len(lost) == 0 {
		return nil
	}
	worst := most(lost, row.Lost)
	evidence := &deletion{partitions: lost.partitions(), worst: worst.TopicPartition, committed: worst.Committed.Value(), start: worst.Start.Value()}
	for _, r := range lost {
		evidence.count += r.Lost()
	}
	f := &Finding{Kind: DataLost, Severity: Critical, Scope: lost.withWorst(worst), Evidence: evidence}
	if evidence.mayBeMarker() {
		f.Severity = Info
	}
	return f
}

// isTrimmedByStreams allows for Kafka Streams, which deletes what it has committed from these topics, at times between our two reads.
func isTrimmedByStreams(r row) bool {
	return strings.HasSuffix(r.Topic, repartitionSuffix) && !r.Unchanged
}

const repartitionSuffix = "-repartition"

// deletion is the evidence of dataLost.
type deletion struct {
	partitions       partitions
	count            int64
	worst            model.TopicPartition
	committed, start int64
}

// mayBeMarker allows for a consumer of transactions, which commonly rests just before the last marker.
func (d *deletion) mayBeMarker() bool { return d.start-d.committed == 1 }

func (d *deletion) Sentence() string {
	sentence := fmt.Sprintf("%s of %s %s deleted unread: the commit%s is %s, and the log now starts at %s.",
		format.Count(d.count, "record"), d.partitions, format.Agree(d.count, "was", "were"), d.partitions.which(d.worst),
		format.Number(d.committed), format.Number(d.start))
	if d.mayBeMarker() {
		sentence += " One offset may be only a transaction's marker."
	}
	return sentence
}

func (d *deletion) Step() Step {
	return Step{
		Advice: "The consumer will resume by its auto.offset.reset, and with latest it skips the rest too; reset it to the earliest offset to keep what is left, and then start it.",
		Action: ResetOffsets, Does: "resets offsets",
	}
}
