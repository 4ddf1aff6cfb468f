// Package consume is a reading session: it reads partitions, alone or as a
// group, and commits what was delivered.
//
// One goroutine owns the ledger, the partitions and the commit policy. Everything
// reaches it as a function in its mailbox: a key, a broker's answer, a timer, a
// rebalance. It never waits for the network; it starts a job and is told the
// result. After each round of mail, [Session.step] starts whatever is now due.
//
// Records go to an outlet. The pane's is the [Window]; scripts draw from a [Feed].
package consume

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"sync"
	"time"

	"lagtop/internal/background/rescue"
	"lagtop/kafka/conn"
	"lagtop/kafka/fetch"
	"lagtop/model"
	"lagtop/model/consumer"
	"lagtop/model/ledger"
)

// Options say what a session reads, and how.
type Options struct {
	// The session reads Topics, and every topic that Include matches.
	Topics  []model.Selection
	Include *regexp.Regexp
	// Group is empty for browsing.
	Group string
	// Join, if set, is carried out at once. Share lets the member stay beside an application's.
	Join  *consumer.JoinPlan
	Share bool
	From  consumer.Start
	// Bulk has a feed fetch much of a few partitions at a time, which is faster, and not a little of each.
	Bulk bool

	Commit consumer.CommitMode
	// Committer, if set, stores the commits in place of the cluster's own writer.
	Committer Committer
	Settings  Settings
	// StateDir holds the journal.
	StateDir string
	// Interval is the time between looks at the group and the topics.
	Interval time.Duration
}

// outlet is where a session's records go. Its methods run on the session's goroutine.
type outlet interface {
	// appetite is about how many bytes of a partition to fetch now; zero for none.
	appetite(p *partition) int
	// digester is asked before each fetch of a partition. What it returns runs on the fetch's goroutine.
	digester(p *partition) digester
	// restart discards all that is held of a partition, whose position has been taken away.
	restart(p *partition)
	// revoked tells of a partition that is no longer the session's, though it may come back.
	revoked(p *partition)
	// step follows each round of mail, and publish the jobs that the round has started.
	step()
	publish()
}

// digester turns a partition's batches into a parcel. It may give up when ctx ends, since the parcel is then not wanted.
type digester func(context.Context, *fetch.Decoder, *fetch.Part) parcel

// parcel is one partition's share of a fetch, as an outlet takes it.
type parcel struct {
	// records has the offsets of the records that a consumer is handed, up to the offset next.
	records []int64
	next    int64
	// accept runs on the session's goroutine, if the parcel is still wanted.
	accept func()
}

// Session reads until it is closed. Any goroutine may call its exported methods.
type Session struct {
	options Options
	cluster *conn.Cluster
	// writable is nil for a read-only cluster, and readOnly says so.
	writable *conn.Writable
	readOnly error
	scout    *scout
	fetches  *conn.Pool

	scope context.Context
	end   context.CancelFunc
	jobs  sync.WaitGroup
	mail  mailbox
	// stopped closes when the goroutine has ended.
	stopped chan struct{}
	closing func() error

	// The rest belongs to the session's goroutine.
	outlet outlet
	// beforeRevoke, if set, may put off a revoke for a short while.
	beforeRevoke func(partitions []model.TopicPartition, then func())
	ledger       *ledger.Ledger
	group        string
	topics       map[string]model.Topic
	// listed is true once the topics have been looked up.
	listed     bool
	partitions []*partition // sorted
	others     []model.Member
	// foreignCommitAt is when somebody else was last seen to commit.
	foreignCommitAt time.Time
	notes           []consumer.Note
	// troubles has the failures that are being retried, by what failed.
	troubles   [sources]error
	membership *membership
	reads      reads
	commits    commits
}

// source is a part of a session that can be in trouble.
type source int

const (
	ofTopics source = iota
	ofGroup
	ofMember
	sources
)

