package offsetlog

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"lagtop/kafka/admin"
	"lagtop/kafka/jobs"
	"lagtop/model"
)

// pasts puts together what is known of groups from before the watch.
type pasts struct {
	// read has what the offsets topic shows. It is sorted, and replaced and never changed.
	read []model.GroupPast
	// undated are the moves for which the logs' ends are yet to be asked.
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

// add takes in what some backfills have seen, oldest first.
func (p *pasts) add(backfills []*pastSigns, snapshot *model.Snapshot) {
	type groupSeen struct {
		name     string
		signs    *groupSigns
		backfill int
	}
	var all []groupSeen
	for i, backfill := range backfills {
		all = slices.Grow(all, len(backfill.groups))
		for name, g := range backfill.groups {
			if len(g.signs) > 0 {
				all = append(all, groupSeen{name, g, i})
			}
		}
	}
	slices.SortFunc(all, func(a, b groupSeen) int { return cmp.Or(strings.Compare(a.name, b.name), a.backfill-b.backfill) })
	news, polled := make([]model.GroupPast, 0, len(all)), snapshot.WalkGroups()
	for _, seen := range all {
		now, earlier := polled.To(seen.name), model.GroupPast{}
		if now != nil {
			seen.name = now.Name // one copy of a name is quicker to compare than two
			p.addUndated(seen.signs, now, snapshot.Time)
		}
		if last := len(news) - 1; last >= 0 && news[last].Group == seen.name {
			earlier, news = news[last], news[:last]
		}
		news = append(news, model.GroupPast{Group: seen.name, Activity: backfills[seen.backfill].activity(seen.signs, now)}.With(earlier))
	}
	p.addRead(news)
}

// addRead takes one past for a group at most, in any order.
func (p *pasts) addRead(news []model.GroupPast) {
	slices.SortFunc(news, byGroup)
	p.read, p.changed = model.JoinPasts(news, p.read), p.changed || len(news) > 0
}

func byGroup(a, b model.GroupPast) int { return strings.Compare(a.Group, b.Group) }

func (p *pasts) addUndated(signs *groupSigns, g *model.Group, now time.Time) {
	for partition, m := range signs.moves {
		if row := g.Row(partition); len(m.commits) > 1 && row != nil && hasBacklog(row, now) {
			p.undated = append(p.undated, rowMoves{g, row, m.commits})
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
	p.shared = model.JoinPasts(model.JoinPasts(p.notes(pending), p.read), snapshot.Past)
	p.changed, p.pending = false, pending
	return p.shared
}

// notes are what the offsets topic does not tell of some groups, by group.
func (p *pasts) notes(pending []string) []model.GroupPast {
	names := slices.AppendSeq(slices.Clone(pending), maps.Keys(p.mirrors.aliases))
	slices.Sort(names)
	names = slices.Compact(names)
	notes, isPending := make([]model.GroupPast, len(names)), model.WalkNames(slices.Sorted(slices.Values(pending)))
	for i, name := range names {
		alias, known := p.mirrors.aliases[name]
		notes[i] = model.GroupPast{Group: name, Pending: isPending.To(name) != nil, MirroredFrom: model.Maybe[string]{Value: alias, Known: known}}
	}
	return notes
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
