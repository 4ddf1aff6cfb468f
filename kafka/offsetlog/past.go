package offsetlog

import (
	"context"
	"maps"
	"slices"
	"time"

	"lagtop/kafka/admin"
	"lagtop/kafka/jobs"
	"lagtop/model"
)

// pasts puts together what is known of groups from before the watch.
type pasts struct {
	// read has what the offsets topic shows, and undated the moves for which the logs' ends are yet to be asked.
	read    map[string]model.GroupPast
	undated []rowMoves
	mirrors mirrors
	// sampled has the groups whose last runs have been looked for, and sampling those for which that is under way.
	sampled  map[string]bool
	sampling []stop
	// sampleBytesLeft is not refilled, since only stops from before the watch are sampled.
	sampleBytesLeft int64
	// lookUps runs one job of each kind. Its result applies what it has found.
	lookUps jobs.Scheduler[func()]

	// shared is what snapshots get. It stands until something has changed, or other groups are pending.
	shared  []model.GroupPast
	changed bool
	pending []string
}

// The kinds of look-up.
const (
	lookUpEnds = iota
	lookUpMirrors
	lookUpLastRuns
)

// add takes in what a backfill has seen.
func (p *pasts) add(signs *pastSigns, snapshot *model.Snapshot) {
	for name, g := range signs.groups {
		if len(g.signs) == 0 {
			continue
		}
		now := snapshot.Group(name)
		past := model.GroupPast{Group: name, Activity: signs.activity(g, now)}
		p.read[name], p.changed = past.With(p.read[name]), true
		for partition, m := range g.moves {
			if now == nil || len(m.commits) < 2 {
				continue
			}
			if row := now.Row(partition); row != nil && hasBacklog(row, snapshot.Time) {
				p.undated = append(p.undated, rowMoves{now, row, m.commits})
			}
		}
	}
}

func (p *pasts) apply(job *jobs.Job[func()]) {
	job.Result()
	p.changed = true
}

// startLookUps asks, in the background, for what the offsets topic does not tell. done is called after each that may have found something.
func (p *pasts) startLookUps(ctx context.Context, client *admin.Client, snapshot *model.Snapshot, focus model.Focus, done func()) {
	if len(p.undated) > 0 && !p.lookUps.Busy(lookUpEnds) {
		moves := mostUseful(p.undated, focus)
		p.undated = nil
		p.lookUps.Start(ctx, lookUpEnds, func(ctx context.Context) (func(), error) {
			defer done()
			dated := dateMoves(ctx, client, moves)
			return func() { p.addMoves(dated) }, nil
		})
	}
	if !p.lookUps.Busy(lookUpLastRuns) {
		p.sampling = p.unexplainedStops(snapshot, focus)
		if stops, budget := p.sampling, p.sampleBytesLeft; len(stops) > 0 {
			p.lookUps.Start(ctx, lookUpLastRuns, func(ctx context.Context) (func(), error) {
				found := sampleRuns(ctx, client, stops, budget)
				if len(found.runs) > 0 {
					defer done()
				}
				return func() { p.addSamples(found) }, nil
			})
		}
	}
	if p.lookUps.Busy(lookUpMirrors) {
		return
	}
	if topics := p.mirrors.due(snapshot, focus); len(topics) > 0 {
		p.lookUps.Start(ctx, lookUpMirrors, func(ctx context.Context) (func(), error) {
			defer done()
			found := readCheckpoints(ctx, client, topics)
			return func() { p.mirrors.add(found) }, nil
		})
	}
}

// share returns the past for a snapshot, with what that already has.
func (p *pasts) share(snapshot *model.Snapshot) []model.GroupPast {
	pending := p.pendingGroups(snapshot)
	if !p.changed && slices.Equal(pending, p.pending) {
		return p.shared
	}
	p.shared = p.combine(snapshot.Past, pending)
	p.changed, p.pending = false, pending
	return p.shared
}

// combine gives each group's past from all sources, by group.
func (p *pasts) combine(remembered []model.GroupPast, pending []string) []model.GroupPast {
	names := slices.AppendSeq(slices.AppendSeq(slices.Clone(pending), maps.Keys(p.read)), maps.Keys(p.mirrors.aliases))
	for i := range remembered {
		names = append(names, remembered[i].Group)
	}
	slices.Sort(names)
	names = slices.Compact(names)
	isPending, earlier := model.WalkNames(slices.Sorted(slices.Values(pending))), model.WalkPast(remembered)
	all := make([]model.GroupPast, len(names))
	for i, name := range names {
		past := p.read[name]
		past.Group, past.Pending = name, isPending.To(name) != nil
		past.MirroredFrom.Value, past.MirroredFrom.Known = p.mirrors.aliases[name]
		if old := earlier.To(name); old != nil {
			past = past.With(*old)
		}
		all[i] = past
	}
	return all
}

// pendingGroups are those of which more is about to be known.
func (p *pasts) pendingGroups(snapshot *model.Snapshot) (pending []string) {
	log, awaitsCheckpoints := &snapshot.OffsetLog, p.lookUps.Busy(lookUpMirrors) && p.mirrors.readAt.IsZero()
	if awaitsCheckpoints || slices.ContainsFunc(log.Coverage, model.Coverage.Pending) {
		for i := range snapshot.Groups {
			g := &snapshot.Groups[i]
			beingRead := len(log.Coverage) > 0 && log.Covers(g.Name).Pending()
			if beingRead || awaitsCheckpoints && neverJoined(g) {
				pending = append(pending, g.Name)
			}
		}
	}
	for _, s := range p.sampling {
		pending = append(pending, s.group)
	}
	return pending
}

// awaitLookUps waits for those under way, for at most that long.
func (p *pasts) awaitLookUps(ctx context.Context, wait time.Duration) {
	ctx, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	p.lookUps.Wait(ctx, nil, p.apply)
}
