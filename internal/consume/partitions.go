package consume

import (
	"maps"
	"slices"
	"time"

	"lagtop/model"
	"lagtop/model/consumer"
)

// partition is one that the session reads, or has read. It is granted (by the
// group, or by being selected), then assigned in the ledger once its commit is
// known, then located, and only then fetched.
type partition struct {
	model.TopicPartition
	granted, assigned bool
	// wanted is the place that is still to be turned into an offset.
	wanted *place
	// version rises whenever answers that are on their way have become useless.
	version int
	// era rises when the log is no longer the one that was read.
	era int

	log    model.Log
	paused bool
	// busy means that a job is locating or fetching it.
	busy bool
	// problem is why it cannot be read. It is tried again at retryAt.
	problem error
	retryAt time.Time
}

func (s *Session) search(p model.TopicPartition) (int, bool) {
	return slices.BinarySearchFunc(s.partitions, p, func(in *partition, p model.TopicPartition) int { return in.Compare(p) })
}

// partition returns nil for one that the session has never read.
func (s *Session) partition(p model.TopicPartition) *partition {
	if i, found := s.search(p); found {
		return s.partitions[i]
	}
	return nil
}

// grant makes a partition the session's to read.
func (s *Session) grant(name model.TopicPartition) {
	i, found := s.search(name)
	if !found {
		p := &partition{TopicPartition: name}
		// --from means nothing for a partition that was made after it was given.
		if s.reads.predates(name) {
			p.wanted = &place{Start: s.options.From}
		}
		s.partitions = slices.Insert(s.partitions, i, p)
	}
	s.partitions[i].granted = true
}

func (s *Session) revoke(p *partition) {
	if p == nil || !p.granted {
		return
	}
	p.granted, p.assigned, p.problem, p.retryAt = false, false, nil, time.Time{}
	p.version++
	s.reads.revokes++
	s.ledger.Revoke(p.TopicPartition)
	s.outlet.revoked(p)
}

// stepAssignments reads the commits of the partitions that were granted.
func (s *Session) stepAssignments() {
	if s.reads.assigning {
		return
	}
	versions := map[*partition]int{}
	for _, p := range s.partitions {
		if p.granted && !p.assigned {
			versions[p] = p.version
		}
	}
	if len(versions) == 0 {
		return
	}
	assign := func(commits model.Commits) {
		for p, version := range versions {
			if p.version == version {
				s.assign(p, offsetAt(commits, p.TopicPartition))
			}
		}
	}
	if s.group == "" {
		assign(nil)
		return
	}
	s.reads.assigning = true
	group, joined := s.group, s.membership != nil
	names := namesOf(slices.Collect(maps.Keys(versions)))
	s.background(func() func() {
		var commits model.Commits
		var err error
		if joined {
			commits, err = s.scout.offsets.StableCommits(s.scope, group, names)
		} else {
			commits, err = s.scout.commits(s.scope, group)
		}
		return func() {
			if s.troubles[ofGroup] = err; err != nil {
				s.after(retryPause, func() { s.reads.assigning = false })
				return
			}
			s.reads.assigning = false
			assign(commits)
		}
	})
}

func (s *Session) assign(p *partition, committed model.Maybe[int64]) {
	p.assigned = true
	if resumed := s.ledger.Assign(p.TopicPartition, committed); !resumed {
		to := place{}
		if p.wanted != nil {
			to = *p.wanted
		}
		s.reposition(p, to)
	}
}

func offsetAt(commits model.Commits, p model.TopicPartition) model.Maybe[int64] {
	commit, stored := commits[p]
	return model.Maybe[int64]{Value: commit.Offset, Known: stored}
}

// reposition starts a partition again from a place that is yet to be found.
func (s *Session) reposition(p *partition, to place) {
	p.wanted, p.problem, p.retryAt = &to, nil, time.Time{}
	p.version++
	s.ledger.Unseek(p.TopicPartition)
	s.outlet.restart(p)
}

// renew forgets a partition whose offsets have come to mean other records.
func (s *Session) renew(p *partition) {
	s.ledger.Forget(p.TopicPartition)
	p.assigned, p.log = false, model.Log{}
	p.era++
	s.reposition(p, place{})
}

// delivered notes that the records from first through last have reached the user.
func (s *Session) delivered(p *partition, first, last int64) {
	s.ledger.Delivered(p.TopicPartition, first, last)
	if s.commits.mode == consumer.Sync || s.commits.mode == consumer.Async {
		s.commits.due = true
	}
}

// limit is the offset at which a partition's records run out for now.
func (s *Session) limit(p *partition) model.Maybe[int64] {
	return s.options.Settings.Fetch.Limit(p.log)
}

// caughtUp reports whether a partition has been fetched as far as it is known to go.
func (s *Session) caughtUp(p *partition) bool {
	claim, ok := s.ledger.Claim(p.TopicPartition)
	limit, known := s.limit(p).Get()
	return ok && known && claim.Offset >= limit
}

// Pause stops or resumes the reading of some partitions, or of all if none is named.
func (s *Session) Pause(paused bool, only ...model.TopicPartition) {
	s.post(func() {
		for _, p := range s.partitions {
			if len(only) == 0 || slices.Contains(only, p.TopicPartition) {
				p.paused = paused
			}
		}
	})
}

// Unseen counts the offsets from from up to to that may hold a record that was never delivered.
func (s *Session) Unseen(p model.TopicPartition, from, to int64) int64 {
	unseen := max(0, to-from)
	_ = s.call(func() error { // a session that has ended vouches for nothing
		unseen = s.ledger.Unseen(p, from, to)
		return nil
	})
	return unseen
}
