package offsetlog

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"lagtop/kafka/admin"
	"lagtop/model"
)

// Position is an offset that a group may or may not have committed past.
type Position struct {
	Group string
	model.TopicPartition
	Offset int64
}

// Moves are the latest commits of one group on one partition.
type Moves struct {
	// Commits are oldest first. Each but the oldest is the first commit of its offset. End is unknown.
	// None is missing between two: compaction removes only what precedes the oldest.
	Commits []model.PastCommit
}

// Passed says when the commit last went past an offset; unless exact, no later than then. ok is false if it is not past it.
func (m Moves) Passed(offset int64) (at time.Time, exact, ok bool) {
	first := len(m.Commits)
	for first > 0 && m.Commits[first-1].Offset > offset {
		first--
	}
	if first == len(m.Commits) {
		return time.Time{}, false, false
	}
	return m.Commits[first].At, first > 0, true
}

const (
	// passedBudget is the bytes that [CommitsPast] reads in all.
	passedBudget = 64 << 20
	// minMovesSpan is how much of each partition's commits it reads at least, which gives a pace.
	minMovesSpan = time.Minute
)

var errHidden = errors.New("the cluster does not show " + model.OffsetsTopic + " to this user")

// CommitsPast reads the offsets topic, newest first, until it shows when each position was passed or the budget is spent.
// What it returns holds after an error too.
func CommitsPast(ctx context.Context, client *admin.Client, positions []Position) (map[GroupPartition]Moves, error) {
	metadata, err := client.Metadata(ctx, model.OffsetsTopic)
	if err != nil {
		return nil, err
	}
	topic := metadata.Topic(model.OffsetsTopic)
	if topic == nil || len(topic.Leaders) == 0 {
		return nil, errHidden
	}
	placement := new(placements).likeliest(metadata.ClusterID)
	byPartition := map[int32][]Position{}
	for _, p := range positions {
		partition := placement.Partition(p.Group, len(topic.Leaders))
		byPartition[partition] = append(byPartition[partition], p)
	}
	found := map[GroupPartition]Moves{}
	for partition, positions := range byPartition {
		err = cmp.Or(err, readMoves(ctx, client, partition, positions, passedBudget/int64(len(byPartition)), found))
	}
	return found, err
}

// readMoves adds those from one partition of the offsets topic to found.
func readMoves(ctx context.Context, client *admin.Client, partition int32, positions []Position, budget int64, found map[GroupPartition]Moves) error {
	var groups []string
	wanted := map[GroupPartition]bool{}
	for _, p := range positions {
		groups, wanted[GroupPartition{p.Group, p.TopicPartition}] = append(groups, p.Group), true
	}
	scanner := NewScanner(client, partition, groups...)
	name := scanner.Partition()
	start, end := client.ListOffsets(ctx, []model.TopicPartition{name}, admin.Start())[name], client.ListOffsets(ctx, []model.TopicPartition{name}, admin.End())[name]
	if err := cmp.Or(start.Err, end.Err); err != nil {
		return err
	}
	isOpen := func(p Position) bool { return !found[GroupPartition{p.Group, p.TopicPartition}].reaches(p.Offset) }
	const firstStep = 1000
	until, step := end.Offset.Value(), int64(firstStep)
	for until > start.Offset.Value() && slices.ContainsFunc(positions, isOpen) {
		from := max(start.Offset.Value(), until-step)
		older := map[GroupPartition][]Commit{}
		next, err := scanner.Scan(ctx, from, until, budget, func(c Commit) {
			if wanted[c.GroupPartition] {
				older[c.GroupPartition] = append(older[c.GroupPartition], c)
			}
		})
		if next < until { // what was read does not join what follows
			return err
		}
		for key, commits := range older {
			found[key] = found[key].after(commits)
		}
		until, step = from, min(4*step, max(firstStep, (budget-scanner.Bytes)/scanner.RecordBytes()/2))
	}
	return nil
}

// reaches reports whether the moves go back far enough to tell of an offset.
func (m Moves) reaches(offset int64) bool {
	notPast := slices.ContainsFunc(m.Commits, func(c model.PastCommit) bool { return c.Offset <= offset })
	return notPast && m.Commits[len(m.Commits)-1].At.Sub(m.Commits[0].At) >= minMovesSpan
}

// after returns the moves with the commits that came just before them.
func (m Moves) after(older []Commit) Moves {
	var commits []model.PastCommit
	for _, c := range older {
		if !c.Deleted {
			commits = append(commits, model.PastCommit{At: c.At, Offset: c.Offset})
		}
	}
	m.Commits = slices.CompactFunc(append(commits, m.Commits...), func(a, b model.PastCommit) bool { return a.Offset == b.Offset })
	return m
}
