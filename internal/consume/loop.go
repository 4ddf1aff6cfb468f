package consume

import (
	"cmp"
	"errors"
	"time"

	"lagtop/kafka/admin"
	"lagtop/model"
	"lagtop/model/consumer"
	"lagtop/model/ledger"
)

// retryPause is the time before anything that failed is tried again.
const retryPause = time.Second

// Loop is a session as its own goroutine sees it, and so as its [Output] does.
// Other goroutines reach it with Post, Call and Await only.
type Loop struct {
	*events
	Ledger *ledger.Ledger

	client  *Client
	options *Options
	output  Output
	closing bool

	group string
	// membership is nil unless the session has joined the group.
	membership *membership
	// others are the group's members besides this session.
	others []model.Member

	topics     topics
	partitions []*Partition // sorted
	// assigning is set while the commits of new partitions are being read.
	assigning bool
	// revokes counts the partitions that were given up, and incarnations the logs that were met.
	revokes, incarnations int

	fetcher fetcher
	commits commits
	// reportsThrottle is set for the first session of a client, which speaks for all.
	reportsThrottle bool
	// throttledAt is when a quota was last seen to hold lagtop back.
	throttledAt time.Time
	// The failures that are being retried.
	topicsErr, groupErr, memberErr error
}

func newLoop(client *Client, output Output) *Loop {
	return &Loop{
		events: newEvents(), Ledger: ledger.New(), client: client, options: &client.options, output: output,
		group: client.options.Group, fetcher: newFetcher(), commits: newCommits(client), reportsThrottle: len(client.loops) == 0,
	}
}

func (l *Loop) start() {
	if plan := l.options.Join; plan != nil {
		for _, warning := range plan.Warnings {
			l.Note(consumer.Warning, warning)
		}
		l.join(*plan, l.options.Share)
	}
	l.scheduleAutoCommit()
	l.output.Publish()
	go l.run(l.step)
}

// step starts whatever the latest events have made due.
func (l *Loop) step() {
	if l.reportsThrottle {
		l.noteThrottle()
	}
	l.stepCommits()
	l.stepAssignments()
	l.output.Step()
	l.stepFetches()
	l.output.Publish()
}

const (
	// throttleShown is how long a session counts as throttled after the last delay, since delays come and go.
	throttleShown = 5 * time.Second
	// throttleQuiet is the time without a delay after which the next is worth another note.
	throttleQuiet = 5 * time.Minute
)

func (l *Loop) noteThrottle() {
	now := time.Now()
	if throttle, throttled := l.client.Throttled(now.Add(-throttleShown)); throttled {
		if now.Sub(l.throttledAt) > throttleQuiet {
			l.Note(consumer.Warning, throttle.String())
		}
		l.throttledAt = now
	}
}

// shutDown makes the last commit and leaves the group. A commit whose answer is
// late holds up neither for long, but done waits for its outcome.
func (l *Loop) shutDown(done func(leaveErr error)) {
	l.closing = true
	finish := func(leaveErr error) { l.finishCommits(func() { done(leaveErr) }) }
	if l.membership == nil {
		l.Flush(func() { finish(nil) })
		return
	}
	l.membership.onLeft = finish
	l.leave(nil)
}

// Options must not be changed.
func (l *Loop) Options() *Options { return l.options }

// Closing reports whether the session is making its last commit, or leaving for good.
func (l *Loop) Closing() bool { return l.closing }

// Trouble joins the failures that are being retried, but for those of single partitions.
func (l *Loop) Trouble() error { return errors.Join(l.topicsErr, l.groupErr, l.memberErr) }

// Note tells the user something, through the output.
func (l *Loop) Note(severity consumer.Severity, text string) {
	l.output.Note(consumer.Note{Time: time.Now(), Severity: severity, Text: text})
}

func (l *Loop) role() consumer.Role {
	switch {
	case l.membership != nil:
		return consumer.Member
	case l.group != "":
		return consumer.Outside
	}
	return consumer.Browsing
}

// State describes the session, without what its output holds.
func (l *Loop) State() *consumer.State {
	state := &consumer.State{
		Role: l.role(), Group: l.group, Topics: l.options.describeTopics(l.membership != nil), Others: l.others,
		Membership: l.Membership(), Commit: l.commits.mode, Partitions: make([]consumer.Partition, len(l.partitions)),
	}
	_, state.Throttled = l.client.Throttled(time.Now().Add(-throttleShown))
	if l.client.readOnly != nil {
		state.ReadOnly = l.client.readOnly.Error()
	}
	if trouble := cmp.Or(l.topicsErr, l.groupErr, l.memberErr); trouble != nil {
		state.Trouble = trouble.Error()
	}
	for i, p := range l.partitions {
		state.Partitions[i] = consumer.Partition{
			TopicPartition: p.TopicPartition, Positions: l.Ledger.Positions(p.TopicPartition),
			Log: p.Log, Limit: l.Limit(p), Paused: p.Paused,
		}
		state.Partitions[i].Owned = p.Granted
		if p.Problem != nil {
			state.Partitions[i].Problem = admin.Explain(p.Problem)
		}
	}
	return state
}
