// Package kafkatest gives tests a Kafka cluster, and puts it into a wanted state.
//
// A [Cluster] is an address and the operations that work on any cluster: topics, records, transactions and commits.
// [Embedded] makes one inside the test process, at once and with only Go. [Start] runs Apache Kafka itself, which
// decides what is right; it needs Java and Maven, as do [Cluster.Consume] and [Tool]. A [Proxy] in front of a cluster
// shows, delays or drops the requests of the program under test.
//
// Everything here speaks through franz-go or Java, never through the code that it helps to test. An operation that
// cannot be done fails the test, and whatever a test starts ends with it.
package kafkatest

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// Timeout is how long a test waits for something that must happen. It is long because machines are busy.
const Timeout = 90 * time.Second

// Cluster is a running cluster. Parallel tests may share one if they keep to names from [Name].
type Cluster struct {
	// Addr is the bootstrap address, in plaintext.
	Addr string
	// Fake controls an embedded cluster, for example to inject faults. It is nil for Apache Kafka.
	Fake *kfake.Cluster

	client *kgo.Client
}

// Embedded starts a kfake cluster, of one broker unless opts say otherwise.
func Embedded(t testing.TB, opts ...kfake.Opt) *Cluster {
	t.Helper()
	defaults := []kfake.Opt{kfake.NumBrokers(1), kfake.GroupMinSessionTimeout(100 * time.Millisecond)}
	fake, err := kfake.NewCluster(append(defaults, opts...)...)
	check(t, "start the embedded cluster", err)
	t.Cleanup(fake.Close)
	c, err := Attach(fake.ListenAddrs()[0])
	check(t, "attach to the embedded cluster", err)
	t.Cleanup(c.client.Close)
	c.Fake = fake
	return c
}

// Attach uses a cluster that is already running.
func Attach(addr string) (*Cluster, error) {
	client, err := kgo.NewClient(clientOptions(addr)...)
	return &Cluster{Addr: addr, client: client}, err
}

func clientOptions(addr string) []kgo.Opt {
	return []kgo.Opt{
		kgo.SeedBrokers(addr),
		kgo.ClientID("kafkatest"),
		kgo.DisableClientMetrics(),
		kgo.MetadataMinAge(50 * time.Millisecond),
		kgo.RetryBackoffFn(func(int) time.Duration { return 100 * time.Millisecond }),
		kgo.RecordPartitioner(kgo.ManualPartitioner()),
		kgo.ProducerBatchCompression(kgo.NoCompression()),
		kgo.ProducerLinger(0),
		kgo.UnknownTopicRetries(100),
	}
}

// Client is a new franz-go client, for whatever this package lacks. It writes a record to the partition named in it.
func (c *Cluster) Client(t testing.TB, opts ...kgo.Opt) *kgo.Client {
	t.Helper()
	client, err := kgo.NewClient(append(clientOptions(c.Addr), opts...)...)
	check(t, "make a client", err)
	t.Cleanup(client.Close)
	return client
}

// Request sends any request to the broker that it belongs to. Error codes in the answer are the caller's to read.
func (c *Cluster) Request(t testing.TB, req kmsg.Request) kmsg.Response {
	t.Helper()
	var resp kmsg.Response
	retry(t, "send "+kmsg.NameForKey(req.Key()), func(ctx context.Context) (err error) {
		resp, err = c.client.Request(ctx, req)
		return err
	})
	return resp
}

// Name is a topic or group name that no other test has, such as "orders-k3x9qa".
func Name(prefix string) string {
	return prefix + "-" + strings.ToLower(rand.Text()[:6])
}

// Eventually calls cond until it returns nil, and fails the test with its last error after [Timeout].
func Eventually(t testing.TB, cond func() error) {
	t.Helper()
	if err := await(cond); err != nil {
		t.Fatalf("gave up waiting: %v", err)
	}
}

// Until is [Eventually] for a condition that has nothing to explain.
func Until(t testing.TB, what string, cond func() bool) {
	t.Helper()
	Eventually(t, func() error {
		if cond() {
			return nil
		}
		return fmt.Errorf("it never came true that %s", what)
	})
}

// final marks an error that more waiting cannot mend.
type final struct{ error }

func await(cond func() error) error {
	deadline := time.Now().Add(Timeout)
	for pause := 5 * time.Millisecond; ; pause = min(2*pause, 250*time.Millisecond) {
		err := cond()
		if err == nil || errors.As(err, new(final)) || time.Now().After(deadline) {
			return err
		}
		time.Sleep(pause)
	}
}

// retry repeats an operation until it succeeds or the broker refuses it for good.
func retry(t testing.TB, action string, op func(context.Context) error) {
	t.Helper()
	check(t, action, await(func() error {
		ctx, cancel := context.WithTimeout(context.Background(), Timeout)
		defer cancel()
		err := op(ctx)
		if refusal := (*kerr.Error)(nil); errors.As(err, &refusal) && !refusal.Retriable {
			return final{err}
		}
		return err
	}))
}

func check(t testing.TB, action string, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%s: %v", action, err)
	}
}
