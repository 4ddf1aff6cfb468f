package postmortem

import (
	"fmt"
	"slices"
	"time"

	"lagtop/internal/report/markdown"
	"lagtop/model"
	"lagtop/model/format"
	"lagtop/model/incident"
	"lagtop/model/rebalance"
)

// maxListed is how many gaps, and how many problems, are named.
const maxListed = 3

// unknowns say what the report cannot tell, and how far to trust what it does.
func (a *account) unknowns() (items []markdown.Words) {
	for _, text := range slices.Concat(a.gaps(), []string{a.howRebuilt(), a.whatIsPartial(), a.missedFindings(), a.missedEvents()}, a.problems()) {
		if text != "" {
			items = append(items, markdown.Text(text))
		}
	}
	reasons := "Why the consumers behaved as they did is only in their own logs."
	if a.first(a.From, a.To, rebalance.KindRebalance, rebalance.KindDeploy) != nil {
		reasons += " Causes of rebalances are inferred" + a.coordinatorLog() + "."
	}
	return append(items, markdown.Text(reasons), markdown.Text(
		"Lag and delay go by commits, so records that were read again after a crash are not counted. Changes by lagtop on other hosts show without a name."))
}

func (a *account) coordinatorLog() string {
	if broker, known := a.g.Coordinator.Get(); known {
		return fmt.Sprintf("; the coordinator, now broker %d, logs the real ones", broker)
	}
	return ""
}

func (a *account) gaps() (texts []string) {
	gaps := a.curve.Gaps()
	for _, gap := range gaps[:min(len(gaps), maxListed)] {
		texts = append(texts, fmt.Sprintf("The lag from %s to %s is unknown, because %s.", a.clock(gap.From), a.clock(gap.To), a.whyUnknown(gap)))
	}
	if more := len(gaps) - len(texts); more > 0 {
		texts = append(texts, "It is unknown in "+format.Count(more, "more gap")+".")
	}
	return texts
}

func (a *account) whyUnknown(gap incident.Gap) string {
	var reasons []string
	for i := range a.rebuilt.Len() {
		at, reason := a.rebuilt.Time(i), a.rebuilt.Gaps[i].String()
		inGap := !at.Before(gap.From) && !at.After(gap.To)
		if inGap && reason != "" && !slices.Contains(reasons, reason) {
			reasons = append(reasons, reason)
		}
	}
	switch {
	case len(reasons) > 0:
		return format.List(reasons, len(reasons))
	case !gap.From.Before(a.judgedSince):
		return "lagtop could not read it then"
	case a.Recorded:
		return "the recording does not have it"
	case a.state.Snapshot.OffsetLog.Closed != "":
		return model.GapClosed.String()
	}
	return "it could not be rebuilt"
}

func (a *account) howRebuilt() string {
	last := -1
	for i, s := range a.curve.Samples {
		if s.Step > 0 {
			last = i
		}
	}
	if last < 0 {
		return ""
	}
	s, what := &a.curve.Samples[last], "The lag"
	switch {
	case a.To.Sub(s.Time) > 2*s.Step:
		what = "The lag up to " + a.when(s)
	case len(a.totals) > 0:
		what = "The lag up to " + a.clock(a.judgedSince)
	}
	text := fmt.Sprintf("%s was not watched. It is rebuilt from commits and the records' timestamps at points %s apart, "+
		"so its times may be off by that much, and a shorter spike does not show.", what, length(s.Step))
	if a.rebuilt.Estimated {
		text += " The commits were too many to read, so some are inferred from samples."
	}
	if a.rebuilt.Pending {
		text += " There was no time to read finer points."
	}
	return text
}

func (a *account) whatIsPartial() string {
	if slices.ContainsFunc(a.curve.Samples, func(s incident.Sample) bool { return s.Partial }) {
		return "At times the lag of some partitions is unknown, and the total leaves them out."
	}
	return ""
}

func (a *account) missedFindings() string {
	switch {
	case !a.judgedSince.Before(a.To):
		return "Findings, recreated topics and deleted offsets show only while lagtop watches, and it did not."
	case a.judgedSince.Sub(a.From) > time.Minute:
		return "Findings, recreated topics and deleted offsets show only from " + a.clock(a.judgedSince) + ", when lagtop began to watch."
	}
	return ""
}

func (a *account) missedEvents() string {
	switch since, known := a.completeSince.Get(); {
	case known && since.Sub(a.From) <= time.Minute:
		return ""
	case known:
		return "Rebalances and moves of offsets before " + a.clock(since) + " may be missing: their records are compacted or were not read."
	case a.state.Timeline.Notice != "":
		return a.state.Timeline.Notice
	}
	return "Rebalances and moves of offsets may be missing, since they were not read from " + model.OffsetsTopic + "."
}

func (a *account) problems() (texts []string) {
	problems := a.state.Snapshot.Problems
	for _, problem := range problems[:min(len(problems), maxListed)] {
		texts = append(texts, "At "+a.clock(a.To)+": "+problem.Message+".")
	}
	return texts
}
