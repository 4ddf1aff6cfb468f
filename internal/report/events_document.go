package report

import (
	"time"

	"lagtop/model"
	"lagtop/model/rebalance"
)

// eventJSON is the JSON that scripts rely on. Fields may be added, never renamed. A list that is unknown is null.
type eventJSON struct {
	Time              time.Time          `json:"time"`
	Group             string             `json:"group"`
	Kind              rebalance.Kind     `json:"kind"`
	Cause             *rebalance.Cause   `json:"cause"`
	Generation        *int32             `json:"generation"`
	Joined            []eventMemberJSON  `json:"joined"`
	Left              []eventMemberJSON  `json:"left"`
	Moved             []moveJSON         `json:"moved"`
	Restarted         []eventMemberJSON  `json:"restarted,omitempty"`
	Offsets           []offsetChangeJSON `json:"offsets,omitempty"`
	DurationSeconds   *float64           `json:"duration_seconds"`
	Protocol          *rebalance.Mode    `json:"protocol"`
	Assignor          *string            `json:"assignor"`
	Leader            *eventMemberJSON   `json:"leader"`
	LagBuilt          *int64             `json:"lag_built"`
	FromState         *model.GroupState  `json:"from_state"`
	ToState           *model.GroupState  `json:"to_state"`
	Coordinator       *int32             `json:"coordinator"`
	FormerCoordinator *int32             `json:"former_coordinator,omitempty"`
	Topic             string             `json:"topic,omitempty"`
	Finding           *eventFindingJSON  `json:"finding,omitempty"`
	Change            *eventChangeJSON   `json:"change,omitempty"`
	Steps             int                `json:"steps,omitempty"`
	PausedSeconds     *float64           `json:"paused_seconds,omitempty"`
	Source            string             `json:"source"`
	Summary           string             `json:"summary"`
	Evidence          []string           `json:"evidence"`
}

type eventMemberJSON struct {
	MemberID           string  `json:"member_id"`
	ClientID           *string `json:"client_id"`
	InstanceID         *string `json:"instance_id"`
	Host               *string `json:"host"`
	SessionTimeoutMs   int64   `json:"session_timeout_ms,omitempty"`
	RebalanceTimeoutMs int64   `json:"rebalance_timeout_ms,omitempty"`
}

type eventFindingJSON struct {
	Kind       string          `json:"kind"`
	Severity   string          `json:"severity"`
	Summary    string          `json:"summary"`
	RaisedAt   time.Time       `json:"raised_at"`
	Partitions []partitionJSON `json:"partitions,omitempty"`
}

type eventChangeJSON struct {
	ID     int              `json:"id"`
	Kind   model.ChangeKind `json:"kind"`
	User   string           `json:"user"`
	Host   string           `json:"host"`
	Detail string           `json:"detail"`
	Copy   *string          `json:"copy"`
}

type moveJSON struct {
	partitionJSON
	From *eventMemberJSON `json:"from"`
	To   *eventMemberJSON `json:"to"`
}

type offsetChangeJSON struct {
	partitionJSON
	From int64  `json:"from"`
	To   *int64 `json:"to"`
}

func eventDocument(e *rebalance.Event) eventJSON {
	members := func(list []*rebalance.Member) []eventMemberJSON {
		if e.After != nil && e.Before == nil && len(list) == 0 {
			return nil
		}
		return each(list, func(m **rebalance.Member) eventMemberJSON { return *eventMemberDocument(*m) })
	}
	doc := eventJSON{
		Time: stamp(e.Time), Group: e.Group, Kind: e.Kind, Cause: nonEmpty(e.Cause), Generation: nullable(e.Generation()),
		Joined: members(e.Joined), Left: members(e.Left), Restarted: members(e.Restarted),
		Offsets: each(e.Offsets, func(c *rebalance.OffsetChange) offsetChangeJSON {
			return offsetChangeJSON{partitionDocument(&c.TopicPartition), c.From, nullable(c.To)}
		}),
		DurationSeconds: nullable(seconds(e.Took)), Protocol: nonEmpty(e.Mode), LagBuilt: nullable(e.LagBuilt),
		FromState: nonEmpty(e.FromState), ToState: nonEmpty(e.ToState),
		Coordinator: nullable(e.Coordinator), FormerCoordinator: nullable(e.FormerCoordinator),
		Topic: e.Topic, Steps: len(e.Steps),
		Source: eventSource(e), Summary: e.Summary(), Evidence: append([]string{}, e.Evidence...),
	}
	if e.After == nil || e.Before != nil {
		doc.Moved = each(e.Moved, func(m *rebalance.Move) moveJSON {
			return moveJSON{partitionDocument(&m.TopicPartition), eventMemberDocument(m.From), eventMemberDocument(m.To)}
		})
	}
	if e.After != nil {
		doc.Assignor, doc.Leader = nonEmpty(e.After.Assignor), eventMemberDocument(e.After.Leader())
	}
	if f := e.Finding; f != nil {
		doc.Finding = &eventFindingJSON{f.Kind, f.Severity, f.Sentence, stamp(f.RaisedAt), each(f.Partitions, partitionDocument)}
	}
	if c := e.Change; c != nil {
		doc.Change = &eventChangeJSON{c.ID, c.Kind, c.User, c.Host, c.Detail, nonEmpty(c.Copy)}
	}
	if paused, atLeast := e.Paused(); !atLeast {
		doc.PausedSeconds = nullable(seconds(paused))
	}
	return doc
}

func eventMemberDocument(m *rebalance.Member) *eventMemberJSON {
	if m == nil {
		return nil
	}
	return &eventMemberJSON{
		MemberID: m.ID, ClientID: nonEmpty(m.ClientID), InstanceID: nullable(m.InstanceID), Host: nonEmpty(m.Host),
		SessionTimeoutMs: m.SessionTimeout.Milliseconds(), RebalanceTimeoutMs: m.RebalanceTimeout.Milliseconds(),
	}
}
