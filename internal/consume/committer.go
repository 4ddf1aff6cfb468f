package consume

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"lagtop/internal/repair/journal"
	"lagtop/kafka/conn"
	"lagtop/kafka/write"
	"lagtop/model"
	"lagtop/model/format"
	"lagtop/model/ledger"
)

// manner is how a commit is made.
type manner uint8

const (
	// confirmed is the user's own. It is retried, read back, and has a journal entry to itself.
	confirmed manner = iota
	// insistent is retried and read back.
	insistent
	// once is a single request.
	once
)

// order is a commit that the ledger has cleared.
type order struct {
	group  string
	as     write.Member
	moves  []ledger.Move
	manner manner
}

// clerk makes commits, each only once the old offsets are in the journal. Its calls must not overlap.
type clerk struct {
	writer    *write.Writer
	committer Committer
	stateDir  string
	// detail describes the automatic commits in the journal.
	detail  string
	journal *journal.Journal
	// run is the entry that a run of automatic commits shares, so that it is undone as one.
	run *journal.Entry
}

func newClerk(cluster *conn.Writable, options Options) *clerk {
	c := &clerk{writer: write.New(cluster), committer: options.Committer, stateDir: options.StateDir, detail: "--commit " + string(options.Commit)}
	if c.committer == nil {
		c.committer = c.writer
	}
	return c
}

func (c *clerk) close() error {
	c.writer.Close()
	return c.endRun()
}

// commit returns the offsets that it found stored, and a result for each move.
// With an error it has sent nothing.
func (c *clerk) commit(ctx context.Context, o order) (stored model.Commits, results []model.WriteResult, err error) {
	if stored, err = c.writer.Commits(ctx, o.group); err != nil {
		return nil, nil, err
	}
	commits := model.Commits{}
	for _, move := range o.moves {
		if offsetAt(stored, move.TopicPartition) != move.Old {
			return stored, nil, ledger.MovedError{TopicPartition: move.TopicPartition}
		}
		commits[move.TopicPartition] = model.Commit{Offset: move.New, LeaderEpoch: model.Maybe[int32]{Value: max(0, move.LeaderEpoch), Known: move.LeaderEpoch >= 0}}
	}
	entry, err := c.record(ctx, o, stored, commits)
	if err != nil {
		return nil, nil, fmt.Errorf("nothing is committed unless the old offsets are in the journal: %w", err)
	}
	if o.manner == once {
		results = c.committer.CommitOnce(ctx, o.group, o.as, commits)
	} else {
		results = c.committer.Commit(ctx, o.group, o.as, commits)
	}
	entry.Settle(results)
	if o.manner == confirmed {
		_ = c.journal.Save(entry) // the entry on disk is enough to undo it
	}
	return stored, results, nil
}

// record returns once the journal has the old offset of every partition in commits.
func (c *clerk) record(ctx context.Context, o order, stored, commits model.Commits) (*journal.Entry, error) {
	if c.journal == nil {
		clusterID, err := c.writer.ClusterID(ctx)
		if err != nil {
			return nil, err
		}
		c.journal = journal.New(c.stateDir, clusterID)
	}
	entry := c.run
	switch {
	case o.manner == confirmed:
		if err := c.endRun(); err != nil {
			return nil, err
		}
		entry = &journal.Entry{Group: o.group, Kind: journal.Commit, Detail: describeMoves(o.moves)}
	case entry == nil:
		entry = &journal.Entry{Group: o.group, Kind: journal.Commit, Detail: c.detail}
	}
	before := slices.Clone(entry.Changes)
	for _, move := range o.moves {
		entry.Intend(move.TopicPartition, stored.At(move.TopicPartition), commits.At(move.TopicPartition))
	}
	if len(entry.Changes) > len(before) {
		if err := c.journal.Save(entry); err != nil {
			entry.Changes = before
			return nil, err
		}
	}
	if o.manner != confirmed {
		c.run = entry
	}
	return entry, nil
}

// endRun notes how far the automatic commits got.
func (c *clerk) endRun() error {
	run := c.run
	if c.run = nil; run == nil {
		return nil
	}
	if err := c.journal.Save(run); err != nil {
		return errors.Join(errors.New("the journal has the old offsets, but not the last commit"), err)
	}
	return nil
}

func describeMoves(moves []ledger.Move) string {
	if len(moves) == 1 {
		return fmt.Sprintf("through %s at %d", moves[0].TopicPartition, moves[0].New-1)
	}
	return "through the cursor, in " + format.Count(len(moves), "partition")
}
