package report

import (
	"io"
	"time"

	"lagtop/internal/monitor"
	"lagtop/model"
	"lagtop/model/diagnose"
	"lagtop/model/history"
)

// These types are the JSON that scripts rely on. Fields may be added, never renamed.

type document[G any] struct {
	Time      time.Time     `json:"time"`
	ClusterID *string       `json:"cluster_id"`
	Problems  []problemJSON `json:"problems"`
	Groups    []G           `json:"groups"`
}

type problemJSON struct {
	Message string `json:"message"`
}

type groupJSON struct {
	Group           string            `json:"group"`
	Status          model.GroupStatus `json:"status"`
	Type            *model.GroupType  `json:"type"`
	ProtocolType    *string           `json:"protocol_type"`
	State           *model.GroupState `json:"state"`
	Coordinator     *int32            `json:"coordinator"`
	Assignor        *string           `json:"assignor"`
	Epoch           *int32            `json:"epoch"`
	MemberCount     *int              `json:"member_count"`
	Topics          []string          `json:"topics"`
	Lag             *int64            `json:"lag"`
	LagPartial      bool              `json:"lag_partial"`
	UnsubscribedLag *int64            `json:"unsubscribed_lag,omitempty"`
	figuresJSON
	StaleSince *time.Time      `json:"stale_since,omitempty"`
	Health     diagnose.Health `json:"health"`
	Note       string          `json:"note,omitempty"`
	Muted      bool            `json:"muted,omitempty"`
	Findings   []findingJSON   `json:"findings"`
}

type describedGroupJSON struct {
	groupJSON
	Members    []memberJSON `json:"members"`
	Partitions []rowJSON    `json:"partitions"`
}

type figuresJSON struct {
	AgeSeconds   *float64 `json:"age_seconds"`
	AgeEstimated bool     `json:"age_estimated,omitempty"`
	AgeAtLeast   bool     `json:"age_at_least,omitempty"`
	ClockSkew    bool     `json:"clock_skew,omitempty"`
	InRate       *float64 `json:"in_per_second"`
	OutRate      *float64 `json:"out_per_second"`
	ETASeconds   *float64 `json:"eta_seconds"`
	ETANever     bool     `json:"eta_never,omitempty"`
}

type findingJSON struct {
	Kind       diagnose.Kind     `json:"kind"`
	Severity   diagnose.Severity `json:"severity"`
	Summary    string            `json:"summary"`
	Advice     string            `json:"advice,omitempty"`
	MemberID   string            `json:"member_id,omitempty"`
	Partitions []partitionJSON   `json:"partitions,omitempty"`
}

type partitionJSON struct {
	Topic     string `json:"topic"`
	Partition int32  `json:"partition"`
}

type memberJSON struct {
	MemberID   string   `json:"member_id"`
	ClientID   string   `json:"client_id"`
	InstanceID *string  `json:"instance_id"`
	Host       string   `json:"host"`
	Topics     []string `json:"topics"`
	Pattern    string   `json:"pattern,omitempty"`
	Unreadable bool     `json:"unreadable,omitempty"`
	Lag        *int64   `json:"lag"`
	LagPartial bool     `json:"lag_partial"`
	figuresJSON
	Partitions []partitionJSON `json:"partitions"`
}

type rowJSON struct {
	partitionJSON
	MemberID  *string `json:"member_id"`
	Committed *int64  `json:"committed"`
	Start     *int64  `json:"start"`
	Stable    *int64  `json:"stable"`
	End       *int64  `json:"end"`
	OffsetLag *int64  `json:"offset_lag"`
	Lag       *int64  `json:"lag"`
	figuresJSON
	Status          model.Status `json:"status"`
	Metadata        string       `json:"metadata,omitempty"`
	CommittedAt     *time.Time   `json:"committed_at,omitempty"`
	Lost            int64        `json:"lost,omitempty"`
	Unsubscribed    bool         `json:"unsubscribed,omitempty"`
	OpenTransaction bool         `json:"open_transaction,omitempty"`
	StaleSince      *time.Time   `json:"stale_since,omitempty"`
}

func writeDocument[G any](w io.Writer, state *monitor.State, convert func(*monitor.Group) G) error {
	return WriteJSON(w, document[G]{
		Time:      stamp(state.Snapshot.Time),
		ClusterID: nonEmpty(state.Snapshot.ClusterID),
		Problems:  each(state.Snapshot.Problems, func(p *model.Problem) problemJSON { return problemJSON{p.Message} }),
		Groups:    each(state.Groups, convert),
	})
}

