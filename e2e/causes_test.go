//go:build kafka

package e2e

import (
	"bytes"
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/kversion"

	"lagtop/internal/testkit/kafkatest"
)

// incident is one group on a topic of the same name, and somebody who looks into it.
type incident struct {
	*testing.T
	*kafkatest.Cluster
	user *user
	name string
}

// The cases mostly wait, so they run at once whatever -parallel says.
func runIncidents(t *testing.T, k *kafkatest.Cluster, cases map[string]func(*incident)) {
	var all sync.WaitGroup
	for name, play := range cases {
		all.Go(func() {
			t.Run(name, func(t *testing.T) { play(&incident{t, k, newRepairUser(t, k), kafkatest.Name("causes")}) })
		})
	}
	all.Wait()
}

func (in *incident) consume(c kafkatest.Consumer) *kafkatest.Member {
	c.Group, c.CommitEvery = in.name, time.Second
	if c.Topics == nil {
		c.Topics = []string{in.name}
	}
	return in.Consume(in, c)
}

// says runs check afresh until the group's verdict, as "health kind: summary advice ...", matches.
func (in *incident) says(pattern string, flags ...string) {
	in.Helper()
	kafkatest.Eventually(in, func() error {
		r := in.user.run(append([]string{"check", in.name, "-o", "json", "--interval", "1s", "--for", "3s"}, flags...)...)
		verdict := r.Stderr
		for _, g := range decodeJSON[document](r).Groups {
			verdict = g.Health
			for _, f := range g.Findings {
				verdict += fmt.Sprintf(" %s: %s %s", f.Kind, f.Summary, f.Advice)
			}
		}
		if !regexp.MustCompile(pattern).MatchString(verdict) {
			return fmt.Errorf("got  %s\nwant %s", verdict, pattern)
		}
		in.Log(verdict)
		return nil
	})
}

// readAndLeave has a consumer read that many records and close.
func (in *incident) readAndLeave(n int) {
	in.CreateTopic(in, in.name, 1)
	in.Fill(in, in.name, 0, n)
	m := in.consume(kafkatest.Consumer{})
	m.Await(in, func(s kafkatest.State) bool { return s.Processed >= int64(n) })
	m.Close(in)
	in.AwaitState(in, in.name, "Empty")
}

// produce writes a backlog of that age at once, and then so many records a second.
func (in *incident) produce(backlog int, age time.Duration, perSecond int, record func(i int) *kgo.Record) {
	batch := func(n int, at time.Time) (records []*kgo.Record) {
		for i := range n {
			records = append(records, record(i))
			records[i].Timestamp = at
		}
		return records
	}
	// In small batches, so that a consumer with small fetches takes its partitions in turn.
	for records := range slices.Chunk(batch(backlog, time.Now().Add(-age)), 30) {
		in.Produce(in, records...)
	}
	client, ctx := in.Client(in), in.Context()
	go func() {
		for tick := time.Tick(500 * time.Millisecond); ctx.Err() == nil; <-tick {
			client.ProduceSync(ctx, batch(perSecond/2, time.Now())...)
		}
	}()
}

// initProducer starts a transactional producer, which aborts what the last with that id left open.
func (in *incident) initProducer() (id int64, epoch int16) {
	kafkatest.Eventually(in, func() error {
		answer := in.Request(in, &kmsg.InitProducerIDRequest{TransactionalID: &in.name, TransactionTimeoutMillis: 600_000, ProducerID: -1, ProducerEpoch: -1}).(*kmsg.InitProducerIDResponse)
		id, epoch = answer.ProducerID, answer.ProducerEpoch
		return kerr.ErrorForCode(answer.ErrorCode)
	})
	return id, epoch
}

func (in *incident) setQuota(clientID string, bytesPerSecond float64) {
	in.Request(in, &kmsg.AlterClientQuotasRequest{Entries: []kmsg.AlterClientQuotasRequestEntry{{
		Entity: []kmsg.AlterClientQuotasRequestEntryEntity{{Type: "client-id", Name: &clientID}},
		Ops:    []kmsg.AlterClientQuotasRequestEntryOp{{Key: "consumer_byte_rate", Value: bytesPerSecond, Remove: bytesPerSecond == 0}},
	}}})
}