// newSession returns a session that does nothing until it is started.
func newSession(cluster *conn.Cluster, options Options) *Session {
	if id := options.Settings.ClientID; id != "" {
		cluster = cluster.WithClientID(id)
	}
	s := &Session{
		options: options, cluster: cluster, scout: newScout(cluster), fetches: cluster.NewPool(options.Settings.Fetch.MaxWait),
		mail: mailbox{wake: make(chan struct{}, 1)}, stopped: make(chan struct{}),
		ledger: ledger.New(), group: options.Group, topics: map[string]model.Topic{},
	}
	s.scope, s.end = context.WithCancel(context.Background())
	s.writable, s.readOnly = cluster.Writable()
	s.reads = newReads(s.fetches)
	s.commits = newCommits(s.writable, options)
	s.closing = sync.OnceValue(s.close)
	return s
}

func (s *Session) start(to outlet) {
	s.outlet = to
	if plan := s.options.Join; plan != nil {
		for _, warning := range plan.Warnings {
			s.note(consumer.Warning, warning)
		}
		s.join(*plan, s.options.Share)
	}
	s.watchTopics()
	s.watchGroup()
	s.keepCommitting()
	s.outlet.publish()
	go s.run()
}

func (s *Session) run() {
	defer rescue.Terminal()
	defer close(s.stopped)
	for {
		select {
		case <-s.scope.Done():
			return
		case <-s.mail.wake:
		}
		for _, letter := range s.mail.take() {
			letter()
		}
		s.step()
	}
}

func (s *Session) step() {
	s.stepCommits()
	s.stepAssignments()
	s.outlet.step()
	s.stepReads()
	s.outlet.publish()
}

// Close makes the last commit that the mode calls for, leaves the group, and
// returns what went wrong with either. Further calls wait, and return the same.
func (s *Session) Close() error { return s.closing() }

func (s *Session) close() error {
	ended := make(chan error, 1)
	s.post(func() {
		s.commits.closing = true
		s.flush(func() {
			if m := s.membership; m != nil {
				m.ended = func(err error) { ended <- err }
				s.leave("", s.mayKeepPlace())
			} else {
				ended <- nil
			}
		})
	})
	err := <-ended
	s.end()
	<-s.stopped
	s.jobs.Wait()
	s.scout.close()
	s.fetches.Close()
	return errors.Join(err, s.commits.close())
}

const keptNotes = 200

func (s *Session) note(tone consumer.Tone, text string) {
	kept := s.notes[max(0, len(s.notes)+1-keptNotes):]
	s.notes = append(slices.Clip(kept), consumer.Note{Time: time.Now(), Tone: tone, Text: text})
}

func (s *Session) role() consumer.Role {
	switch {
	case s.membership != nil:
		return consumer.Member
	case s.group != "":
		return consumer.Outside
	}
	return consumer.Browsing
}

// state describes the session, without what its outlet holds.
func (s *Session) state() *consumer.State {
	state := &consumer.State{
		Role: s.role(), Group: s.group, Topics: s.subscription(), Others: s.others, Commit: s.commits.mode, Notes: s.notes,
		Partitions: make([]consumer.Partition, len(s.partitions)),
	}
	if s.readOnly != nil {
		state.ReadOnly = s.readOnly.Error()
	}
	if s.membership != nil {
		state.Membership = s.membership.Membership
		state.Membership.LeavesAt = s.idleDeadline()
	}
	for _, trouble := range s.troubles {
		if trouble != nil && state.Trouble == "" {
			state.Trouble = trouble.Error()
		}
	}
	for i, p := range s.partitions {
		state.Partitions[i] = consumer.Partition{
			TopicPartition: p.TopicPartition, Standing: s.ledger.Standing(p.TopicPartition),
			Log: p.log, Limit: s.limit(p), Paused: p.paused,
		}
		state.Partitions[i].Owned = p.granted
		if p.problem != nil {
			state.Partitions[i].Problem = fetch.Explain(p.problem)
		}
	}
	return state
}
