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

// commit returns the offsets that it found stored, and a result for each move. With
// an error it has sent nothing. The end of preparing counts only until the request is sent.
func (c *committer) commit(ctx, preparing context.Context, r commitRequest) (stored model.Commits, results []model.WriteResult, err error) {
	if c.journal == nil {
		c.journal, err = c.client.openJournal(preparing)
		if err != nil {
			return nil, nil, err
		}
	}
	// A reset could come between the check and the write. None can while lagtop is a member.
	if r.kind == confirmed && r.as.ID == "" {
		unlock, err := c.journal.TryLock(r.group)
		if errors.Is(err, journal.ErrLocked) {
			return nil, nil, err
		}
		if err != nil {
			return nil, nil, journalError(err)
		}
		defer unlock()
	}
	stored, err = c.client.admin.Commits(preparing, r.group)
	if err != nil {
		return nil, nil, err
	}
	for _, move := range r.moves {
		if offsetAt(stored, move.TopicPartition) != move.Old {
			return stored, nil, ledger.MovedError{TopicPartition: move.TopicPartition}
		}
	}
	entry, err := c.record(r, stored)
	if err != nil {
		return nil, nil, journalError(err)
	}
	return stored, c.write(ctx, r, entry), nil
}

func journalError(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("nothing is committed unless the old offsets are in the journal: %w", err)
}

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
func (c *committer) record(r commitRequest, stored model.Commits) (*journal.Entry, error) {
	if r.kind == confirmed {
		if err := c.endRun(); err != nil {
			return nil, err
		}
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
