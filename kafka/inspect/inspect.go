// Package inspect makes the further requests that tell one cause of a finding from another.
//
// It is asked only about groups that have a finding. Each refresh starts the work on a few of them, the
// worst first, in the background; an answer is used again until it is old. A request that
// fails, for want of a right or otherwise, only leaves its part of the answer empty.
package inspect

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/IBM/sarama"

	"lagtop/internal/background/rescue"
	"lagtop/kafka/admin"
	"lagtop/kafka/conn"
	"lagtop/kafka/fetch"
	"lagtop/kafka/jobs"
	"lagtop/model"
)

// How long an answer is used. A transaction may end at any moment.
const transactionLife, answerLife = 5 * time.Second, time.Minute

// Options are the budget of one refresh.
type Options struct {
	// Groups is how many it starts on, and Samples for how many of those it reads records.
	Groups, Samples int
	// Wait is the longest that it waits for a group's first answer.
	Wait time.Duration
	// KeyText decodes a record's key. It may be nil, which leaves keys unnamed.
	KeyText func(context.Context, *model.Record) string
}

// Inspector inspects the groups of one cluster. Its calls must not overlap.
type Inspector struct {
	admin   *admin.Client
	records *fetch.Reader
	options Options
	scope   context.Context
	end     context.CancelFunc
	// rounds has at most one job, which is for several groups.
	rounds  jobs.Scheduler[[]answer]
	answers map[string]answer

	quotas       cached[[]model.FetchQuota]
	transactions cached[[]model.Transaction]
}

// answer is what is known of one group, and when each part was asked for.
type answer struct {
	model.GroupDetails
	transactionsAt, quotasAt, keysAt, inputsAt time.Time
}

// anyBroker keys the job, which no particular broker gets.
const anyBroker = -1

// maxConnections is how many it has to one broker, however many groups it asks about at once.
const maxConnections = 3

// New returns an inspector that the caller must close. It connects only once there is something to ask.
func New(cluster *conn.Cluster, options Options) *Inspector {
	scope, end := context.WithCancel(context.Background())
	pool := cluster.NewPool(0).Limit(maxConnections)
	return &Inspector{admin: admin.New(pool), records: fetch.NewReader(pool), options: options, scope: scope, end: end, answers: map[string]answer{}}
}

// Close ends the requests under way, and closes the connections.
func (in *Inspector) Close() {
	in.end()
	in.admin.Pool().Close()
}

// Inspect returns what is known in answer to the questions, by group, and leaves out an empty answer. The first questions get the budget first.
func (in *Inspector) Inspect(ctx context.Context, s *model.Snapshot, questions []model.Question) []model.GroupDetails {
	keep := func(done *jobs.Job[[]answer]) {
		for _, a := range done.Result {
			in.answers[a.Group] = a
		}
	}
	in.rounds.Collect(keep)
	maps.DeleteFunc(in.answers, func(_ string, a answer) bool { return a.isAbandoned(s.Time) })
	if tasks := in.plan(s, questions); len(tasks) > 0 && !in.rounds.Busy(anyBroker) {
		in.admin.Pool().SetBrokers(s.Brokers)
		in.rounds.Start(in.scope, anyBroker, func(ctx context.Context) ([]answer, error) { return in.run(ctx, tasks), nil })
		ctx, cancel := context.WithTimeout(ctx, in.options.Wait)
		defer cancel()
		in.rounds.Wait(ctx, nil, keep)
	}
	var details []model.GroupDetails
	for i := range questions {
		if d := in.answers[questions[i].Group].asOf(s.Time); !d.IsEmpty() {
			details = append(details, d)
		}
	}
	slices.SortFunc(details, func(a, b model.GroupDetails) int { return strings.Compare(a.Group, b.Group) })
	return details
}

func (a *answer) isAbandoned(now time.Time) bool {
	return now.Sub(slices.MaxFunc([]time.Time{a.transactionsAt, a.quotasAt, a.keysAt, a.inputsAt}, time.Time.Compare)) > 3*answerLife
}

// asOf leaves out transactions that were read too long ago to be told as open.
func (a answer) asOf(now time.Time) model.GroupDetails {
	if now.Sub(a.transactionsAt) > answerLife {
		a.Pending, a.Transactions = nil, nil
	}
	return a.GroupDetails
}

// task is the parts of a question that are due, with all that they need of a snapshot.
type task struct {
	model.Question
	answer
	group            model.Group
	offsetsPartition model.Maybe[int32]
	brokers          []model.Broker
	now              time.Time
}

// plan takes the groups that have never been answered before those whose answers are old.
func (in *Inspector) plan(s *model.Snapshot, questions []model.Question) (tasks []*task) {
	samples := in.options.Samples
	for _, again := range [...]bool{false, true} {
		for _, q := range questions {
			a, known := in.answers[q.Group]
			if known != again || len(tasks) == in.options.Groups {
				continue
			}
			due := a.due(q, s.Time)
			if due.Keys.Known {
				due.Keys.Known, samples = samples > 0, samples-1
			}
			if due.Asks() {
				a.Group = q.Group
				tasks = append(tasks, &task{
					Question: due, answer: a, group: *s.Group(q.Group), offsetsPartition: s.OffsetLog.PartitionOf(q.Group), brokers: s.Brokers, now: s.Time,
				})
			}
		}
	}
	return tasks
}

// due is the part of a question that has no recent answer.
func (a *answer) due(q model.Question, now time.Time) model.Question {
	if now.Sub(a.transactionsAt) < transactionLife {
		q.Stalled, q.Held = nil, nil
	}
	if now.Sub(a.quotasAt) < answerLife {
		q.Quotas = false
	}
	if sameBacklog := !a.Keys.Known || a.Keys.Value.TopicPartition == q.Keys.Value; sameBacklog && now.Sub(a.keysAt) < answerLife {
		q.Keys.Known = false
	}
	if now.Sub(a.inputsAt) < answerLife {
		q.Silent = nil
	}
	return q
}

func (in *Inspector) run(ctx context.Context, tasks []*task) []answer {
	ctx, cancel := context.WithTimeout(ctx, in.admin.Pool().Cluster().Timeout())
	defer cancel()
	answers := make([]answer, len(tasks))
	var groups sync.WaitGroup
	for i, t := range tasks {
		groups.Go(func() {
			defer rescue.Terminal()
			in.readTransactions(ctx, t)
			in.readQuotas(ctx, t)
			in.readInputs(ctx, t)
			in.sampleKeys(ctx, t)
			answers[i] = t.answer
		})
	}
	groups.Wait()
	return answers
}

// cached is the answer to a question about the whole cluster, which the groups share.
type cached[T any] struct {
	mu    sync.Mutex
	until time.Time
	value T
	err   error
}

// retryDenied is how long a denial stands. Brokers log each one.
const retryDenied = 10 * time.Minute

func (c *cached[T]) get(now time.Time, life time.Duration, read func() (T, error)) (T, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !now.Before(c.until) {
		c.value, c.err = read()
		if isDenied(c.err) {
			life = retryDenied
		}
		c.until = now.Add(life)
	}
	return c.value, c.err
}

func isDenied(err error) bool { return errors.Is(err, sarama.ErrClusterAuthorizationFailed) }
