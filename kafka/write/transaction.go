package write

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"time"

	"github.com/IBM/sarama"

	"lagtop/kafka/admin"
	"lagtop/kafka/conn"
	"lagtop/model"
)

// TransactionTimeout is how long a transaction may stay open, and so how long a killed process holds up readers.
const TransactionTimeout = 10 * time.Second

// Transactor writes records and a member's commit as one. Its calls must not overlap.
//
// Its transactional id is its own. What fences an earlier process is the
// group's generation, which goes with every commit.
type Transactor struct {
	cluster  *conn.Writable
	admin    *admin.Client
	scope    context.Context
	id       string
	codec    sarama.CompressionCodec
	producer *producerClient // nil after a failure
}

// NewTransactor connects. The caller must close it; ending ctx fails what is under way.
func NewTransactor(ctx context.Context, cluster *conn.Writable, group string) (*Transactor, error) {
	t := &Transactor{cluster: cluster, scope: ctx, codec: bestCodec, id: "lagtop-" + group + "-" + rand.Text(), admin: admin.New(cluster.NewPool(0))}
	err := errNoTransactions
	if !t.denied() {
		err = t.connect()
	}
	if err != nil {
		t.Close()
		return nil, err
	}
	return t, nil
}

var errNoTransactions = errors.New(`this user may not use transactions; it needs Write on the transactional ids that start with "lagtop-"`)

// denied asks once, since sarama would retry a refusal until the timeout. Any other failure is left to connect.
func (t *Transactor) denied() bool {
	_, err := t.admin.TransactionCoordinator(t.scope, t.id)
	return errors.Is(err, sarama.ErrTransactionalIDAuthorizationFailed)
}

// connect also makes the coordinator settle a transaction that a failure left open.
func (t *Transactor) connect() error {
	ctx, end := context.WithCancel(t.scope)
	bootstrap, config := producerConfig(ctx, t.cluster, t.codec)
	config.Producer.Idempotent = true
	config.Producer.Transaction.ID, config.Producer.Transaction.Timeout = t.id, TransactionTimeout
	config.Producer.Transaction.Retry.Backoff = 20 * time.Millisecond
	config.Producer.Transaction.Retry.Max = int(t.cluster.Timeout() / config.Producer.Transaction.Retry.Backoff)
	config.Metadata.Retry.Max = int(t.cluster.Timeout() / config.Metadata.Retry.Backoff) // a cluster's first transaction creates a topic
	config.Metadata.Timeout = t.cluster.Timeout()
	producer, err := sarama.NewSyncProducer(bootstrap, config)
	if err != nil {
		end()
		if errors.Is(err, sarama.ErrTransactionalIDAuthorizationFailed) {
			return errNoTransactions
		}
		return fmt.Errorf("starting a transactional producer: %w", inWords(err))
	}
	t.producer = &producerClient{producer, end}
	return nil
}

// Close closes the connections.
func (t *Transactor) Close() {
	t.admin.Pool().Close()
	if t.producer != nil {
		t.producer.close()
	}
}

// ErrInDoubt marks a transaction whose outcome could not be found out.
var ErrInDoubt = errors.New("the last transaction may or may not have been committed")

// Transact sends each batch as [Producer.SendCounted] does, and stores the commits.
// With no error all of that has happened and can be read. With any but [ErrInDoubt], none of it has.
func (t *Transactor) Transact(ctx context.Context, batches [][]model.Record, group string, as Member, commits model.Commits) error {
	if t.producer == nil {
		if err := t.connect(); err != nil {
			return err
		}
	}
	err := t.begin(batches, group, as, commits)
	ending := err == nil
	if ending {
		err = inWords(t.producer.CommitTxn())
	}
	if err != nil {
		t.producer.end() // so that closing waits for nothing
		t.producer.close()
		t.producer = nil
		if canFallBack(t.codec, err) {
			t.codec = fallback(t.codec)
			return t.Transact(ctx, batches, group, as, commits)
		}
		_ = t.connect() // failing that, the transaction times out
		if !ending || Fenced(err) {
			return err
		}
	}
	// The markers are written after the answer, and the commits show only then.
	stored, readErr := t.admin.StableCommits(ctx, group, commits.Partitions())
	switch first := commits.Partitions()[0]; {
	case err == nil:
		return nil
	case readErr != nil:
		return fmt.Errorf("%w: %w", ErrInDoubt, err)
	case stored[first].Offset == commits[first].Offset:
		return nil
	}
	return err
}

// begin does all of a transaction but its commit.
func (t *Transactor) begin(batches [][]model.Record, group string, as Member, commits model.Commits) error {
	if err := t.producer.BeginTxn(); err != nil {
		return err
	}
	for _, batch := range batches {
		if _, err := t.producer.send(t.scope, batch); err != nil {
			return err
		}
	}
	offsets := map[string][]*sarama.PartitionOffsetMetadata{}
	for p, commit := range commits {
		offsets[p.Topic] = append(offsets[p.Topic], &sarama.PartitionOffsetMetadata{Partition: p.Partition, Offset: commit.Offset, LeaderEpoch: leaderEpoch(commit), Metadata: &commit.Metadata})
	}
	identity := &sarama.ConsumerGroupMetadata{GroupID: group, GenerationID: as.Generation, MemberID: as.ID, GroupInstanceID: as.instanceID()}
	return t.producer.AddOffsetsToTxnWithGroupMetadata(offsets, identity)
}

// Hopeless reports whether sending the same records again would be refused again.
func Hopeless(err error) bool {
	switch admin.Code(err) {
	case sarama.ErrTopicAuthorizationFailed, sarama.ErrGroupAuthorizationFailed, sarama.ErrTransactionalIDAuthorizationFailed,
		sarama.ErrMessageSizeTooLarge, sarama.ErrMessageSetSizeTooLarge, sarama.ErrInvalidRecord, sarama.ErrInvalidTimestamp:
		return true
	}
	return false
}
