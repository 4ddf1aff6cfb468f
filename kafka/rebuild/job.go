package rebuild

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"lagtop/kafka/admin"
	"lagtop/kafka/offsetlog"
	"lagtop/model"
)

// passes is how many a job makes: a coarse one and a fine one.
const passes = 2

var errClosed = errors.New("the offsets topic cannot be read")

// job rebuilds one group's past. It serves one goroutine at a time.
type job struct {
	admin *admin.Client
	request
	// earlier is the group's first request.
	earlier request
	grid    grid
	// ends has a listing for each row, and offsetsTopic that of the group's partition there.
	ends          []listing
	offsetsTopic  listing
	sampler       sampler
	oldTimestamps map[model.TopicPartition]bool
	coarse        *model.Rebuilt
}

func newJob(client *admin.Client, snapshot *model.Snapshot, r, earlier request) *job {
	j := &job{admin: client, request: r, earlier: earlier, grid: newGrid(r.at, r.span, r.lookUps/len(r.rows))}
	for i := range r.rows {
		j.ends = append(j.ends, listing{r.rows[i].TopicPartition, make([]*admin.Listed, j.grid.points)})
	}
	j.sampler = sampler{commitLog: newCommitLog(j.grid, r.rows), rows: r.rows, now: r.at, budget: r.budget, windows: make([]int64, j.grid.points)}
	if past := snapshot.PastOf(r.group); past != nil && past.Activity.Complete && len(past.Activity.Runs) > 0 {
		j.sampler.born = past.Activity.Runs[0].From.Add(-settleTime)
	}
	log := &snapshot.OffsetLog
	if len(log.Coverage) == 0 {
		j.sampler.err = errClosed
		return j
	}
	j.sampler.scanner = offsetlog.NewScanner(client, log.Placement.Partition(r.group, len(log.Coverage)), r.group)
	j.offsetsTopic = listing{j.sampler.scanner.Partition(), make([]*admin.Listed, j.grid.points)}
	return j
}

// pass makes the next one, and returns what is known after it. What fails or is cut short by ctx becomes a gap.
func (j *job) pass(ctx context.Context) *model.Rebuilt {
	if j.coarse == nil {
		if j.checksTimestamps {
			j.oldTimestamps = withOldTimestamps(ctx, j.admin, j.earlier, j.request)
		}
		j.findOffsetsTopic(ctx)
		if points := j.grid.every(coarseStride); j.list(ctx, points) {
			j.sampler.readAround(ctx, points, j.budget/coarseWholeShare)
			j.sampler.readBefore(ctx, map[int]bool{0: true}, j.budget)
		}
		j.coarse = j.assemble(coarseStride)
		j.coarse.Pending = true
		return j.coarse
	}
	points := j.grid.every(1)
	readable := j.list(ctx, points)
	if ctx.Err() != nil {
		coarse := *j.coarse
		coarse.Pending = false
		return &coarse
	}
	if readable {
		j.sampler.readAround(ctx, points, j.budget/wholeShare)
		j.sampler.refine(ctx)
	}
	return j.assemble(1)
}

func (j *job) findOffsetsTopic(ctx context.Context) {
	s, name := &j.sampler, j.offsetsTopic.TopicPartition
	if s.err != nil {
		return
	}
	start := j.admin.ListOffsets(ctx, []model.TopicPartition{name}, admin.Start())[name]
	end := j.admin.ListOffsets(ctx, []model.TopicPartition{name}, admin.End())[name]
	s.start, s.end, s.err = start.Offset.Value(), end.Offset.Value(), cmp.Or(start.Err, end.Err)
}

