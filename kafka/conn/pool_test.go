package conn_test

import (
	"context"
	"errors"
	"strings"
	"sync/atomic"
	"testing"
	"time"
	"unsafe"

	"github.com/IBM/sarama"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"lagtop/internal/testkit/kafkatest"
	"lagtop/kafka/conn"
	"lagtop/model"
)

// short is a timeout that tests outlast, and that a busy machine still meets.
const short = 600 * time.Millisecond

// fixture is a pool that knows the brokers of an embedded cluster through a proxy.
type fixture struct {
	*kafkatest.Cluster
	proxy   *kafkatest.Proxy
	pool    *conn.Pool
	brokers []model.Broker
}

func start(t *testing.T, timeout time.Duration, opts ...kfake.Opt) *fixture {
	if timeout == short && testing.Short() {
		t.Skip("it has to outlast a timeout")
	}
	t.Parallel()
	f := &fixture{Cluster: kafkatest.Embedded(t, opts...)}
	f.proxy = f.Proxy(t)
	f.pool = conn.New(conn.Settings{Bootstrap: []string{f.proxy.Addr}, ClientID: "lagtop", Timeout: timeout}).NewPool(0)
	t.Cleanup(f.pool.Close)
	for id, address := range f.Fake.ListenAddrs() {
		f.brokers = append(f.brokers, model.Broker{ID: int32(id), Address: f.proxy.AddrOf(address)})
	}
	f.pool.SetBrokers(f.brokers)
	return f
}

func saramaMetadata(c *conn.Conn) error {
	_, err := c.GetMetadata(&sarama.MetadataRequest{Version: 9})
	return err
}

func kmsgMetadata(c *conn.Conn) error {
	return c.Request(&kmsg.MetadataRequest{}, &kmsg.MetadataResponse{})
}

func listGroups(c *conn.Conn) error {
	_, err := c.ListGroups(&sarama.ListGroupsRequest{Version: 4})
	return err
}

func fetch(c *conn.Conn) error {
	return c.Request(&kmsg.FetchRequest{Version: 12, SessionEpoch: -1}, &kmsg.FetchResponse{})
}

func (f *fixture) do(t *testing.T, call func(*conn.Conn) error) {
	t.Helper()
	if err := f.pool.Do(t.Context(), 0, call); err != nil {
		t.Fatal(err)
	}
}

func (f *fixture) any(ctx context.Context, call func(*conn.Conn) error) error {
	_, err := conn.Any(ctx, f.pool, func(c *conn.Conn) (struct{}, error) { return struct{}{}, call(c) })
	return err
}

// throttleFirst throttles the first request of a kind.
func (f *fixture) throttleFirst(key kmsg.Key, wait time.Duration) {
	var done atomic.Bool
	f.proxy.Throttle(func(r kafkatest.Request) time.Duration {
		if r.Key == key && !done.Swap(true) {
			return wait
		}
		return 0
	})
}

func TestAnAnswerThatKeepsArrivingIsNoTimeoutAndIsAskedForOnce(t *testing.T) {
	t.Parallel()
	for name, call := range map[string]func(*conn.Conn) error{"sarama": saramaMetadata, "kmsg": kmsgMetadata} {
		t.Run(name, func(t *testing.T) {
			f := start(t, short, kfake.NumBrokers(2), kfake.SeedTopics(1000, "orders"))
			f.do(t, call)
			f.proxy.LimitBandwidth(int(float64(f.proxy.AnswerBytes()[kmsg.Metadata]) / (1.5 * short.Seconds())))
			if err := f.any(t.Context(), call); err != nil {
				t.Fatal(err)
			}
			if asked := f.proxy.Counts()[kmsg.Metadata] - 1; asked != 1 {
				t.Errorf("asked %d times", asked)
			}
		})
	}
}

func TestSilenceIsATimeout(t *testing.T) {
	f := start(t, short)
	f.do(t, kmsgMetadata)
	f.proxy.InterceptAnswers(func(r kafkatest.Request) {
		if r.Key == kmsg.Metadata {
			<-t.Context().Done()
		}
	})
	errs := make(chan error)
	go func() { errs <- f.pool.Do(t.Context(), 0, saramaMetadata) }()
	go func() { errs <- f.pool.Do(t.Context(), 0, kmsgMetadata) }()
	go func() { errs <- f.any(t.Context(), saramaMetadata) }()
	for range 3 {
		if err := <-errs; err == nil || !strings.Contains(err.Error(), "no answer within 600ms") {
			t.Errorf("got %v", err)
		}
	}
}

func TestAnyDoesNotWaitOutABrokerThatHangs(t *testing.T) {
	f := start(t, time.Hour, kfake.NumBrokers(2))
	f.proxy.InterceptAnswers(func(r kafkatest.Request) {
		if r.Broker == f.Addr {
			<-t.Context().Done()
		}
	})
	if err := f.any(t.Context(), saramaMetadata); err != nil {
		t.Fatal(err)
	}
}

