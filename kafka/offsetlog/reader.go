// Package offsetlog reads __consumer_offsets, where coordinators record every
// commit and every change of membership, and adds what it finds to snapshots.
//
// Reading happens in the background, in one job a broker for each refresh, and
// a snapshot gets whatever has arrived; so no lag figure ever waits for it.
//
// The topic can be huge. Each partition's past is read newest first, within a byte
// budget (backfill.go), and then its end is followed (partition.go). Its
// [model.Coverage] says from when on nothing is missing. Either way a parser turns
// any range of offsets into entries (parse.go), and commits become a trail for each partition.
//
// A backfill also notes each group's signs of life (signs.go), which become its [model.GroupPast]
// (past.go). For groups with a backlog it looks further back than the timeline goes (lookback.go),
// and where that does not reach a group's last run, it samples the time before the backlog began (lastrun.go).
package offsetlog

import (
	"context"
	"maps"
	"slices"
	"time"

	"lagtop/kafka/admin"
	"lagtop/kafka/fetch"
	"lagtop/kafka/jobs"
	"lagtop/model"
)

// retryDenied is how long a denial stands. Brokers log each one.
const retryDenied = 10 * time.Minute

// Options say how much to read, and whether to wait for it.
type Options struct {
	// Since is how far before the first snapshot the timeline should begin.
	Since time.Duration
	// Budget is the bytes to spend on the past of a named group's partition, and on all others together.
	Budget int64
	// LookBack is the further bytes to spend on groups with a backlog, beyond Since too. One partition may have a quarter.
	// Samples of last runs may take as much again, and a named group's more.
	LookBack int64
	// AllIdle looks back for every group without members, with a backlog or not.
	AllIdle bool
	// Wait is how long the first snapshot may wait for the past, and then again for the logs' ends in it. What has been read by then is used.
	Wait time.Duration
	// OnPast, if set, is called on any goroutine when the next snapshot would know more of the past of a group that may alarm.
	OnPast func()
	// OnThrottle, if set, is called on any goroutine when a quota delays the reading. Such delays then add to Wait.
	OnThrottle func()
}

// Reader follows the offsets topic of one cluster. Its calls must not overlap.
type Reader struct {
	admin     *admin.Client
	options   Options
	scope     context.Context
	end       context.CancelFunc
	jobs      jobs.Scheduler[*job]
	recycler  fetch.Recycler
	allowance allowance
	pasts     pasts
	// topicState is nil until a snapshot has shown the topic.
	*topicState
}

// New returns a reader that the caller must close. The client stays the caller's.
func New(client *admin.Client, options Options) *Reader {
	scope, end := context.WithCancel(context.Background())
	if options.OnPast == nil {
		options.OnPast = func() {}
	}
	return &Reader{
		admin: client, options: options, scope: scope, end: end,
		allowance: allowance{total: options.LookBack},
		pasts:     pasts{sampled: map[string]bool{}, sampleBytesLeft: options.LookBack, changed: true},
	}
}

// Close ends the reading.
func (r *Reader) Close() { r.end() }

// Annotate fills in a snapshot's OffsetLog, its Past and its rows' CommittedAt with what has been read, and starts reading
// for the next. It waits only as [Options] say. The Past that snapshots come with is what is remembered, and must not change.
func (r *Reader) Annotate(ctx context.Context, snapshot *model.Snapshot, focus model.Focus) {
	r.AnnotateAfter(ctx, snapshot, focus, func() {})
}

// AnnotateAfter is [Reader.Annotate] after one call of prepare, which may give the snapshot its Past and the rows their heads.
// A reading that the snapshot waits for goes on meanwhile.
func (r *Reader) AnnotateAfter(ctx context.Context, snapshot *model.Snapshot, focus model.Focus, prepare func()) {
	waits := r.topicState == nil && r.options.Wait > 0
	r.pasts.lookUps.Collect(r.pasts.apply)
	r.addOffsetLog(ctx, snapshot, focus, waits, prepare)
	if r.options.LookBack > 0 {
		r.pasts.startLookUps(r.scope, r.admin, snapshot, focus, r.options.OnPast)
	}
	if waits {
		r.pasts.awaitLookUps(ctx, r.options.Wait)
	}
	snapshot.Past = r.pasts.share(snapshot)
}

