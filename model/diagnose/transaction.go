package diagnose

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"lagtop/model/format"
	"lagtop/model/history"
)

// leastHold is the shortest hold worth a word. Any busy producer of transactions has one open at any moment.
const leastHold = 5 * time.Second

// openTransaction finds commits that rest at the last stable offset. That is only
// information while the transaction may be an ordinary one, as long as a checkpoint.
func openTransaction(e *Evidence) *Finding {
	w := e.Watch
	held := e.rows(func(r row) bool { return r.Held.Value >= max(leastHold, 2*w.UsualHold) })
	if len(held) == 0 || e.has(Stopped) {
		return nil
	}
	worst := slices.MaxFunc(held, func(a, b row) int { return cmp.Compare(a.Held.Value, b.Held.Value) })
	since := format.Duration(worst.Held.Value)
	if !worst.Head.Time.Known {
		since = "at least " + since
	}
	f := &Finding{
		Kind: OpenTransaction, Severity: Info, Partitions: held.headedBy(worst),
		Summary: fmt.Sprintf("The commit of %s rests at the last stable offset, %s, so a producer's transaction, open for %s, probably holds it. %s behind it%s; the consumer is not at fault.",
			worst.TopicPartition, format.Number(worst.Stable.Value), since, recordsWait(held.lag()), format.Agree(len(held), "", " in "+held.name())),
		Next: Step{Advice: "Find the producer with kafka-transactions.sh describe-producers; if it is gone, find-hanging and abort end the transaction."},
	}
	limit := 2 * history.RarestCommit
	if w.Watched-worst.Held.Value > limit {
		// Long transactions would have shown by now. Kafka's default transaction.timeout.ms is a minute.
		limit = min(limit, max(90*time.Second, 3*w.UsualHold))
	}
	earlier := findKind(e.earlier, OpenTransaction)
	if worst.Held.Value > limit && (!w.Resumed || w.Watched > limit || earlier != nil && earlier.Severity == Warning) {
		f.Severity = Warning
	}
	return f
}
