// Package changelog adds the journal's recent entries to snapshots, so that
// findings and the timeline can tell lagtop's own changes from other people's.
package changelog

import (
	"context"
	"slices"
	"time"

	"lagtop/internal/repair/journal"
	"lagtop/model"
)

// minSpan is how far back entries are always taken. A replay may take that long.
const minSpan = 24 * time.Hour

// fileClockStep is how much earlier than the truth a file may be dated.
const fileClockStep = 20 * time.Millisecond

// Reader follows one cluster's journal. Its calls must not overlap.
type Reader struct {
	stateDir string
	span     time.Duration
	// changes were read for cluster when its journal had last changed at modified.
	cluster  string
	journal  *journal.Journal
	modified time.Time
	changes  []model.OffsetChange
}

// New returns a reader of the entries from span before its first snapshot on.
func New(stateDir string, span time.Duration) *Reader {
	return &Reader{stateDir: stateDir, span: max(span, minSpan)}
}

// Annotate sets a snapshot's Changes. A journal that cannot be read has none; undo says why.
func (r *Reader) Annotate(_ context.Context, s *model.Snapshot, focus model.Focus) {
	if r.journal == nil || s.ClusterID != r.cluster {
		r.journal = journal.New(r.stateDir, s.ClusterID)
	}
	modified := r.journal.Modified()
	// A file system's clock is coarse, so a change just after a reading may not show in the time.
	if mayBeStale := time.Since(modified) < time.Minute; mayBeStale || s.ClusterID != r.cluster || !modified.Equal(r.modified) {
		entries, _, _ := r.journal.Entries()
		r.cluster, r.modified, r.changes = s.ClusterID, modified, changesOf(entries, s.Time.Add(-r.span))
	}
	s.Changes = r.changes
	if savedSincePolling := modified.After(s.Time.Add(-fileClockStep)); savedSincePolling {
		s.Changes = withLastUnconfirmed(r.changes)
	}
	if focus.Only {
		s.Changes = slices.DeleteFunc(slices.Clone(s.Changes), func(c model.OffsetChange) bool { return !slices.Contains(focus.Named, c.Group) })
	}
}

// withLastUnconfirmed allows for a snapshot whose commits were read before the last change was made.
func withLastUnconfirmed(changes []model.OffsetChange) []model.OffsetChange {
	changes = slices.Clone(changes)
	for i := range changes {
		if c := &changes[i]; c.ID == changes[len(changes)-1].ID {
			c.Moves = slices.Clone(c.Moves)
			for k := range c.Moves {
				c.Moves[k].Unconfirmed = true
			}
		}
	}
	return changes
}

func changesOf(entries []journal.Entry, since time.Time) (changes []model.OffsetChange) {
	for i := range entries {
		e := &entries[i]
		moves := movesOf(e)
		if len(moves) == 0 || e.Time.Before(since) {
			continue
		}
		changes = append(changes, model.OffsetChange{
			ID: e.ID, Time: e.Time.Local(), User: e.User, Host: e.Host, Group: e.Group,
			Kind: model.ChangeKind(e.Kind), Detail: e.Detail, Copy: e.Copy.String(), Moves: moves,
		})
	}
	return changes
}

func movesOf(e *journal.Entry) (moves []model.OffsetMove) {
	for i := range e.Changes {
		c := &e.Changes[i]
		if !c.Changed() {
			continue
		}
		move := model.OffsetMove{TopicPartition: c.TopicPartition, From: offsetOf(c.Before), To: offsetOf(c.Stored), Unconfirmed: !c.Settled}
		if move.Unconfirmed {
			move.To = offsetOf(c.After)
		}
		moves = append(moves, move)
	}
	return moves
}

func offsetOf(commit model.Maybe[model.Commit]) model.Maybe[int64] {
	return model.Maybe[int64]{Value: commit.Value.Offset, Known: commit.Known}
}