func TestAThrottleIsToldAndWaitedOutWithoutATimeout(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		name string
		key  kmsg.Key
		call func(*conn.Conn) error
	}{
		{"sarama", kmsg.Metadata, saramaMetadata},
		{"kmsg", kmsg.Metadata, kmsgMetadata},
		{"one that sarama overlooks", kmsg.ListGroups, listGroups},
		{"after an error code", kmsg.OffsetDelete, func(c *conn.Conn) error {
			_, err := c.DeleteOffsets(&sarama.DeleteOffsetsRequest{Group: "g"})
			return err
		}},
		{"at the end", kmsg.Produce, func(c *conn.Conn) error {
			topics := []kmsg.ProduceRequestTopic{{Topic: strings.Repeat("x", 100), Partitions: []kmsg.ProduceRequestTopicPartition{{}}}}
			return c.Request(&kmsg.ProduceRequest{Version: 9, Acks: -1, Topics: topics}, &kmsg.ProduceResponse{})
		}},
	} {
		t.Run(c.name, func(t *testing.T) {
			const wait = short * 3 / 2
			f := start(t, short)
			f.do(t, c.call)
			if throttle, throttled := f.pool.Cluster().Throttled(time.Time{}); throttled {
				t.Fatalf("with no quota: %v", throttle)
			}
			f.throttleFirst(c.key, wait)
			began := time.Now()
			f.do(t, c.call)
			if throttle, throttled := f.pool.Cluster().Throttled(began); !throttled || throttle.Wait != wait || throttle.Request != c.key.Name() {
				t.Errorf("got %v, %t", throttle, throttled)
			}
			if err := f.any(t.Context(), c.call); err != nil {
				t.Fatal(err)
			}
			if opened := f.proxy.Counts()[kmsg.ApiVersions]; opened != 1 {
				t.Errorf("%d connections were opened", opened)
			}
			if throttle, throttled := f.pool.Cluster().Throttled(time.Now()); throttled {
				t.Errorf("after it has ended: %v", throttle)
			}
		})
	}
}

func TestAThrottledFetchHoldsBackFetchesOnEveryConnectionAndNothingElse(t *testing.T) {
	f := start(t, kafkatest.Timeout)
	f.throttleFirst(kmsg.Fetch, time.Hour)
	f.do(t, fetch)
	f.do(t, saramaMetadata)

	ctx, cancel := context.WithTimeout(t.Context(), short/3)
	defer cancel()
	if err := f.pool.Do(ctx, 0, fetch); !errors.Is(err, context.DeadlineExceeded) || f.proxy.Counts()[kmsg.Fetch] != 1 {
		t.Errorf("got %v, after %d fetches", err, f.proxy.Counts()[kmsg.Fetch])
	}
}

func TestCallsBeyondTheLimitWaitWithoutTimingOut(t *testing.T) {
	f := start(t, short)
	f.pool.Limit(1)
	f.proxy.InterceptAnswers(func(r kafkatest.Request) {
		if r.Key == kmsg.Metadata {
			time.Sleep(short / 4)
		}
	})
	const calls = 6
	errs := make(chan error)
	for range calls {
		go func() { errs <- f.any(t.Context(), saramaMetadata) }()
	}
	for range calls {
		if err := <-errs; err != nil {
			t.Error(err)
		}
	}
	if opened := f.proxy.Counts()[kmsg.ApiVersions]; opened != 1 {
		t.Errorf("%d connections were opened", opened)
	}
}

func TestNothingIsSentAfterItsDeadline(t *testing.T) {
	f := start(t, kafkatest.Timeout)
	send := func(deadline time.Time) (sent bool, err error) {
		err = f.pool.Do(t.Context(), 0, func(c *conn.Conn) error {
			c.SendBy(deadline)
			defer func() { sent = c.Sent(kmsg.ListGroups) }()
			return listGroups(c)
		})
		return sent, err
	}
	if sent, err := send(time.Now().Add(time.Hour)); !sent || err != nil {
		t.Fatalf("in time: sent %t, %v", sent, err)
	}
	if sent, err := send(time.Now()); sent || !errors.Is(err, conn.ErrDeadline) || f.proxy.Counts()[kmsg.ListGroups] != 1 {
		t.Errorf("too late: sent %t, %v", sent, err)
	}
}

func TestADeadlineHoldsAcrossASuspend(t *testing.T) {
	// After a suspend a deadline has passed by the wall clock, and is still ahead by the monotonic one.
	// Package time cannot make such a value, so its monotonic reading, the second word, is moved on here.
	deadline := time.Now().Add(-time.Minute)
	(*[2]int64)(unsafe.Pointer(&deadline))[1] += int64(time.Hour)
	if !time.Now().Before(deadline) {
		t.Fatal("the layout of time.Time has changed")
	}
	if !conn.Expired(deadline) {
		t.Error("it has not expired")
	}
}

func TestEveryPoolClosesItsIdleConnectionsToABrokerThatHasLeft(t *testing.T) {
	f := start(t, kafkatest.Timeout, kfake.NumBrokers(2))
	other := f.pool.Cluster().NewPool(0)
	defer other.Close()
	for _, pool := range []*conn.Pool{f.pool, other} {
		for _, broker := range f.brokers {
			if err := pool.Do(t.Context(), broker.ID, listGroups); err != nil {
				t.Fatal(err)
			}
		}
	}
	stays, leaves := f.Fake.ListenAddrs()[0], f.Fake.ListenAddrs()[1]
	f.pool.SetBrokers(f.brokers[:1])
	kafkatest.Until(t, "the connections close", func() bool { return f.proxy.Connections()[leaves] == 0 })
	if open := f.proxy.Connections()[stays]; open != 2 {
		t.Errorf("%d connections to the broker that stays", open)
	}
	if err := other.Do(t.Context(), 1, listGroups); err == nil || !strings.Contains(err.Error(), "no longer lists") {
		t.Errorf("got %v", err)
	}
}

func TestAReadOnlyClusterHandsOutNoWritable(t *testing.T) {
	if _, err := conn.New(conn.Settings{ReadOnly: true}).Writable(); !errors.Is(err, conn.ErrReadOnly) {
		t.Errorf("got %v", err)
	}
}
