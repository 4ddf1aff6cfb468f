package offsetlog

import (
	"context"
	"slices"

	"lagtop/kafka/admin"
	"lagtop/model"
)

// With the log's end at each of a row's earlier commits, one look gives its rates. The leaders are asked for those ends by time.

// rowMoves are a row's earlier commits, newest first, with the row and its group as last polled.
type rowMoves struct {
	group   *model.Group
	row     *model.Row
	commits []model.PastCommit
}

// move is one of a group's earlier commits, with the partition's log as last polled.
type move struct {
	group string
	model.TopicPartition
	model.PastCommit
	log model.Log
}

// The ends of logs are asked for at most maxMovesDated moves at a time, in at most maxMovesPerPartition requests to a broker.
const maxMovesDated, maxMovesPerPartition = 5000, 8 * maxMoves

// mostUseful returns as many moves as may be dated: first those of named groups, then of those with members.
func mostUseful(rows []rowMoves, focus model.Focus) []move {
	rank := func(g *model.Group) int {
		switch {
		case slices.Contains(focus.Named, g.Name):
			return 0
		case !isEmpty(g):
			return 1
		}
		return 2
	}
	slices.SortStableFunc(rows, func(a, b rowMoves) int { return rank(a.group) - rank(b.group) })
	moves, asked := make([]move, 0, min(maxMovesDated, maxMoves*len(rows))), map[model.TopicPartition]int{}
	for _, r := range rows {
		partition := r.row.TopicPartition
		if asked[partition]+len(r.commits) > maxMovesPerPartition {
			continue
		}
		if len(moves)+len(r.commits) > maxMovesDated {
			break
		}
		asked[partition] += len(r.commits)
		for _, commit := range slices.Backward(r.commits) {
			moves = append(moves, move{r.group.Name, partition, commit, r.row.Log})
		}
	}
	return moves
}

// dateMoves returns the moves at which the log's end can be told, with it. It reuses the memory of moves.
func dateMoves(ctx context.Context, client *admin.Client, moves []move) []move {
	moments := make([]admin.Moment, len(moves))
	for i, m := range moves {
		moments[i] = admin.Moment{TopicPartition: m.TopicPartition, At: m.At}
	}
	dated := moves[:0] // each is read before its place is written
	for i, listed := range client.ListOffsetsByTime(ctx, moments) {
		m := moves[i]
		m.End = endFrom(listed, m.log)
		if m.End.Known() && m.End.Value() >= m.Offset {
			dated = append(dated, m)
		}
	}
	return dated
}

// addMoves takes dated moves, of which each partition's are oldest first.
func (p *pasts) addMoves(moves []move) {
	commits := map[string]map[model.TopicPartition][]model.PastCommit{}
	for _, m := range moves {
		if commits[m.group] == nil {
			commits[m.group] = map[model.TopicPartition][]model.PastCommit{}
		}
		commits[m.group][m.TopicPartition] = append(commits[m.group][m.TopicPartition], m.PastCommit)
	}
	var news []model.GroupPast
	for name, byPartition := range commits {
		past := model.GroupPast{Group: name}
		for partition, list := range byPartition {
			past.Partitions = append(past.Partitions, model.PartitionPast{TopicPartition: partition, Commits: list})
		}
		slices.SortFunc(past.Partitions, func(a, b model.PartitionPast) int { return a.Compare(b.TopicPartition) })
		news = append(news, past)
	}
	p.addRead(news)
}

// endFrom is where a log ended at the time that was listed, going by its records' time stamps.
func endFrom(listed admin.Listed, log model.Log) model.Offset {
	offset, found := listed.Offset.Get()
	wasEmptied, isFirstKept := log.Start == log.End && log.Start.Value() > 0, offset > 0 && offset <= log.Start.Value()
	switch {
	case listed.Err != nil:
		return model.Offset{}
	case !found && wasEmptied, found && isFirstKept:
		return model.Offset{} // retention may have deleted the records of that time
	case !found:
		return log.End
	}
	return listed.Offset
}
