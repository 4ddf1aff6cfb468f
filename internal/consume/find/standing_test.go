package find

import (
	"testing"
	"time"

	"lagtop/internal/monitor"
	"lagtop/internal/repair/journal"
	"lagtop/kafka/offsetlog"
	"lagtop/model"
	"lagtop/model/diagnose"
	"lagtop/model/history"
	"lagtop/model/jump"
)

func TestWhereAGroupStands(t *testing.T) {
	now, p := time.Date(2027, 1, 4, 12, 0, 0, 0, time.UTC), model.TopicPartition{Topic: "orders"}
	record := model.RecordID{TopicPartition: p, Offset: 100, Timestamp: now.Add(-5 * time.Hour).UnixMilli()}
	commit := func(offset int64, ago time.Duration) model.PastCommit {
		return model.PastCommit{At: now.Add(-ago), Offset: offset}
	}
	skip := func(ago time.Duration) []journal.Skipped {
		return []journal.Skipped{{ID: 4, Time: now.Add(-ago), Kind: journal.Skip, Group: "g", TopicPartition: p, From: 90, Until: 101}}
	}
	at := func(offset int64) model.Row { return model.Row{Committed: model.OffsetOf(offset)} }
	const s, m = time.Second, time.Minute
	for _, c := range []struct {
		want    string
		row     model.Row
		share   bool
		finding diagnose.Kind
		commits []model.PastCommit
		skipped []journal.Skipped
		jumps   []jump.Jump
	}{
		{want: "committed past", row: at(101)},
		{want: "not yet: its commit is at this record", row: at(100)},
		{want: "not yet; it has no commit on orders/0"},
		{want: "unknown; its commit could not be read", row: model.Row{Log: model.Log{Fault: model.StatusDenied}}},
		{want: "unknown; a share group acknowledges records one by one, and its start offset has not passed", row: at(100), share: true},
		{want: "committed past at about 11:58:00", row: at(200), commits: []model.PastCommit{commit(100, 3*m), commit(150, 2*m), commit(200, m)}},
		{want: "committed past, by 11:59:00", row: at(200), commits: []model.PastCommit{commit(200, m)}},
		{want: "not yet: its commit is 59 offsets before it, and should pass in about 30s", row: at(41), commits: []model.PastCommit{commit(1, 21*s), commit(21, 11*s), commit(41, s)}},
		{want: "not yet: its commit is 59 offsets before it, and is not moving", row: at(41), commits: []model.PastCommit{commit(1, 11*m), commit(41, 10*m)}},
		{want: "not yet: its commit is 59 offsets before it", row: at(41), commits: []model.PastCommit{commit(500, 20*s), commit(41, s)}},
		{want: "not yet: its commit is 59 offsets before it, and is not moving", row: at(41), commits: []model.PastCommit{commit(1, 21*s), commit(41, s)}, finding: diagnose.Stopped},
		{want: "committed past, but a skip jumped over it at 11:50:00 (change 4)", row: at(200), skipped: skip(10 * m)},
		{want: "committed past, but a reset jumped over it at about 11:59:00", row: at(200), jumps: []jump.Jump{{TopicPartition: p, At: now.Add(-m), From: 100, To: 200}}},
		{want: "committed past", row: at(200), jumps: []jump.Jump{{TopicPartition: p, At: now.Add(-m), From: 101, To: 200}}},
		// Another tool rewound the group after the skip.
		{want: "committed past", row: at(200), skipped: skip(10 * m), jumps: []jump.Jump{{TopicPartition: p, At: now.Add(-m), From: 200, To: 50}}},
		{want: "committed past at about 11:59:00", row: at(200), skipped: skip(4 * time.Hour), commits: []model.PastCommit{commit(50, 2*m), commit(200, m)}},
	} {
		c.row.TopicPartition = p
		g := &model.Group{Name: "g", Rows: []model.Row{c.row}}
		if c.share {
			g.Type = model.TypeShare
		}
		trace := &Trace{
			Readers: model.Readers{Groups: []*model.Group{g}}, skipped: c.skipped,
			moves: map[offsetlog.GroupPartition]offsetlog.Moves{{Group: "g", TopicPartition: p}: {Commits: c.commits}},
		}
		state := &monitor.State{Groups: []monitor.Entry{monitor.EntryOf(&monitor.Group{Group: g, Jumps: c.jumps, Trend: history.Trend{}.WithRows(make([]history.Figures, len(g.Rows)))})}}
		state.Groups[0].Current().Findings = []diagnose.Finding{{Kind: c.finding}}
		if got := trace.Standings(record, state, now)[0].Text(now); got != c.want {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}
