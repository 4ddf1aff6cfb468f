package offsetlog

import (
	"context"
	"time"

	"lagtop/kafka/conn"
	"lagtop/model"
)

// RecentCommits reads what the offsets topic holds on one of a snapshot's groups
// since a while ago, for a command that looks once. It returns nil if that is nothing,
// or if the topic could not be read in time, and leaves the snapshot as it is.
func RecentCommits(ctx context.Context, cluster *conn.Cluster, snapshot *model.Snapshot, group string, since time.Duration) *model.GroupCommits {
	const budget = 4 << 20
	reader := New(cluster, Options{Since: since, Budget: budget, Wait: cluster.Timeout()})
	defer reader.Close()
	bare := model.Snapshot{Time: snapshot.Time, Topics: snapshot.Topics}
	reader.Annotate(ctx, &bare, model.Focus{Named: []string{group}, Only: true})
	return bare.OffsetLog.Group(group)
}