func TestCausesAreNamedAndTheirAdviceWorks(t *testing.T) {
	t.Parallel()
	runIncidents(t, sharedKafka(t), map[string]func(*incident){
		"pending commit": pendingCommit, "quota": heldByQuota, "range assignor": rangeAssignor, "hot key": hotKey,
		"rewound": rewoundFromOutside, "auto.offset.reset": rewoundByConsumer, "skipped": skippedFromOutside, "overwritten": overwrittenReset,
		"subscriptions": subscriptionsDiffer, "limits": silenceAndMembers, "compacted": compactedBacklog,
	})
}

func pendingCommit(in *incident) {
	in.CreateTopic(in, in.name, 1)
	in.Traffic(in, in.name, 10, 0)
	m := in.consume(kafkatest.Consumer{})
	kafkatest.Until(in, "it has committed for a while", func() bool { return in.Committed(in, in.name, in.name, 0) > 70 })
	m.StopPolling(in)
	id, epoch := in.initProducer()
	in.Request(in, &kmsg.AddOffsetsToTxnRequest{TransactionalID: in.name, ProducerID: id, ProducerEpoch: epoch, Group: in.name})
	old := in.Client(in, kgo.MaxVersions(kversion.V3_6_0())) // which names topics
	_, err := old.Request(in.Context(), &kmsg.TxnOffsetCommitRequest{
		TransactionalID: in.name, Group: in.name, ProducerID: id, ProducerEpoch: epoch, Generation: -1,
		Topics: []kmsg.TxnOffsetCommitRequestTopic{{Topic: in.name, Partitions: []kmsg.TxnOffsetCommitRequestTopicPartition{{Offset: in.End(in, in.name, 0), LeaderEpoch: -1}}}},
	})
	if err != nil {
		in.Fatal(err)
	}
	in.says(`^critical open-transaction: The commit of \S+ is pending in a transaction.* ` + in.name + `, open for \w+ with a timeout of 10m\. [^:]*:[^:]*$`)
	in.initProducer()
	m.ResumePolling(in)
	in.says(`^ok`)
}

func heldByQuota(in *incident) {
	in.CreateTopic(in, in.name, 2)
	in.setQuota(in.name, 40_000)
	in.produce(100, 0, 100, func(i int) *kgo.Record { return bulky(in.name, i%2) })
	for range 150 {
		var records []*kgo.Record
		for i := range 60 {
			records = append(records, bulky(in.name, i%2))
			records[i].Timestamp = time.Now().Add(-5 * time.Minute)
		}
		in.Produce(in, records...)
	}
	// A throttled Java client that needs metadata bootstraps again, which makes it rebalance.
	in.consume(kafkatest.Consumer{ClientID: in.name, Properties: map[string]string{
		"max.partition.fetch.bytes": "40000", "metadata.max.age.ms": "300000", "metadata.recovery.strategy": "none",
	}})
	kafkatest.Until(in, "it has read in several bursts", func() bool { return in.Committed(in, in.name, in.name, 0) > 600 })
	in.says(`^warning falling-behind: .* near the consumer_byte_rate quota of 40(\.0)?kB/s for client id `+in.name+`.* Raise the quota`, "--for", "15s")
	in.setQuota(in.name, 0)
	in.says(`^ok`)
}

func bulky(topic string, partition int) *kgo.Record {
	value := make([]byte, 1000)
	_, _ = rand.Read(value)
	return &kgo.Record{Topic: topic, Partition: int32(partition), Value: value}
}

func rangeAssignor(in *incident) {
	var topics []string
	for i := range 6 {
		topics = append(topics, fmt.Sprint(in.name, "-", i))
		in.CreateTopic(in, topics[i], 1)
	}
	start := func(assignor string) (members []*kafkatest.Member) {
		for range 3 {
			smallFetches := map[string]string{"max.poll.records": "20", "max.partition.fetch.bytes": "200"}
			members = append(members, in.consume(kafkatest.Consumer{Topics: topics, Assignor: assignor, Rate: 40, Properties: smallFetches}))
		}
		kafkatest.Settle(in, members...)
		return members
	}
	members := start("range")
	in.produce(6000, 3*time.Minute, 72, func(i int) *kgo.Record { return &kgo.Record{Topic: topics[i%6]} })
	in.says(`^warning skew: .* owns 6 of the 6 partitions.* The range assignor is the cause.*round-robin.* falling-behind: [^:]*/s\.  idle-members`, "--for", "12s")
	for _, m := range members {
		m.Close(in)
	}
	start("roundrobin")
	in.says(`^ok catching-up`, "--for", "12s")
}

