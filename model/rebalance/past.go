package rebalance

import (
	"fmt"
	"time"

	"lagtop/model"
	"lagtop/model/format"
)

// Past says how much of its groups' past a timeline's first view holds.
type Past struct {
	// Count is the rebalances within Span, of which none is missing in the last Complete.
	Count          Count
	Span, Complete time.Duration
	// Unread are the groups whose past was not read in time, or only its newest part.
	Unread []string
	// Failed are the groups whose partition of the offsets topic gave an error. The view's notice has it.
	Failed []string
	// PolledOnly are the share and streams groups, whose records are not decoded.
	PolledOnly []string
}

// Past sums up the first view of a timeline. It is nil if the offsets topic is closed, or no group was described.
func (v *View) Past(s *model.Snapshot) *Past {
	log := &s.OffsetLog
	past := &Past{Span: s.Time.Sub(log.Horizon)}
	completeSince, described := log.Horizon, false
	for i := range s.Groups {
		g := &s.Groups[i]
		if !g.Described() {
			continue
		}
		described = true
		switch coverage := log.Covers(g.Name); {
		case g.Type == model.TypeShare || g.Type == model.TypeStreams:
			past.PolledOnly = append(past.PolledOnly, g.Name)
		case coverage.Failure != "":
			past.Failed = append(past.Failed, g.Name)
		case coverage.Pending():
			past.Unread = append(past.Unread, g.Name)
		default:
			completeSince = latest(completeSince, latest(coverage.Since, v.Group(g.Name).droppedBefore))
			if coverage.TimedOut && coverage.Since.After(log.Horizon) {
				past.Unread = append(past.Unread, g.Name)
			}
		}
	}
	if log.Closed != "" || !described {
		return nil
	}
	for _, e := range v.Fresh {
		if e.Kind == KindRebalance {
			past.Count.N++
		}
	}
	past.Complete = s.Time.Sub(completeSince)
	past.Count.LowerBound = past.Partial() || len(past.Unread)+len(past.Failed)+len(past.PolledOnly) > 0
	return past
}

// Partial reports whether the oldest part of the span is missing.
func (p *Past) Partial() bool { return p.Complete < p.Span }

// Sentence gives the count, and how far back it is complete.
func (p *Past) Sentence() string {
	sentence := fmt.Sprintf("%s in the last %s", p.Count, format.Duration(p.Span))
	if !p.Partial() {
		return sentence
	}
	why := "are compacted or beyond the byte budget"
	if len(p.Unread) > 0 {
		why = "were not read in time"
	}
	return fmt.Sprintf("%s; complete only for the last %s, since older records %s", sentence, format.Duration(p.Complete), why)
}

// notice says what is missing for want of the offsets topic, or is empty.
func notice(log *model.OffsetLog) string {
	var failed []model.TopicPartition
	var failure string
	for partition, coverage := range log.Coverage {
		if coverage.Failure != "" {
			failed, failure = append(failed, model.TopicPartition{Topic: model.OffsetsTopic, Partition: int32(partition)}), coverage.Failure
		}
	}
	switch {
	case log.Closed != "":
		return "Without " + model.OffsetsTopic + " (" + log.Closed + "), lagtop misses commit times, timeouts, and rebalances " +
			"before its start or between two refreshes. Counts are lower bounds."
	case len(failed) > 0:
		return "Cannot read " + model.FormatPartitions(failed) + " (" + failure + "), so counts are lower bounds for the groups that are kept there."
	case log.Skipped > 0:
		return "Skipped " + format.Count(log.Skipped, "record") + " of an unknown type or version in " + model.OffsetsTopic + "."
	}
	return ""
}
