package diagnose

import (
	"fmt"
	"time"

	"lagtop/model"
	"lagtop/model/format"
	"lagtop/model/jump"
	"lagtop/model/role"
)

// overwritten: lagtop changed a commit, and the consumer has gone on from a position of its own.
func overwritten(g *Group) *Finding {
	var e *overwrite
	for ours, later := range jump.LatestChanges(g.Jumps) {
		r := g.Row(ours.TopicPartition)
		hasFreshCommit := r != nil && !r.Stale && r.Committed.Known()
		if !hasFreshCommit || ours.Change.Kind == model.ChangeCommit {
			continue
		}
		wentTo, isOverwritten := g.returnAfterSkip(ours, later, r)
		if ours.IsRewind() {
			wentTo, isOverwritten = g.returnAfterRewind(ours, later, r)
		}
		if !isOverwritten {
			continue
		}
		if e == nil {
			e = &overwrite{ours: *ours, wentTo: wentTo, ago: max(time.Second, g.Now.Sub(ours.At)), connector: g.connector()}
		}
		e.partitions = append(e.partitions, ours.TopicPartition)
	}
	if e == nil {
		return nil
	}
	return &Finding{Kind: Overwritten, Severity: Warning, Scope: Scope{Partitions: e.partitions}, Evidence: e}
}

// returnAfterSkip finds a commit among the records that were skipped. One that is further back is a rewind of its own.
func (g *Group) returnAfterSkip(skip *jump.Jump, later []jump.Jump, r *model.Row) (wentTo int64, found bool) {
	wentTo = r.Committed.Value()
	if len(later) > 0 && (wentTo < skip.To || g.Now.Sub(later[0].At) < resetMemory) {
		wentTo = later[0].To
	}
	return wentTo, skip.From <= wentTo && wentTo < skip.To
}

// returnAfterRewind finds a commit that is back where it was, with no sign that the records between were read again.
// An ordinary member starts from the commit, so a single step is evidence against it only if it is too long for reading,
// or ends at the very offset that it had left.
func (g *Group) returnAfterRewind(rewind *jump.Jump, later []jump.Jump, r *model.Row) (wentTo int64, found bool) {
	if rewoundAgain := len(later) > 0 && later[len(later)-1].IsRewind(); rewoundAgain {
		return 0, false
	}
	since := g.Now.Sub(rewind.At)
	noMemberSince := g.SinceRebalance() > since && g.WatchedFor > since
	neverJoined := g.isEmpty() && (g.Standalone || noMemberSince)
	wentTo, moveSeen := rewind.Next.Get()
	if !moveSeen {
		return r.Committed.Value(), neverJoined && r.Committed.Value() >= rewind.From && since < resetMemory
	}
	tooFast := float64(rewind.Records) > maxReadRate*max(time.Second, rewind.NextAfter).Seconds()
	restsAtOldOffset := wentTo == rewind.From && r.Committed.Value() == wentTo && r.Age(g.Now).Value > since
	mayKeepOwnPosition, didNotReadAgain := neverJoined || g.is(role.Connector), tooFast || restsAtOldOffset
	return wentTo, wentTo >= rewind.From && (mayKeepOwnPosition || didNotReadAgain)
}

// overwrite is the evidence of overwritten. Its figures are those of the first partition.
type overwrite struct {
	partitions partitions
	ours       jump.Jump
	wentTo     int64
	ago        time.Duration
	connector  connector
}

func (o *overwrite) Sentence() string {
	change := fmt.Sprintf("%s moved %s from %s to %s %s ago", changeName(o.ours.Change), o.ours.TopicPartition,
		format.Number(o.ours.From), format.Number(o.ours.To), format.Duration(o.ago))
	others := ""
	if n := len(o.partitions) - 1; n > 0 {
		others = ", as on " + format.Count(n, "more partition")
	}
	if o.ours.IsRewind() {
		return fmt.Sprintf("%s, and the commit went straight to %s%s. The consumer likely kept a position of its own, unless it read all of that again "+
			"at once; its log says at which offset it started.", change, format.Number(o.wentTo), others)
	}
	return fmt.Sprintf("%s, but the commit went back to %s%s: the consumer keeps a position of its own, or somebody reset it again.", change, format.Number(o.wentTo), others)
}

func (o *overwrite) Step() Step {
	if o.connector != "" {
		return Step{Advice: "A sink may keep its offsets in the system that it writes to. Stop the connector, and change them there or with PATCH /connectors/" +
			string(o.connector) + "/offsets."}
	}
	return Step{Advice: "Change the position where the consumer keeps it: Flink in its checkpoint or savepoint, Spark in its checkpoint directory, " +
		"a sink in the system that it writes to. Or start it without that state, from the group's offsets, after a new reset."}
}