func hotKey(in *incident) {
	in.CreateTopic(in, in.name, 1)
	in.user.writeFile(".config/lagtop/config.yaml", "topics:\n  "+in.name+":\n    key_format: int\n")
	in.produce(12_000, 5*time.Minute, 100, func(i int) *kgo.Record {
		if i%10 == 0 {
			return &kgo.Record{Topic: in.name, Key: []byte{0, 0, byte(i >> 8), byte(i)}}
		}
		return &kgo.Record{Topic: in.name, Key: []byte("KEY!")}
	})
	in.consume(kafkatest.Consumer{Rate: 30})
	const key = "1262836001"
	in.says(`^warning skew: .*The key `+key+` has (89|90)% of .* More partitions cannot help.* falling-behind: [^:]*/s\. $`, "--for", "12s")

	path := filepath.Join(in.TempDir(), "hot.rec")
	in.user.run("record", path, in.name, "--for", "12s", "--interval", "1s").exits(0)
	if recorded, err := os.ReadFile(path); err != nil || bytes.Contains(recorded, []byte(key)) {
		in.Errorf("the recording has the key, or %v", err)
	}
}

func rewoundFromOutside(in *incident) {
	in.readAndLeave(5000)
	in.Commit(in, in.name, in.name, 0)
	m := in.consume(kafkatest.Consumer{Rate: 20})
	in.says(`^warning rewound: The commit of \S+ jumped back \w+ ago, from 5,000 to 0: 5,000 records are processed twice, [\d,]+ of them still to come\. The group had no members`)
	m.Close(in)
	in.user.run("events", in.name).exits(0).prints("5,000")
	in.user.run("reset", in.name, "--all-topics", "--to-offset", "5000", "--execute").exits(0)
	in.consume(kafkatest.Consumer{})
	in.says(`^ok$`)
}

func rewoundByConsumer(in *incident) {
	in.CreateTopic(in, in.name, 1)
	in.Fill(in, in.name, 0, 400)
	in.Commit(in, in.name, in.name, 9000)
	in.consume(kafkatest.Consumer{Rate: 20, Properties: map[string]string{"max.poll.records": "20"}})
	in.says(`^warning rewound: The commit of \S+ jumped back \w+ ago, from 9,000 to .*auto.offset.reset`)
	in.says(`^ok$`)
}

func skippedFromOutside(in *incident) {
	in.readAndLeave(100)
	in.Fill(in, in.name, 0, 700)
	in.Commit(in, in.name, in.name, 800)
	m := in.consume(kafkatest.Consumer{})
	kafkatest.Settle(in, m)
	in.says(`^warning skipped: The commit of \S+ jumped forward \w+ ago, from 100 to 800: 700 records were skipped unread`)
	m.Close(in)
	in.user.run("reset", in.name, "--all-topics", "--to-offset", "100", "--execute").exits(0)
	in.consume(kafkatest.Consumer{})
	in.says(`^ok$`)
}

func overwrittenReset(in *incident) {
	in.CreateTopic(in, in.name, 1)
	in.Fill(in, in.name, 0, 600)
	in.Commit(in, in.name, in.name, 500)
	in.user.run("reset", in.name, "--all-topics", "--to-earliest", "--execute").exits(0)
	in.says(`rewound: Change 1 \(reset by .*\) moved \S+ back`)
	in.Commit(in, in.name, in.name, 600) // as a job does that has restored its checkpoint
	in.says(`^warning overwritten: Change 1 .* from 500 to 0 \w+ ago, and the commit went straight to 600.*Flink in its checkpoint`)
	in.user.run("describe", in.name).exits(0).prints(in.name + ": overwritten")
}

