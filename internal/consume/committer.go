package consume

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"lagtop/internal/repair/journal"
	"lagtop/kafka/write"
	"lagtop/model"
	"lagtop/model/format"
	"lagtop/model/ledger"
)

// CommitWriter stores commits, as [write.Writer] does.
type CommitWriter interface {
	Commit(ctx context.Context, group string, as write.Member, commits model.Commits) []model.WriteResult
	CommitOnce(ctx context.Context, group string, as write.Member, commits model.Commits) []model.WriteResult
}

// commitKind is how a commit is made.
type commitKind uint8

const (
	// confirmed is the user's own. It is retried, read back, and has a journal entry to itself.
	confirmed commitKind = iota
	// retried is retried and read back.
	retried
	// once is a single request.
	once
)

// commitRequest is a commit that the ledger has cleared.
type commitRequest struct {
	group string
	as    write.Member
	moves []ledger.Move
	kind  commitKind
}

func (r *commitRequest) commits() model.Commits {
	commits := model.Commits{}
	for _, move := range r.moves {
		commit := model.Commit{Offset: move.New}
		if move.LeaderEpoch >= 0 {
			commit.LeaderEpoch = model.Some(move.LeaderEpoch)
		}
		commits[move.TopicPartition] = commit
	}
	return commits
}

// committer makes one session's commits, each only once the old offsets are in the journal. Its calls must not overlap.
type committer struct {
	client  *Client
	writer  CommitWriter
	journal *journal.Journal
	// run is the entry that a run of automatic commits shares, so that it is undone as one.
	run *journal.Entry
}

func newCommitter(client *Client) *committer {
	if writer := client.options.Committer; writer != nil {
		return &committer{client: client, writer: writer}
	}
	return &committer{client: client, writer: client.writer}
}

// prepare checks that the stored offsets, which it returns, are the moves' old ones, and journals them.
func (c *committer) prepare(ctx context.Context, r commitRequest) (model.Commits, *journal.Entry, error) {
	stored, err := c.client.admin.Commits(ctx, r.group)
	if err != nil {
		return nil, nil, err
	}
	for _, move := range r.moves {
		if offsetAt(stored, move.TopicPartition) != move.Old {
			return stored, nil, ledger.MovedError{TopicPartition: move.TopicPartition}
		}
	}
	entry, err := c.record(ctx, r, stored)
	return stored, entry, journalError(err)
}

func journalError(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("nothing is committed unless the old offsets are in the journal: %w", err)
}

// write follows prepare, and returns a result for each move.
func (c *committer) write(ctx context.Context, r commitRequest, entry *journal.Entry) []model.WriteResult {
	commit := c.writer.Commit
	if r.kind == once {
		commit = c.writer.CommitOnce
	}
	results := commit(ctx, r.group, r.as, r.commits())
	entry.Settle(results)
	if r.kind == confirmed {
		_ = c.journal.Save(entry) // the entry on disk is enough to undo it
	}
	return results
}

// record returns once the journal has the old offset of every partition that moves.
func (c *committer) record(ctx context.Context, r commitRequest, stored model.Commits) (_ *journal.Entry, err error) {
	if c.journal == nil {
		c.journal, err = c.client.openJournal(ctx)
	}
	if err == nil && r.kind == confirmed {
		err = c.endRun()
	}
	if err != nil {
		return nil, err
	}
	entry := c.run
	switch {
	case r.kind == confirmed:
		entry = &journal.Entry{Group: r.group, Kind: journal.Commit, Detail: describeMoves(r.moves)}
	case entry == nil:
		entry = &journal.Entry{Group: r.group, Kind: journal.Commit, Detail: "--commit " + string(c.client.options.Commit)}
	}
	before, commits := slices.Clone(entry.Changes), r.commits()
	for _, move := range r.moves {
		entry.Intend(move.TopicPartition, stored.At(move.TopicPartition), commits.At(move.TopicPartition))
	}
	if len(entry.Changes) > len(before) {
		if err := c.journal.Save(entry); err != nil {
			entry.Changes = before
			return nil, err
		}
	}
	if r.kind != confirmed {
		c.run = entry
	}
	return entry, nil
}

// endRun notes in the journal how far the automatic commits got.
func (c *committer) endRun() error {
	run := c.run
	if run == nil {
		return nil
	}
	c.run = nil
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
