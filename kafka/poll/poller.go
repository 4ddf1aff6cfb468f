// Package poll reads every group of a cluster in four round trips, however many there are:
//
//  1. Metadata, from any broker.
//  2. ListGroups, from every broker; each lists the groups that it coordinates.
//  3. Those groups' members and commits, in one batch a kind.
//  4. Each partition's start, stable and end offsets, from its leader.
//
// When only named groups are wanted there is no ListGroups, and Metadata is for
// their topics alone, so the cost does not grow with the cluster.
//
// A group whose members, commits and logs are unchanged shares its rows with the snapshot before.
//
// Commits are always read before ends, so lag is never negative by accident of
// timing. A slow broker is left to finish in the background while its rows keep
// their last values, marked stale. A group with no known coordinator is asked of
// every broker, because FindCoordinator would create the offsets topic on a new cluster.
package poll

import (
	"cmp"
	"context"
	"time"

	"lagtop/kafka/admin"
	"lagtop/kafka/conn"
	"lagtop/kafka/jobs"
	"lagtop/model"
)

// Poller reads snapshots of one cluster. Its reads must not overlap.
type Poller struct {
	admin *admin.Client
	grace time.Duration
	// scope outlives a refresh, so that a slow broker's answer can serve the next.
	scope context.Context
	end   context.CancelFunc
	memory
}

// memory is what one refresh leaves for the next.
type memory struct {
	// previous has the logs of lastTable. Nothing uses spareTable.
	previous              *model.Snapshot
	lastTable, spareTable *partitionTable
	coordinators          jobs.Scheduler[admin.BrokerGroups]
	leaders               jobs.Scheduler[[]admin.Log]
	// goneOnce has the groups that were reported gone by the last refresh only, which is not yet believed.
	goneOnce map[string]bool
	// absent says why Metadata leaves out partitions that groups refer to.
	absent map[model.TopicPartition]model.Status
	// askedLogs has the question to each leader that is yet to answer.
	askedLogs map[int32]*leaderLogs
	// offsetsTopicHidden means that the cluster has groups and does not show where it keeps them.
	offsetsTopicHidden bool
}

func newMemory(clusterID string) memory {
	return memory{previous: &model.Snapshot{ClusterID: clusterID}, lastTable: &partitionTable{}, spareTable: &partitionTable{}, askedLogs: map[int32]*leaderLogs{}}
}

// New returns a poller that the caller must close. Once one broker has answered,
// a refresh waits about grace longer for the others.
func New(cluster *conn.Cluster, grace time.Duration) *Poller {
	scope, end := context.WithCancel(context.Background())
	return &Poller{admin: admin.New(cluster.NewPool(0)), grace: grace, scope: scope, end: end, memory: newMemory("")}
}

// Admin is the poller's client, which knows the leaders of the last refresh. Others that read
// after it may use it too, which spares the brokers and a slow link a second set of connections.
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
	table    *partitionTable
	// askedTopics are those that the first Metadata request named, if it did not ask for all.
	askedTopics map[string]bool
	// brokerFailed means that a request to some broker ended in an error.
	brokerFailed bool
}

// Read makes one refresh. It fails only if no broker answers, from its start or by its end; anything
// less is among the snapshot's problems. The caller may still write to the
// snapshot's Topics and Groups, and through [model.Group.EditRows] to all but the commits, until it reads again.
func (p *Poller) Read(ctx context.Context, focus model.Focus) (*model.Snapshot, error) {
	r := &refresh{Poller: p, focus: focus, snapshot: &model.Snapshot{Time: time.Now()}}
	if err := r.readMetadata(ctx); err != nil {
		return nil, err
	}
	if r.snapshot.ClusterID != p.previous.ClusterID {
		p.cancelJobs()
		p.memory = newMemory(r.snapshot.ClusterID)
	}
	current := r.readGroups(ctx)
	r.readMissingTopics(ctx, current)
	r.readLogsAndPartitions(ctx, current)
	if err := r.confirmCluster(ctx); err != nil {
		p.cancelJobs()
		return nil, err
	}
	r.reportRows(current)
	p.previous, p.lastTable, p.spareTable = r.snapshot, r.table, p.lastTable.asSpare()
	return r.snapshot, nil
}

// confirmCluster tells a failed broker from a cluster that was lost during the refresh. The last
// snapshot is all that the user has during an outage, so it must not be a half-read one.
func (r *refresh) confirmCluster(ctx context.Context) (err error) {
	if r.brokerFailed {
		_, err = r.admin.Metadata(ctx)
	}
	return cmp.Or(context.Cause(ctx), err)
}

func (p *Poller) cancelJobs() {
	p.coordinators.Cancel()
	p.leaders.Cancel()
}
