// Package repair changes a group's offsets from outside the group. Keys and commands both come here.
//
// [Repairer.Preview] only reads, and gives a plan. [Repairer.Apply] takes that
// plan through fixed steps: wait until nothing consumes, lock the group, check the
// plan against the commits as they are now, write the journal, copy what is
// skipped, check again, write, read back. All of it costs one group's requests.
package repair

import (
	"context"
	"maps"
	"slices"
	"sync/atomic"
	"time"

	"lagtop/internal/repair/journal"
	"lagtop/kafka/admin"
	"lagtop/kafka/conn"
	"lagtop/kafka/fetch"
	"lagtop/model"
)

// Options are the user's settings that a repair needs.
type Options struct {
	StateDir string
	// Interval is how long a group without members is watched for commits before it is written to.
	Interval time.Duration
}

// Repairer works on one cluster. It is safe for concurrent use.
type Repairer struct {
	cluster *conn.Cluster
	options Options
	now     func() time.Time

	admin *admin.Client
	// records has connections of its own, so that a fetch quota delays no check and no commit.
	records     *fetch.Reader
	recordsPool *conn.Pool
	journal     atomic.Pointer[journal.Journal]
}

// New returns a repairer that the caller must close. It connects to nothing yet.
func New(cluster *conn.Cluster, options Options) *Repairer {
	recordsPool := cluster.NewPool(0)
	return &Repairer{
		cluster: cluster, options: options, now: time.Now,
		admin: admin.New(cluster.NewPool(0)), records: fetch.NewReader(recordsPool), recordsPool: recordsPool,
	}
}

// Close ends all requests at once, so it must not come before [Repairer.Apply] has returned.
func (r *Repairer) Close() {
	r.admin.Pool().Close()
	r.recordsPool.Close()
}

// Journal is the cluster's record of changes.
func (r *Repairer) Journal(ctx context.Context) (*journal.Journal, error) {
	if known := r.journal.Load(); known != nil {
		return known, nil
	}
	id, err := r.admin.ClusterID(ctx)
	if err != nil {
		return nil, err
	}
	found := journal.New(r.options.StateDir, id)
	r.journal.Store(found)
	return found, nil
}

// Export returns a group's commits on the topics, or on all if none is named, whether or
// not it is running. incomplete means that it also reads topics that we may not describe.
func (r *Repairer) Export(ctx context.Context, group string, topics []model.Selection) (commits model.Commits, incomplete bool, err error) {
	view, err := r.lookAtExisting(ctx, group)
	if err != nil {
		return nil, false, err
	}
	if len(topics) == 0 {
		return view.commits, view.hidesTopics(), nil
	}
	maps.DeleteFunc(view.commits, func(p model.TopicPartition, _ model.Commit) bool {
		return !slices.ContainsFunc(topics, func(s model.Selection) bool { return s.Contains(p) })
	})
	return view.commits, false, nil
}