// A static member that comes back with fewer topics gets its old assignment, since that is no rebalance.
func subscriptionsDiffer(in *incident) {
	other := in.Topic(in, 2)
	in.CreateTopic(in, in.name, 2)
	in.Traffic(in, other, 5, 0, 1)
	both := []string{in.name, other}
	leader := in.consume(kafkatest.Consumer{Topics: both, Assignor: "range"})
	kafkatest.Settle(in, leader)
	second := in.consume(kafkatest.Consumer{Topics: both, Assignor: "range", InstanceID: "second"})
	kafkatest.Settle(in, leader, second)
	second.Close(in)
	// Java's consumer would reject that assignment and join again. This one keeps it.
	stray := in.Client(in, kgo.ConsumerGroup(in.name), kgo.InstanceID("second"), kgo.ConsumeTopics(in.name), kgo.Balancers(kgo.RangeBalancer()), kgo.DisableAutoCommit())
	in.says(`^critical misassigned: .* owns partitions of ` + other + ` but subscribes only to ` + in.name + `.*subscriptions differ[^:]*$`)
	stray.Close()
	in.consume(kafkatest.Consumer{Topics: both, Assignor: "range", InstanceID: "second"})
	in.says(`^ok`)
}

func silenceAndMembers(in *incident) {
	in.CreateTopic(in, in.name, 1)
	last := time.Now().Add(-20 * time.Minute)
	records := kafkatest.Records(in.name, 0, 601)
	for i, r := range records {
		r.Timestamp = last.Add(time.Duration(i-600) * 200 * time.Millisecond)
	}
	in.Produce(in, records...)
	kafkatest.Settle(in, in.consume(kafkatest.Consumer{}))
	in.says(`^warning no-input: \S+ has had no input for 2\dm, over the limit of 10m; before that it took 5(\.0)?/s`, "--max-silence", "10m", "--for", "0s")
	in.says(`^ok$`, "--max-silence", "1h", "--min-members", "1", "--for", "0s")
	in.Fill(in, in.name, 0, 1)
	in.says(`^ok$`, "--max-silence", "10m")

	in.user.writeFile(".config/lagtop/config.yaml", "groups:\n  - match: '*'\n    min_members: 2\n")
	in.user.run("check", in.name, "--for", "0s").exits(2).prints("The group has 1 member, and should have at least 2.")
	in.consume(kafkatest.Consumer{})
	in.says(`^ok`)
}

func compactedBacklog(in *incident) {
	in.CreateTopic(in, in.name, 1, "cleanup.policy=compact")
	records := kafkatest.Records(in.name, 0, 11)
	for i, r := range records {
		r.Key = []byte{byte(i % 3)}
	}
	in.Produce(in, records...)
	in.Commit(in, in.name, in.name, 0)
	if r := in.user.run("describe", in.name).exits(0); !strings.Contains(r.Stdout, "Up to 11 records wait") {
		in.Error(r)
	}
}

func TestGroupsThatStallOnOneBrokerAreToldOfTogether(t *testing.T) {
	t.Parallel()
	k := sharedKafka(t)
	if len(k.Request(t, &kmsg.MetadataRequest{Topics: []kmsg.MetadataRequestTopic{}}).(*kmsg.MetadataResponse).Brokers) < 2 {
		k = kafkatest.Start(t, kafkatest.Config{Brokers: 2}).Cluster
	}
	topic, u := kafkatest.Name("causes"), newUser(t, "LAGTOP_BOOTSTRAP_SERVER="+k.Addr)
	k.CreateTopicOn(t, topic, []int32{1}, []int32{2})
	k.Traffic(t, topic, 5, 0, 1)
	var members []*kafkatest.Member
	check := []string{"check", "--for", "5s"}
	for i := range 3 {
		check = append(check, fmt.Sprint(topic, "-", i))
		members = append(members, k.Consume(t, kafkatest.Consumer{Group: check[len(check)-1], Topics: []string{topic}, CommitEvery: time.Second}))
	}
	for _, m := range members {
		m.Await(t, func(s kafkatest.State) bool { return s.Processed > 40 })
		m.Network.Intercept(func(r kafkatest.Request) kafkatest.Verdict {
			if r.Key == kmsg.Fetch && r.Broker != k.Addr {
				return kafkatest.Drop
			}
			return kafkatest.Forward
		})
	}
	until := func(want string) {
		kafkatest.Eventually(t, func() error {
			if r := u.run(check...); !regexp.MustCompile(want).MatchString(r.Stdout) {
				return fmt.Errorf("want %s: %v", want, r)
			}
			return nil
		})
	}
	until(`^LAGTOP CRITICAL.*\nshared: Broker 2 \(\S+\) leads every partition on which 3 groups are in trouble`)
	for _, m := range members {
		m.Network.Intercept(nil)
	}
	until(`^LAGTOP OK`)
}
