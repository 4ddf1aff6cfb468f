package recording

import (
	"strings"

	"lagtop/model"
)

func (c *coder) past(past *[]model.GroupPast, was []model.GroupPast) {
	list(c, colPast, past, was, func(a, b *model.GroupPast) int { return strings.Compare(a.Group, b.Group) }, func(p, was *model.GroupPast) {
		text(c, colPastGroup, &p.Group, was.Group)
		c.flag(colPastPending, &p.Pending, was.Pending)
		c.activity(&p.Activity, &was.Activity)
		c.maybeText(colMirroredFrom, &p.MirroredFrom, was.MirroredFrom)
		byPartition := func(a, b *model.PartitionPast) int { return a.Compare(b.TopicPartition) }
		list(c, colPastPartitions, &p.Partitions, was.Partitions, byPartition, func(p, was *model.PartitionPast) {
			c.partition(&p.TopicPartition, &was.TopicPartition)
			list(c, colPastCommits, &p.Commits, was.Commits, nil, func(commit, was *model.PastCommit) {
				c.time(colPastCommitAt, &commit.At, was.At)
				number(c, colPastCommitOffset, &commit.Offset, was.Offset)
				c.offset(colPastCommitEnd, &commit.End, was.End)
			})
		})
		list(c, colPastWaits, &p.Waits, was.Waits, nil, func(w, was *model.PastWait) {
			c.partition(&w.TopicPartition, &was.TopicPartition)
			number(c, colPastWaitOffset, &w.Offset, was.Offset)
			c.timestamp(colPastWaitSince, &w.Since, was.Since)
		})
	})
}

func (c *coder) activity(a, was *model.Activity) {
	c.time(colIdleSince, &a.IdleSince, was.IdleSince)
	c.flag(colComplete, &a.Complete, was.Complete)
	text(c, colLastClientID, &a.ClientID, was.ClientID)
	list(c, colRuns, &a.Runs, was.Runs, nil, func(run, was *model.Run) {
		c.time(colRunFrom, &run.From, was.From)
		c.time(colRunTo, &run.To, was.To)
		c.flag(colRunJoined, &run.Joined, was.Joined)
		number(c, colRunMoves, &run.Moves, was.Moves)
		c.duration(colRunIdleBefore, &run.IdleBefore, was.IdleBefore)
	})
}
