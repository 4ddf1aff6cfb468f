package offsetlog

import (
	"context"
	"time"

	"lagtop/kafka/admin"
	"lagtop/kafka/conn"
	"lagtop/model"
)

// RecentCommits reads what the offsets topic holds on some groups
// since a while ago, for a command that looks once. What could not be read in
// time is missing. It leaves the snapshot as it is.
func RecentCommits(ctx context.Context, cluster *conn.Cluster, snapshot *model.Snapshot, groups []string, since time.Duration) *model.OffsetLog {
	const budget = 4 << 20
	pool := cluster.NewPool(0)
	defer pool.Close()
	reader := New(admin.New(pool), Options{Since: since, Budget: budget, Wait: cluster.Timeout()})
	defer reader.Close()
	bare := model.Snapshot{Time: snapshot.Time, Topics: snapshot.Topics}
	reader.Annotate(ctx, &bare, model.Focus{Named: groups, Only: true})
	return &bare.OffsetLog
}
