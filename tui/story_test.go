package tui

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"lagtop/internal/monitor"
	"lagtop/internal/testkit/parttest"
	"lagtop/model"
	"lagtop/model/diagnose"
	"lagtop/model/history"
	"lagtop/model/role"
)

// noon is the fixed clock of every screen in these tests.
var noon = time.Date(2027, 1, 4, 12, 0, 0, 0, time.UTC)

// unusualRows is a group with one row of every kind that needs a remark.
func unusualRows(now time.Time) model.Group {
	g := parttest.Group("ledger", "payments", []string{"ledger-1"}, 0, 700, 0, 1400, 1, 0, 40, 5000)
	g.Rows[0].Committed, g.Rows[0].Start = model.Offset{}, model.OffsetOf(1_997_000)
	g.Rows[1].Start = model.OffsetOf(g.Rows[1].End.Value() - 300)
	g.Rows[2].Committed = model.OffsetOf(g.Rows[2].Committed.Value() + 8000)
	g.Rows[3].Stable = g.Rows[3].Committed
	g.Rows[4].Head.NothingToRead = true
	g.Rows[5].Log = model.Log{Fault: model.StatusNoLeader}
	g.Rows[6].Stale, g.Rows[6].ReadAt = true, model.TimestampOf(now.Add(-12*time.Second))
	g.Rows[7].Topic, g.Rows[7].Partition, g.Rows[7].Owner, g.Rows[7].Unsubscribed = "refunds", 0, "", true
	g.Members[0].Assigned = g.Members[0].Assigned[:7]
	return g
}

// shop is a cluster so many seconds into a story of five minutes.
func shop(second int64) *model.Snapshot {
	now := noon.Add(time.Duration(second-300) * time.Second)
	tooth := second % 10 / 2
	indexers := []string{"indexer-1", "indexer-2", "indexer-3"}
	if second%60 >= 40 && second%60 < 52 {
		indexers = slices.Delete(indexers, 1, 2)
	}
	billing := parttest.Group("billing", "orders", []string{"api-5", "api-6", "api-7"}, 2, 0, 3, 52*max(0, second-60)-85)
	billing.Rows[3].Committed = model.OffsetOf(min(billing.Rows[3].Committed.Value(), billing.Rows[3].End.Value()))
	billing.Rows[3].Metadata = "batch=7"
	stale := parttest.Group("mailer", "signups", []string{"mailer-1"}, 4)
	stale.Status, stale.ReadAt = model.GroupStale, now.Add(-40*time.Second)
	connect := parttest.Group("connect-cluster", "", []string{"worker-1", "worker-2"})
	connect.ProtocolType, connect.Assignor = "connect", "sessioned"
	snapshot := &model.Snapshot{Time: now, Brokers: make([]model.Broker, 3), Groups: []model.Group{
		parttest.Group("backfill", "clicks", []string{"backfill-1"}, 1_900_000-4000*second),
		billing,
		parttest.Group("checkout", "orders", []string{"checkout-1", "checkout-2", "checkout-3", "checkout-4", "checkout-5"}, 3+tooth, 4, 2, 3),
		connect,
		unusualRows(now),
		stale,
		{Name: "payroll", Status: model.GroupDenied},
		parttest.Group("search-indexer", "products", indexers, 40*((second+20)%60), 90, 120, 60, 300, 10),
		parttest.Group("thumbnails", "uploads", []string{"thumbs-1", "thumbs-2"}, 2*second+20*tooth, second),
	}}
	for i := range snapshot.Groups {
		if g := &snapshot.Groups[i]; g.Status == model.GroupOK {
			g.ReadAt = now
		}
	}
	for name, partitions := range map[string]int{"audit": 1, "clicks": 1, "orders": 4, "payments": 7, "products": 6, "refunds": 1, "signups": 1, "uploads": 2} {
		snapshot.Topics = append(snapshot.Topics, model.Topic{Name: name, Leaders: make([]int32, partitions)})
	}
	slices.SortFunc(snapshot.Topics, func(a, b model.Topic) int { return strings.Compare(a.Name, b.Name) })
	return snapshot
}

