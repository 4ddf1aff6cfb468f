package report

import (
	"io"

	"lagtop/internal/monitor"
	"lagtop/model"
	"lagtop/model/diagnose"
	"lagtop/model/history"
)

// This is the JSON that scripts rely on. Fields may be added, never renamed.

// writeDocument writes the document of groups or describe, with fields giving each group's.
func writeDocument(w io.Writer, state *monitor.State, fields func(*jsonStream, *monitor.Group)) error {
	j := newJSONStream(w)
	j.object(func() {
		j.key("time").time(state.Snapshot.Time)
		j.key("cluster_id").textOrNull(state.Snapshot.ClusterID)
		objects(j.key("problems"), state.Snapshot.Problems, func(_ int, p *model.Problem) { j.key("message").text(p.Message) })
		if len(state.Shared) > 0 {
			objects(j.key("shared_causes"), state.Shared, func(_ int, c *diagnose.SharedCause) { sharedCauseFields(j, c) })
		}
		objectsInParallel(j.key("groups"), state.Groups, func(j *jsonStream, e *monitor.Entry) { fields(j, e.Current()) })
	})
	return j.end()
}

func groupFields(j *jsonStream, g *monitor.Group) {
	j.key("group").text(g.Name)
	j.key("status").text(string(g.Status))
	j.key("type").textOrNull(string(g.Type))
	j.key("protocol_type").maybeText(model.Maybe[string]{Value: g.ProtocolType, Known: g.Described()})
	j.key("state").textOrNull(string(g.State))
	integer(j.key("coordinator"), coordinator(g.Group))
	j.key("assignor").textOrNull(g.Assignor)
	integer(j.key("epoch"), g.Epoch)
	integer(j.key("member_count"), memberCount(g.Group))
	j.key("topics").texts(g.Topics())
	totalFields(j, g.Total())
	if lag := g.UnsubscribedTotal().Lag; lag.Known {
		integer(j.key("unsubscribed_lag"), lag)
	}
	figuresFields(j, &g.Trend.Figures)
	if g.Status == model.GroupStale {
		j.key("stale_since").time(g.ReadAt)
	}
	roleFields(j, g)
	if since, known := g.IdleSince.Get(); known {
		j.key("idle_since").time(since)
		j.flagIfSet("idle_at_least", g.MayBeIdleForLonger())
	}
	j.key("health").text(string(g.Health))
	j.textIfAny("note", g.Explanation())
	muteFields(j, g)
	objects(j.key("findings"), g.Findings, func(_ int, f *diagnose.Finding) { findingFields(j, f) })
}

func describedGroupFields(j *jsonStream, g *monitor.Group) {
	groupFields(j, g)
	objects(j.key("members"), g.Members, func(_ int, m *model.Member) { memberFields(j, g, m) })
	objects(j.key("partitions"), g.Rows, func(i int, r *model.Row) { rowFields(j, r, new(g.Trend.Row(i))) })
}

func memberFields(j *jsonStream, g *monitor.Group, m *model.Member) {
	j.key("member_id").text(m.ID)
	j.key("client_id").text(m.ClientID)
	j.key("instance_id").maybeText(m.InstanceID)
	j.key("host").text(m.Host)
	j.key("topics").texts(m.Topics)
	j.textIfAny("pattern", m.Pattern)
	j.flagIfSet("unreadable", m.Unreadable)
	totalFields(j, g.MemberTotal(m))
	figuresFields(j, new(g.Trend.Member(g.Group, m)))
	partitionsField(j, m.Assigned)
}

func rowFields(j *jsonStream, r *model.Row, figures *history.Figures) {
	partitionFields(j, r.TopicPartition)
	j.key("member_id").textOrNull(r.Owner)
	integer(j.key("committed"), r.Committed.Maybe())
	integer(j.key("start"), r.Start.Maybe())
	integer(j.key("stable"), r.Stable.Maybe())
	integer(j.key("end"), r.End.Maybe())
	integer(j.key("offset_lag"), r.OffsetLag())
	integer(j.key("lag"), r.Lag())
	figuresFields(j, figures)
	j.key("status").text(r.Status().String())
	j.textIfAny("metadata", r.Metadata)
	if at, known := r.CommittedAt.Get(); known {
		j.key("committed_at").time(at)
	}
	if lost := r.Lost(); lost > 0 {
		integer(j.key("lost"), model.Some(lost))
	}
	j.flagIfSet("unsubscribed", r.Unsubscribed)
	j.flagIfSet("open_transaction", r.HeldByTransaction())
	if r.Stale {
		j.key("stale_since").time(r.ReadAt.Time())
	}
}

func totalFields(j *jsonStream, total model.Total) {
	integer(j.key("lag"), total.Lag)
	j.key("lag_partial").flag(total.Partial)
}

func figuresFields(j *jsonStream, f *history.Figures) {
	j.key("age_seconds").float(f.Age.Seconds())
	j.flagIfSet("age_estimated", f.Age.Estimated)
	j.flagIfSet("age_at_least", f.Age.AtLeast)
	j.flagIfSet("clock_skew", f.Age.Skewed)
	j.key("in_per_second").float(f.In)
	j.key("out_per_second").float(f.Out)
	j.key("eta_seconds").float(f.ETA.Seconds())
	j.flagIfSet("eta_never", f.ETA.Outlook == history.Never)
}

func findingFields(j *jsonStream, f *diagnose.Finding) {
	j.key("kind").text(string(f.Kind))
	j.key("severity").text(f.Severity.String())
	j.textIfAny("muted_from", f.MutedFrom.String())
	j.key("summary").text(f.Sentence())
	if !f.Onset.At.IsZero() {
		j.key("began").time(f.Onset.At)
	}
	j.textIfAny("advice", f.Step().Advice)
	j.textIfAny("cause", string(f.Cause))
	j.textIfAny("member_id", f.Member)
	if len(f.Partitions) > 0 {
		partitionsField(j, f.WorstFirst())
	}
}

func partitionsField(j *jsonStream, partitions []model.TopicPartition) {
	objects(j.key("partitions"), partitions, func(_ int, p *model.TopicPartition) { partitionFields(j, *p) })
}

func partitionFields(j *jsonStream, p model.TopicPartition) {
	j.key("topic").text(p.Topic)
	integer(j.key("partition"), model.Some(p.Partition))
}
