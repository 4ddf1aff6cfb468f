// Package rebuild finds out what a group's lag was before the watch.
//
// At each point of a grid of times (grid.go), ListOffsets by time gives where every log ended (ends.go), and
// where the offsets topic stood. The group's commit is its last one before that (commits.go). A small
// offsets topic is read whole. A large one is read only just before each point, and further back where
// that shows no commit (sample.go). Every sixth point comes first, so that a chart has something to show (job.go).
package rebuild

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"lagtop/kafka/admin"
	"lagtop/kafka/conn"
	"lagtop/kafka/jobs"
	"lagtop/model"
)

// maxKept is how many groups' pasts the snapshots of a watch carry: those that were wanted last.
const maxKept = 8

// Rebuilder annotates the snapshots of one cluster. Its calls must not overlap.
type Rebuilder struct {
	admin   *admin.Client
	options Options
	scope   context.Context
	end     context.CancelFunc

	groups map[string]*group
	// running is the group whose next pass is under way, if jobs is busy.
	running *group
	jobs    jobs.Scheduler[*model.Rebuilt]
	// shared is nil once a group has changed.
	shared []model.Rebuilt
	waited bool
}

// group is one whose past has been wanted.
type group struct {
	// job is nil once it has made its last pass.
	job *job
	// request is the latest. The first has the logs' ends against which time stamps are checked.
	request, first request
	rebuilt        *model.Rebuilt
	// wantedAt is the time of the last snapshot for which it was.
	wantedAt time.Time
	// retries counts the jobs that were started because the last one left something in doubt.
	retries int
}

// New returns a rebuilder that the caller must close. It connects only once there is something to read.
func New(cluster *conn.Cluster, options Options) *Rebuilder {
	scope, end := context.WithCancel(context.Background())
	return &Rebuilder{admin: admin.New(cluster.NewPool(0)), options: options, scope: scope, end: end, groups: map[string]*group{}}
}

// Close ends the reading and closes the connections.
func (r *Rebuilder) Close() {
	r.end()
	r.admin.Pool().Close()
}

// Annotate sets the snapshot's Rebuilt to what is known, and starts on what the focus wants. It needs
// the snapshot's OffsetLog, and waits only as [Options] say.
func (r *Rebuilder) Annotate(ctx context.Context, snapshot *model.Snapshot, focus model.Focus) {
	switch {
	case r.options.Wait == 0:
		r.jobs.Collect(r.finishPass)
		r.startPass(snapshot, focus)
	case !r.waited:
		r.rebuildAll(ctx, snapshot, focus)
		r.waited = true
	}
	if r.shared == nil {
		for _, g := range r.groups {
			if g.rebuilt != nil {
				r.shared = append(r.shared, *g.rebuilt)
			}
		}
		slices.SortFunc(r.shared, func(a, b model.Rebuilt) int { return strings.Compare(a.Group, b.Group) })
	}
	snapshot.Rebuilt = r.shared
}

func (r *Rebuilder) finishPass(done *jobs.Job[*model.Rebuilt]) {
	g := r.running
	g.rebuilt, r.running, r.shared = done.Result, nil, nil
	if !g.rebuilt.Pending {
		g.job = nil
	}
}

// startPass starts the next pass for the first wanted group that needs one. One for a group that is no longer wanted is given up.
func (r *Rebuilder) startPass(snapshot *model.Snapshot, focus model.Focus) {
	wanted := slices.Compact(slices.Concat([]string{focus.Charted}, focus.Named))
	wanted = slices.DeleteFunc(wanted, func(name string) bool { return !r.canRebuild(snapshot, name) })
	wanted = wanted[:min(len(wanted), maxKept)]
	for _, name := range wanted {
		if r.groups[name] == nil {
			r.groups[name] = &group{}
		}
		r.groups[name].wantedAt = snapshot.Time
	}
	if g := r.running; g != nil && !g.wantedAt.Equal(snapshot.Time) {
		r.jobs.Cancel()
		g.job, g.request, r.running = nil, request{}, nil
	}
	r.forgetOldest()
	for _, name := range wanted {
		if r.running != nil {
			return
		}
		g := r.groups[name]
		r.plan(g, snapshot, r.options.request(snapshot, name, focus))
		if j := g.job; j != nil {
			r.running = g
			r.jobs.Start(r.scope, 0, func(ctx context.Context) (*model.Rebuilt, error) {
				defer r.options.OnPass()
				ctx, cancel := context.WithTimeout(ctx, maxPassTime)
				defer cancel()
				return j.pass(ctx), nil
			})
		}
	}
}

