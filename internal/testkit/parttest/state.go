package parttest

import (
	"maps"
	"slices"
	"strings"
	"time"

	"lagtop/internal/monitor"
	"lagtop/model"
	"lagtop/model/diagnose"
	"lagtop/model/history"
	"lagtop/model/rebalance"
)

// Group is a stable group whose members take the partitions of one topic in turn.
func Group(name, topic string, clients []string, lags ...int64) model.Group {
	g := model.Group{
		Name: name, Status: model.GroupOK, Type: model.TypeClassic, ProtocolType: model.ProtocolConsumer,
		State: model.StateStable, Coordinator: model.Some[int32](1), Assignor: "range",
	}
	for _, client := range clients {
		g.Members = append(g.Members, model.Member{ID: client + "-id", ClientID: client, Host: "10.0.4." + client[len(client)-1:], Topics: []string{topic}})
	}
	if len(clients) == 0 {
		g.State, g.Assignor = model.StateEmpty, ""
	}
	for i, lag := range lags {
		end := model.OffsetOf(2_000_000 + 1000*int64(i))
		row := model.Row{
			TopicPartition: model.TopicPartition{Topic: topic, Partition: int32(i)},
			Committed:      model.OffsetOf(end.Value() - lag), Log: model.Log{Start: model.OffsetOf(0), Stable: end, End: end},
		}
		if len(clients) > 0 {
			owner := &g.Members[i%len(clients)]
			row.Owner, owner.Assigned = owner.ID, append(owner.Assigned, row.TopicPartition)
		}
		g.Rows = append(g.Rows, row)
	}
	slices.SortFunc(g.Members, func(a, b model.Member) int { return strings.Compare(a.ID, b.ID) })
	return g
}

// State gives snapshots a real timeline and lag series. Every verdict is ok
// and no figure known, so that the screens' tests do not depend on the rules.
func State(snapshots ...*model.Snapshot) *monitor.State {
	timeline, series := rebalance.NewTimeline(), map[string]history.Series{}
	state := &monitor.State{}
	for _, snapshot := range snapshots {
		state = &monitor.State{Snapshot: snapshot, Timeline: timeline.Add(snapshot)}
		for i := range snapshot.Groups {
			g := &snapshot.Groups[i]
			if lag, known := g.Total().Lag.Get(); known {
				series[g.Name] = series[g.Name].With(snapshot.Time.Add(-2*time.Second), snapshot.Time, lag)
			}
			trend := history.Trend{}.WithRows(make([]history.Figures, len(g.Rows)))
			trend.Lag = series[g.Name]
			state.Groups = append(state.Groups, monitor.EntryOf(&monitor.Group{
				Group: g, History: state.Timeline.Group(g.Name), Verdict: diagnose.Verdict{Health: diagnose.HealthOK},
				Trend: trend,
			}))
		}
	}
	return state
}

// Snapshot has the groups, and the topics that they read.
func Snapshot(at time.Time, groups ...model.Group) *model.Snapshot {
	snapshot, partitions := &model.Snapshot{Time: at, Groups: groups}, map[string]int32{}
	for i := range groups {
		groups[i].ReadAt = at
		for _, row := range groups[i].Rows {
			partitions[row.Topic] = max(partitions[row.Topic], row.Partition+1)
		}
	}
	for _, topic := range slices.Sorted(maps.Keys(partitions)) {
		snapshot.Topics = append(snapshot.Topics, model.Topic{Name: topic, Leaders: make([]int32, partitions[topic])})
	}
	slices.SortFunc(groups, func(a, b model.Group) int { return strings.Compare(a.Name, b.Name) })
	return snapshot
}
