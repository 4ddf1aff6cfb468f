// Package repair changes groups' offsets from outside the groups. Keys and commands both come here.
//
// [Repairer.Preview] only reads, and gives a plan for each group. [Repairer.Apply] takes them together
// through fixed steps: wait until nothing consumes, lock the groups, check the plans against
// the commits as they are now, write the journal, copy what is skipped, check again, write, read back.
// Each step is done for all groups before the next begins, and only writing takes requests for each.
package repair

import (
	"context"
	"sync/atomic"
	"time"

	"lagtop/internal/repair/journal"
	"lagtop/kafka/admin"
	"lagtop/kafka/conn"
	"lagtop/kafka/fetch"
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
