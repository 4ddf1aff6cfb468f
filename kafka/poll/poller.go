// Package poll reads every group of a cluster in four round trips, however many there are:
//
//  1. Metadata, from any broker.
//  2. ListGroups, from every broker; each lists the groups that it coordinates.
//  3. Those groups' members and commits, in one batch a kind.
//  4. Each partition's start, stable and end offsets, from its leader.
//
// Commits are always read before ends, so lag is never negative by accident of
// timing. A slow broker is left to finish in the background while its rows keep
// their last values, marked stale. A group with no known coordinator is asked of
// every broker, because FindCoordinator would create the offsets topic on a new cluster.
package poll

import (
	"context"
	"time"

	"lagtop/kafka/admin"
	"lagtop/kafka/conn"
	"lagtop/model"
)

// Poller reads snapshots of one cluster. Its reads must not overlap.
type Poller struct {
	admin    *admin.Client
	patience time.Duration
	// scope outlives a refresh, so that a slow broker's answer can serve the next.
	scope context.Context
	end   context.CancelFunc
	memory
}

// memory is what one refresh leaves for the next.
type memory struct {
	previous     *model.Snapshot
	coordinators *errands[admin.BrokerGroups]
	leaders      *errands[[]admin.Log]
	// doubted has the groups that were reported gone once, which is not yet believed.
	doubted map[string]bool
	// absent says why Metadata leaves out partitions that groups refer to.
	absent map[model.TopicPartition]model.Status
	// owed has, for each leader that is yet to answer, the commits read just before it was asked.
	owed map[int32][]ledRow
}

func newMemory(clusterID string) memory {
	return memory{
		previous:     &model.Snapshot{ClusterID: clusterID},
		coordinators: newErrands[admin.BrokerGroups](),
		leaders:      newErrands[[]admin.Log](),
		owed:         map[int32][]ledRow{},
	}
}

// New returns a poller that the caller must close. Once one broker has answered,
// a refresh waits about patience longer for the others.
func New(cluster *conn.Cluster, patience time.Duration) *Poller {
	scope, end := context.WithCancel(context.Background())
	return &Poller{admin: admin.New(cluster.NewPool(0)), patience: patience, scope: scope, end: end, memory: newMemory("")}
}

// Pool has the poller's connections, and the brokers of its last refresh. Others that read
// after it may borrow them, which spares the brokers and a slow link a second set.
func (p *Poller) Pool() *conn.Pool { return p.admin.Pool() }

// Admin is the poller's client, which knows the brokers and leaders of the last refresh. Others that
// read after it may use it too, which spares the brokers and a slow link a second set of connections.
func (p *Poller) Admin() *admin.Client { return p.admin }

// Close ends the requests under way and closes the connections.
func (p *Poller) Close() {
	p.end()
	p.admin.Pool().Close()
}

// refresh is one Read in progress.
type refresh struct {
	*Poller
	focus    model.Focus
	snapshot *model.Snapshot
}

// Read makes one refresh. It fails only if no broker answers at all; anything
// less is among the snapshot's problems. The caller may still write to the
// snapshot's Topics, Groups and Rows, until it reads again.
func (p *Poller) Read(ctx context.Context, focus model.Focus) (*model.Snapshot, error) {
	r := &refresh{Poller: p, focus: focus, snapshot: &model.Snapshot{Time: time.Now()}}
	if err := r.readCluster(ctx); err != nil {
		return nil, err
	}
	if r.snapshot.ClusterID != p.previous.ClusterID {
		p.coordinators.abandon()
		p.leaders.abandon()
		p.memory = newMemory(r.snapshot.ClusterID)
	}
	current := r.readGroups(ctx)
	r.explainAbsentPartitions(ctx, current)
	r.readLogs(ctx, current)
	if ctx.Err() != nil {
		p.coordinators.abandon()
		p.leaders.abandon()
		return nil, context.Cause(ctx)
	}
	r.reportRows(current)
	p.previous = r.snapshot
	return r.snapshot, nil
}