func (r *Reader) addOffsetLog(ctx context.Context, snapshot *model.Snapshot, focus model.Focus, waits bool, prepare func()) {
	topic := snapshot.Topic(model.OffsetsTopic)
	if topic == nil || len(topic.Leaders) == 0 {
		if slices.ContainsFunc(snapshot.Groups, func(g model.Group) bool { return g.Described() }) {
			snapshot.OffsetLog.Closed = "the cluster does not show it to this user"
		}
		prepare()
		return
	}
	if r.topicState == nil || r.topicID != topic.ID || len(r.partitions) != len(topic.Leaders) {
		r.jobs.Cancel()
		r.topicState = newTopicState(topic, snapshot.Time.Add(-r.options.Since))
	}
	r.jobs.Collect(r.finishJob)
	if waits {
		r.readPast(ctx, snapshot, focus, prepare)
	} else {
		prepare()
		r.startJobs(snapshot, focus, nil)
	}
	snapshot.OffsetLog = r.offsetLog(snapshot, !waits, &r.pasts)
	dateCommits(snapshot, r.previous)
	r.previous = snapshot
}

// startJobs starts one on each idle broker. limit is nil unless a snapshot waits for them.
func (r *Reader) startJobs(snapshot *model.Snapshot, focus model.Focus, limit *deadline) {
	if r.denied != "" && snapshot.Time.Sub(r.deniedAt) < retryDenied {
		return
	}
	r.planLookBacks(snapshot)
	r.startPlanned(r.planJobs(snapshot, focus, limit != nil), limit)
}

func (r *Reader) startPlanned(byBroker map[int32]*job, limit *deadline) {
	for _, broker := range slices.Sorted(maps.Keys(byBroker)) {
		j := byBroker[broker]
		j.awaited = limit != nil
		j.askRetention, r.askedRetention = !r.askedRetention, true
		if notify := r.options.OnThrottle; notify != nil {
			j.onThrottle = func(delay time.Duration) {
				limit.extend(delay)
				notify()
			}
		}
		r.jobs.Start(r.scope, broker, func(ctx context.Context) (*job, error) {
			if j.awaited {
				ctx = limit.ctx
			}
			err := j.run(ctx)
			if j.hasReadPast() {
				r.options.OnPast()
			}
			return j, err
		})
	}
}

// planJobs shares the partitions that are due among their leaders.
func (r *Reader) planJobs(snapshot *model.Snapshot, focus model.Focus, allUrgent bool) map[int32]*job {
	wanted := filter{horizon: r.horizon}
	if focus.Only {
		wanted.only = map[string]bool{}
		for _, group := range focus.Named {
			wanted.only[group] = true
		}
	}
	leaders, named := snapshot.Topic(model.OffsetsTopic).Leaders, r.partitionsOf(focus.Named, snapshot.ClusterID)
	byBroker := map[int32]*job{}
	r.rotation++ // a fetch serves partitions in order, so each takes its turn at the front
	for i := range r.partitions {
		p := r.partitions[(i+r.rotation)%len(r.partitions)]
		leader := leaders[p.number]
		leaderIdle := leader != model.NoLeader && !r.jobs.Busy(leader)
		due := !p.inJob && !snapshot.Time.Before(p.retryAt)
		if inFocus := named[p.number] || !focus.Only; !leaderIdle || !due || !inFocus {
			continue
		}
		if byBroker[leader] == nil {
			byBroker[leader] = &job{admin: r.admin, recycler: &r.recycler, broker: leader, now: snapshot.Time, wanted: wanted}
		}
		j := byBroker[leader]
		p.inJob, p.budget = true, r.options.Budget/int64(len(r.partitions))
		switch {
		case named[p.number]:
			p.giveNamedBudget(r.options.Budget, r.horizon)
			j.urgent = slices.Insert(j.urgent, 0, p)
		case allUrgent, p.awaitsLookBack():
			j.urgent = append(j.urgent, p)
		default:
			j.others = append(j.others, p)
		}
	}
	return byBroker
}

func (r *Reader) finishJob(done *jobs.Job[*job]) {
	j := done.Result
	for _, p := range slices.Concat(j.urgent, j.others) {
		p.inJob = false
	}
	for _, u := range j.updates {
		r.receive(u)
	}
	if j.askRetention {
		r.retention, r.askedRetention = j.retention, j.retentionAnswered
	}
	switch {
	case done.Err == nil:
		r.denied = ""
	case admin.Denied(done.Err):
		r.denied, r.deniedAt = admin.Explain(done.Err), j.now
	}
}
