package offsetlog

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"lagtop/kafka/admin"
	"lagtop/model"
	"lagtop/model/role"
)

// On a busy cluster a backfill does not reach the end of a run that stopped an hour ago. The first unread
// record tells when that was, so a few samples of the offsets topic can still show that it was a long one.
const (
	// sampleWindow is the time in which a running consumer is expected to commit.
	sampleWindow = 2 * time.Minute
	// A sample is read in steps of sampleStepBytes until it shows a commit, and for at most maxSampleBytes.
	sampleStepBytes, maxSampleBytes = 128 << 10, 4 << 20
	// maxStopAge is the age of a backlog from which its group is a leftover, whatever it was.
	maxStopAge = 24 * time.Hour
)

// sampleMinutes are how long before a stop the samples end. They are uneven, so that no schedule fits them all.
var sampleMinutes = [...]int{0, 7, 19, 33, 47, 60}

// stop is when a group of which no run is known left off reading.
type stop struct {
	group  string
	at     time.Time
	joined bool
	// partition is the group's in the offsets topic.
	partition int32
	named     bool
}

func (s stop) compare(other stop) int {
	switch {
	case s.named == other.named:
		return other.at.Compare(s.at)
	case s.named:
		return -1
	}
	return 1
}

// unexplainedStops returns those that have not been sampled yet, named groups' first and then the latest.
// Once the budget is spent, it returns only the former.
func (p *pasts) unexplainedStops(snapshot *model.Snapshot, focus model.Focus) (stops []stop) {
	if len(p.sampled) > 2*len(snapshot.Groups) {
		maps.DeleteFunc(p.sampled, func(name string, _ bool) bool { return snapshot.Group(name) == nil })
	}
	running := sync.OnceValue(func() map[string][]*role.Name { return runningReaders(snapshot) })
	lastShared := model.WalkPast(p.shared)
	for i := range snapshot.Groups {
		g := &snapshot.Groups[i]
		if !isEmpty(g) || hasRuns(lastShared.To(g.Name)) {
			continue
		}
		named := slices.Contains(focus.Named, g.Name)
		if affordable := p.sampleBytesLeft > 0 || named; !affordable || p.sampled[g.Name] || p.knowsRunOf(g.Name, snapshot) {
			continue
		}
		at, dated := stoppedAt(g, snapshot.Time).Get()
		coverage := snapshot.OffsetLog.Covers(g.Name)
		if beforeCoverage := !coverage.ReadAt.IsZero() && at.Before(coverage.Since); !dated || !beforeCoverage {
			continue
		}
		p.sampled[g.Name] = true
		if snapshot.Time.Sub(at) < maxStopAge && !mayBeLeftover(g, running()) {
			stops = append(stops, stop{g.Name, at, !neverJoined(g), snapshot.OffsetLog.PartitionOf(g.Name).Value, named})
		}
	}
	slices.SortFunc(stops, stop.compare)
	return stops
}

func (p *pasts) knowsRunOf(group string, snapshot *model.Snapshot) bool {
	return hasRuns(model.FindPast(p.read, group)) || hasRuns(snapshot.PastOf(group))
}

func hasRuns(past *model.GroupPast) bool { return past != nil && len(past.Activity.Runs) > 0 }

// stoppedAt is the time of the oldest unread record. A consumer that had kept up stopped about then.
func stoppedAt(g *model.Group, now time.Time) model.Maybe[time.Time] {
	var oldest time.Duration
	for i := range g.Rows {
		if r := &g.Rows[i]; hasBacklog(r, now) {
			oldest = max(oldest, r.Age(now).Value)
		}
	}
	return model.Maybe[time.Time]{Value: now.Add(-oldest).Round(0), Known: oldest > 0}
}

// mayBeLeftover reports whether a long run would not show a service: a tool made the group, or one of like name may have taken over.
func mayBeLeftover(g *model.Group, running map[string][]*role.Name) bool {
	name := role.ParseName(g.Name)
	return name.IsTool() || slices.ContainsFunc(running[g.Rows[0].Topic], name.IsLike)
}

// runningReaders has the names of the groups with members, by the topics that they read.
func runningReaders(snapshot *model.Snapshot) map[string][]*role.Name {
	readers := map[string][]*role.Name{}
	for i := range snapshot.Groups {
		g := &snapshot.Groups[i]
		if len(g.Members) == 0 {
			continue
		}
		name := role.ParseName(g.Name)
		for _, topic := range slices.Concat(g.Topics(), g.Members[0].Topics) {
			if g.ReadsTopic(topic) {
				readers[topic] = append(readers[topic], name)
			}
		}
	}
	return readers
}

// samples is what sampling some stops has found, and cost.
type samples struct {
	// runs has the long ones that ended in the stops, by group.
	runs  map[string]model.Run
	bytes int64
	// left are the stops that the budget did not pay for.
	left []stop
}

// sampleRuns always samples the first stop.
func sampleRuns(ctx context.Context, client *admin.Client, stops []stop, budget int64) samples {
	found := samples{runs: map[string]model.Run{}}
	for i, s := range stops {
		if i > 0 && found.bytes >= budget {
			found.left = stops[i:]
			break
		}
		scanner := NewScanner(client, s.partition, s.group)
		if run, isLong := sampleRun(ctx, client, scanner, s); isLong {
			found.runs[s.group] = run
		}
		found.bytes += max(scanner.Bytes, sampleStepBytes)
	}
	return found
}

// sampleRun finds a run if the group committed in every sample before the stop.
func sampleRun(ctx context.Context, client *admin.Client, scanner *Scanner, s stop) (run model.Run, found bool) {
	run = model.Run{To: s.at, Joined: s.joined, Moves: len(sampleMinutes)}
	for _, minutes := range sampleMinutes {
		until := s.at.Add(-time.Duration(minutes) * time.Minute)
		window := client.ListOffsetsByTime(ctx, []admin.Moment{{TopicPartition: scanner.Partition(), At: until.Add(-sampleWindow)}, {TopicPartition: scanner.Partition(), At: until}})
		at, committed := firstCommit(ctx, scanner, window[0].Offset, window[1].Offset).Get()
		if !committed {
			return model.Run{}, false
		}
		run.From = at
	}
	return run, true
}

// firstCommit is the time of the first one between two offsets. It is unknown if there is none, or after a failure.
func firstCommit(ctx context.Context, scanner *Scanner, from, until model.Offset) (at model.Maybe[time.Time]) {
	if !from.Known() || !until.Known() {
		return at
	}
	limit := scanner.Bytes + maxSampleBytes
	for next := from.Value(); next < until.Value() && scanner.Bytes < limit && !at.Known; {
		stepEnd := min(until.Value(), next+max(1, sampleStepBytes/scanner.RecordBytes()))
		var err error
		next, err = scanner.Scan(ctx, next, stepEnd, limit, func(c Commit) {
			if !at.Known && !c.Deleted {
				at = model.Some(c.At)
			}
		})
		if err != nil {
			break
		}
	}
	return at
}

func (p *pasts) addSamples(found samples) {
	p.sampling, p.sampleBytesLeft = nil, p.sampleBytesLeft-found.bytes
	for _, s := range found.left {
		delete(p.sampled, s.group)
	}
	var news []model.GroupPast
	for name, run := range found.runs {
		news = append(news, model.GroupPast{Group: name, Activity: model.Activity{Runs: []model.Run{run}}})
	}
	p.addRead(news)
}