func groupDocument(g *monitor.Group) groupJSON {
	total := g.Total()
	return groupJSON{
		Group: g.Name, Status: g.Status, Type: nonEmpty(g.Type), State: nonEmpty(g.State),
		ProtocolType: nullable(model.Maybe[string]{Value: g.ProtocolType, Known: g.Described()}),
		Coordinator:  nullable(coordinator(g.Group)), Assignor: nonEmpty(g.Assignor), Epoch: nullable(g.Epoch),
		MemberCount: nullable(memberCount(g.Group)), Topics: append([]string{}, g.Topics()...),
		Lag: nullable(total.Lag), LagPartial: total.Partial, UnsubscribedLag: nullable(g.UnsubscribedTotal().Lag),
		figuresJSON: figuresDocument(&g.Trend.Figures), StaleSince: since(g.ReadAt, g.Status == model.GroupStale),
		Health: g.Health, Note: g.Note, Muted: g.Muted, Findings: each(g.Findings, findingDocument),
	}
}

func describedGroupDocument(g *monitor.Group) describedGroupJSON {
	described := describedGroupJSON{
		groupJSON:  groupDocument(g),
		Members:    each(g.Members, func(m *model.Member) memberJSON { return memberDocument(g, m) }),
		Partitions: make([]rowJSON, len(g.Rows)),
	}
	for i := range g.Rows {
		described.Partitions[i] = rowDocument(&g.Rows[i], &g.Trend.Rows[i])
	}
	return described
}

func memberDocument(g *monitor.Group, m *model.Member) memberJSON {
	total, figures := g.MemberTotal(m), g.Trend.Member(g.Group, m)
	return memberJSON{
		MemberID: m.ID, ClientID: m.ClientID, InstanceID: nullable(m.InstanceID), Host: m.Host,
		Topics: append([]string{}, m.Topics...), Pattern: m.Pattern, Unreadable: m.Unreadable,
		Lag: nullable(total.Lag), LagPartial: total.Partial, figuresJSON: figuresDocument(&figures),
		Partitions: each(m.Assigned, partitionDocument),
	}
}

func rowDocument(r *model.Row, figures *history.Figures) rowJSON {
	return rowJSON{
		partitionJSON: partitionDocument(&r.TopicPartition), MemberID: nonEmpty(r.Owner),
		Committed: nullable(r.Committed), Start: nullable(r.Start), Stable: nullable(r.Stable), End: nullable(r.End),
		OffsetLag: nullable(r.OffsetLag()), Lag: nullable(r.Lag()), figuresJSON: figuresDocument(figures),
		Status: r.Status(), Metadata: r.Metadata, CommittedAt: since(r.CommittedAt.Value, r.CommittedAt.Known), Lost: r.Lost(),
		Unsubscribed: r.Unsubscribed, OpenTransaction: r.HeldByTransaction(), StaleSince: since(r.ReadAt, r.Stale),
	}
}

func figuresDocument(f *history.Figures) figuresJSON {
	return figuresJSON{
		AgeSeconds: nullable(f.Age.Seconds()), AgeEstimated: f.Age.Estimated, AgeAtLeast: f.Age.AtLeast, ClockSkew: f.Age.Skewed,
		InRate: nullable(rounded(f.In)), OutRate: nullable(rounded(f.Out)),
		ETASeconds: nullable(f.ETA.Seconds()), ETANever: f.ETA.Outlook == history.Never,
	}
}

func findingDocument(f *diagnose.Finding) findingJSON {
	return findingJSON{
		Kind: f.Kind, Severity: f.Severity, Summary: f.Summary, Advice: f.Next.Advice,
		MemberID: f.Member, Partitions: each(f.Partitions, partitionDocument),
	}
}

func partitionDocument(p *model.TopicPartition) partitionJSON {
	return partitionJSON{p.Topic, p.Partition}
}

// each converts a list, and never returns nil, which would be null.
func each[T, U any](items []T, convert func(*T) U) []U {
	converted := make([]U, len(items))
	for i := range items {
		converted[i] = convert(&items[i])
	}
	return converted
}

func stamp(t time.Time) time.Time { return t.UTC().Truncate(time.Millisecond) }

func since(t time.Time, applies bool) *time.Time {
	if !applies {
		return nil
	}
	return new(stamp(t))
}