// list asks where the logs and the offsets topic stood at some points, and reports whether the latter can be read.
func (j *job) list(ctx context.Context, points []int) bool {
	s := &j.sampler
	if s.err != nil {
		list(ctx, j.admin, j.grid, j.ends, points)
		return false
	}
	list(ctx, j.admin, j.grid, append(slices.Clip(j.ends), j.offsetsTopic), points)
	for _, i := range points {
		listed := j.offsetsTopic.points[i]
		s.positions[i], s.err = s.end, cmp.Or(s.err, listed.Err)
		if listed.Offset.Known() {
			s.positions[i] = min(s.end, listed.Offset.Value())
		}
	}
	s.placed = s.err == nil
	return s.placed
}

// assemble puts together the points that are stride apart.
func (j *job) assemble(stride int) *model.Rebuilt {
	points := j.grid.every(stride)
	rebuilt := &model.Rebuilt{Group: j.group, From: j.grid.from, Step: j.grid.time(stride).Sub(j.grid.from), Gaps: make([]model.GapReason, len(points))}
	cadence := 0 // silences are inferred only where every point has its position
	if stride == 1 {
		cadence = j.sampler.cadence()
	}
	for r := range j.rows {
		rebuilt.Partitions = append(rebuilt.Partitions, j.assembleRow(rebuilt, r, points, cadence))
	}
	for i := range points {
		if rebuilt.Gaps[i] == 0 && !rebuilt.Lag(i).Known {
			rebuilt.Gaps[i] = model.GapNoCommit
		}
	}
	return rebuilt
}

// assembleRow also notes the row's gaps in rebuilt.
func (j *job) assembleRow(rebuilt *model.Rebuilt, r int, points []int, cadence int) model.RebuiltPartition {
	row, s := &j.rows[r], &j.sampler
	p := model.RebuiltPartition{TopicPartition: row.TopicPartition, Committed: make([]model.Offset, len(points)), End: make([]model.Offset, len(points))}
	brackets := s.brackets(row, j.at)
	for i, point := range points {
		var c commit
		if s.placed {
			c = s.commitAt(point, row.TopicPartition, brackets[point], cadence)
		}
		end, gap := j.ends[r].end(point, row, c, j.at)
		if j.oldTimestamps[row.TopicPartition] {
			gap = model.GapTimestamps
		}
		if lacksOnlyCommit := c.basis == unknown && gap == 0; lacksOnlyCommit && s.placed && j.wasCaughtUp(r, point, brackets[point]) {
			c = commit{end, inferred}
		}
		switch c.basis {
		case absent:
			p.Absent = i + 1
			continue
		case unknown:
			rebuilt.Gaps[i] = max(rebuilt.Gaps[i], j.whyUnknown(point))
		case inferred, read:
			p.Committed[i], rebuilt.Estimated = model.OffsetOf(c.offset), rebuilt.Estimated || c.basis == inferred
		}
		if gap == 0 {
			p.End[i] = model.OffsetOf(end)
		}
		rebuilt.Gaps[i] = max(rebuilt.Gaps[i], gap)
	}
	return p
}

// wasCaughtUp reports whether a row whose commit is unknown had nothing to read: an earlier commit had reached the end, or
// the log had been quiet all along and the group busy with others. Many clients commit only the partitions that have moved.
func (j *job) wasCaughtUp(r, point int, b bracket) bool {
	row, ends := &j.rows[r], j.ends[r]
	end := ends.offset(point, row)
	if b.before.exists() {
		return b.before.offset >= end
	}
	quiet := ends.points[0].Err == nil && ends.offset(0, row) == end
	return quiet && b.after.offset >= end && slices.Contains(j.sampler.active[max(0, point-coarseStride):point+1], true)
}

func (j *job) whyUnknown(point int) model.GapReason {
	switch s := &j.sampler; {
	case errors.Is(s.err, errClosed), admin.Denied(s.err):
		return model.GapClosed
	case s.err != nil && !errors.Is(s.err, context.DeadlineExceeded):
		return model.GapFailed
	case s.placed && s.covered.contains(s.start, s.positions[point]):
		return model.GapCompacted
	}
	return model.GapUnread
}
