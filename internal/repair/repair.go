// Package repair changes a group's offsets from outside the group. Keys and commands both come here.
//
// [Repairer.Preview] only reads, and gives a plan. [Repairer.Apply] takes that
// plan through fixed steps: wait until nothing consumes, check the plan against
// the commits as they are now, write the journal, copy what is skipped, write, read back.
package repair

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"lagtop/internal/repair/journal"
	"lagtop/kafka/conn"
	"lagtop/kafka/fetch"
	"lagtop/kafka/poll"
	"lagtop/kafka/write"
	"lagtop/model"
	"lagtop/model/plan"
	"lagtop/model/suggest"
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
	commits *write.Reader
	pool    *conn.Pool
	records *fetch.Reader

	polling sync.Mutex
	poller  *poll.Poller
	// writing is held for reading from a write until its outcome is in the journal.
	writing sync.RWMutex
}

// New returns a repairer that the caller must close. It connects to nothing yet.
func New(cluster *conn.Cluster, options Options) *Repairer {
	pool := cluster.NewPool(0)
	return &Repairer{
		cluster: cluster, options: options, commits: write.NewReader(cluster),
		pool: pool, records: fetch.NewReader(pool), poller: poll.New(cluster, cluster.Timeout()),
	}
}

// Close ends all reading at once, and waits for a write that is under way to be journalled.
func (r *Repairer) Close() {
	r.poller.Close()
	r.pool.Close()
	r.commits.Close()
	r.writing.Lock()
	defer r.writing.Unlock()
}

// sight is one look at a group.
type sight struct {
	snapshot *model.Snapshot
	group    *model.Group
	// commits were read after the group's members.
	commits model.Commits
	at      time.Time
}

// errUnsettled is a coordinator's silence, which may pass.
var errUnsettled = errors.New("no coordinator answers for the group")

func (r *Repairer) snapshot(ctx context.Context, focus model.Focus) (*model.Snapshot, error) {
	r.polling.Lock()
	defer r.polling.Unlock()
	return r.poller.Read(ctx, focus)
}

func (r *Repairer) look(ctx context.Context, group string) (*sight, error) {
	focus := model.Focus{Named: []string{group}, Only: true}
	snapshot, err := r.snapshot(ctx, focus)
	if err == nil && snapshot.Group(group).Status == model.GroupStale {
		// The poller believes that a group is gone only when told so twice.
		snapshot, err = r.snapshot(ctx, focus)
	}
	if err != nil {
		return nil, err
	}
	s := &sight{snapshot: snapshot, group: snapshot.Group(group)}
	switch err = plan.Supported(s.group); {
	case err != nil:
	case s.group.Status == model.GroupOK:
		s.commits, err = r.commits.Commits(ctx, group)
	case s.group.Status != model.GroupNotFound && len(snapshot.Problems) > 0:
		err = fmt.Errorf("%w: %s", errUnsettled, snapshot.Problems[0].Message)
	case s.group.Status != model.GroupNotFound:
		err = errUnsettled
	}
	s.at = time.Now()
	return s, err
}

// existing is look for a group that must exist.
func (r *Repairer) existing(ctx context.Context, group string) (*sight, error) {
	s, err := r.look(ctx, group)
	if err == nil && s.group.Status == model.GroupNotFound {
		err = r.unknownGroup(ctx, group)
	}
	return s, err
}

// UnknownGroupError is a name that no group of the cluster has.
type UnknownGroupError struct {
	Name, hint string
}

func (e *UnknownGroupError) Error() string {
	return fmt.Sprintf("there is no group %q%s", e.Name, e.hint)
}

func (r *Repairer) unknownGroup(ctx context.Context, name string) error {
	unknown := &UnknownGroupError{Name: name}
	if all, err := r.snapshot(ctx, model.Focus{}); err == nil {
		unknown.hint = suggest.Hint(name, all.GroupNames())
	}
	return unknown
}

// Export returns a group's commits, whether or not it is running. partial means
// that it also reads topics that we may not describe.
func (r *Repairer) Export(ctx context.Context, group string) (commits model.Commits, partial bool, err error) {
	s, err := r.existing(ctx, group)
	if err != nil {
		return nil, false, err
	}
	return s.commits, hidesTopics(s.group), nil
}

func hidesTopics(g *model.Group) bool {
	for i := range g.Rows {
		if g.Rows[i].Fault == model.StatusDenied {
			return true
		}
	}
	return g.MembersHidden
}

// Journal is the cluster's record of changes.
func (r *Repairer) Journal(ctx context.Context) (*journal.Journal, error) {
	id, err := r.commits.ClusterID(ctx)
	return journal.New(r.options.StateDir, id), err
}