// story is the shop at noon.
func story() *monitor.State {
	var snapshots []*model.Snapshot
	for second := int64(0); second <= 300; second += 2 {
		snapshots = append(snapshots, shop(second))
	}
	state := parttest.State(snapshots...)
	figures := func(name string, age time.Duration, in, out float64, eta history.ETA) {
		g := state.Group(name)
		g.Trend.Figures = history.Figures{Age: model.Age{Value: age, Known: true}, In: model.Some(in), Out: model.Some(out), ETA: eta}
		row := g.Trend.Figures
		row.In.Value /= float64(len(g.Rows))
		row.Out.Value /= float64(len(g.Rows))
		g.Trend = g.Trend.WithRows(slices.Repeat([]history.Figures{row}, len(g.Rows)))
	}
	never := history.ETA{Outlook: history.Never}
	figures("backfill", 6*time.Hour, 40, 4040, history.ETA{Outlook: history.CatchingUp, Left: 3 * time.Minute})
	figures("billing", 4*time.Minute, 210, 158, never)
	figures("checkout", 0, 1100, 1100, history.ETA{Outlook: history.KeepingUp})
	figures("search-indexer", 38*time.Second, 40, 12, never)
	figures("thumbnails", 19*time.Second, 9, 6, never)

	find := func(name string, health diagnose.Health, f diagnose.Finding) {
		f.Since = noon.Add(-time.Minute)
		state.Group(name).Verdict = diagnose.Verdict{Health: health, Findings: []diagnose.Finding{f}}
	}
	find("billing", diagnose.HealthCritical, diagnose.Finding{
		Kind: diagnose.Stalled, Severity: diagnose.Critical, Scope: diagnose.Scope{Partitions: []model.TopicPartition{{Topic: "orders", Partition: 3}}}, Member: "api-5-id",
		Evidence: parttest.Evidence{
			Text: "orders/3 has not moved for 4m and 12,395 records wait. Its owner api-5 (10.0.4.5) is alive and its other partitions advance.",
			Next: diagnose.Step{Action: diagnose.ShowRecords, Does: "shows the records"},
		},
	})
	find("search-indexer", diagnose.HealthCritical, diagnose.Finding{Kind: diagnose.RebalanceStorm, Severity: diagnose.Critical, Evidence: parttest.Evidence{Text: "indexer-2 leaves every minute."}})
	find("thumbnails", diagnose.HealthWarning, diagnose.Finding{Kind: diagnose.FallingBehind, Severity: diagnose.Warning, Evidence: parttest.Evidence{Text: "It reads 3 a second too few."}})
	find("backfill", diagnose.HealthOK, diagnose.Finding{Kind: diagnose.CatchingUp, Severity: diagnose.Info, Evidence: parttest.Evidence{Text: "3m to go."}})
	for _, name := range []string{"ledger", "mailer", "payroll"} {
		state.Group(name).Health = diagnose.HealthUnknown
	}
	for _, name := range []string{"billing", "checkout", "search-indexer", "thumbnails"} {
		state.Group(name).Role = role.Inference{Role: role.Service, Basis: role.ByRuns, Joined: true, Active: 3 * time.Hour}
	}
	state.Group("backfill").Role = role.Inference{Role: role.Batch, Basis: role.ByUser}
	state.Group("connect-cluster").Role.Basis = role.NoConsumer
	state.Group("backfill").Trend.Resets = []time.Time{noon.Add(-290 * time.Second)}
	return state
}

// largeState is a state with that many groups of that many partitions each.
func largeState(groups, partitions int) *monitor.State {
	snapshot := &model.Snapshot{Time: noon}
	for i := range groups {
		lags := make([]int64, partitions)
		for p := range lags {
			lags[p] = int64((i + p) * 7919 % 10007)
		}
		snapshot.Groups = append(snapshot.Groups, parttest.Group(fmt.Sprintf("group-%05d", i), fmt.Sprintf("topic-%d", i%100), []string{"app-1", "app-2"}, lags...))
	}
	return parttest.State(snapshot)
}