// canRebuild is false while the group's verdict waits for the offsets topic, which comes first.
func (r *Rebuilder) canRebuild(snapshot *model.Snapshot, name string) bool {
	g, past := snapshot.Group(name), snapshot.PastOf(name)
	awaitsPast := r.options.Wait == 0 && past != nil && past.Pending
	if g == nil || awaitsPast && r.groups[name] == nil {
		return false
	}
	rows := len(rowsOf(g))
	return rows > 0 && rows*(coarseStride+1) <= r.options.LookUps
}

// plan gives a group a new job if more is wanted than the last one was asked for, or that one left something in doubt.
func (r *Rebuilder) plan(g *group, snapshot *model.Snapshot, next request) {
	last := g.request
	if g.first.at.IsZero() {
		g.first = next
	}
	switch {
	case next.span > last.span, next.budget > last.budget && g.job == nil && lacksCommits(g.rebuilt):
		g.retries = 0
	case g.job != nil:
		return
	case next.span > watchedSpan && next.at.Sub(last.at) > watchedSpan*3/4:
	case g.retries < maxRetries && isInDoubt(g.rebuilt, last, next):
		g.retries++
		next.checksTimestamps = true
	default:
		return
	}
	next.checksTimestamps = next.checksTimestamps || last.checksTimestamps
	next.span, next.budget = max(next.span, last.span), max(next.budget, last.budget)
	g.job, g.request = newJob(r.admin, snapshot, next, g.first), next
}

func lacksCommits(rebuilt *model.Rebuilt) bool {
	return rebuilt.Estimated || slices.Contains(rebuilt.Gaps, model.GapUnread)
}

// isInDoubt reports whether a broker failed a while ago, or records have come to a log that seemed to be quiet.
func isInDoubt(rebuilt *model.Rebuilt, last, next request) bool {
	if slices.Contains(rebuilt.Gaps, model.GapFailed) {
		return next.at.Sub(last.at) > retryFailed
	}
	return !last.checksTimestamps && hasStoppedBeingQuiet(rebuilt, last.rows, next.rows)
}

func (r *Rebuilder) forgetOldest() {
	for len(r.groups) > maxKept {
		oldest := slices.MinFunc(slices.Collect(maps.Keys(r.groups)), func(a, b string) int { return r.groups[a].wantedAt.Compare(r.groups[b].wantedAt) })
		delete(r.groups, oldest)
		r.shared = nil
	}
}

// rebuildAll makes the coarse pass for every group, and then the fine one, for as long as it may wait.
func (r *Rebuilder) rebuildAll(ctx context.Context, snapshot *model.Snapshot, focus model.Focus) {
	ctx, cancel := context.WithTimeout(ctx, r.options.Wait)
	defer cancel()
	var requests []request
	for i := range snapshot.Groups {
		if g := &snapshot.Groups[i]; r.options.Wants(g, snapshot.Time) && r.canRebuild(snapshot, g.Name) {
			requests = append(requests, r.options.request(snapshot, g.Name, focus))
		}
	}
	for _, request := range requests {
		request.budget = r.options.Budget / int64(min(len(requests), maxBudgetShares))
		r.groups[request.group] = &group{job: newJob(r.admin, snapshot, request, request)}
	}
	for range passes {
		for _, request := range requests {
			if g := r.groups[request.group]; ctx.Err() == nil {
				g.rebuilt = g.job.pass(ctx)
			}
		}
	}
	for _, g := range r.groups {
		g.job = nil
	}
}
