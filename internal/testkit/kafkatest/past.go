package kafkatest

import (
	"cmp"
	_ "embed"
	"encoding/binary"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

//go:embed BrokerInThePast.java
var brokerInThePastSource []byte

// mainClass is what runs the broker, with its arguments.
func (b *broker) mainClass(config Config) (string, []string, error) {
	if config.Ago == 0 {
		return "kafka.Kafka", []string{b.propertiesFile()}, nil
	}
	source := filepath.Join(b.dir, "BrokerInThePast.java")
	err := errors.Join(os.WriteFile(source, brokerInThePastSource, 0o600), b.setAgo(config.Ago))
	return source, []string{b.propertiesFile(), b.clockFile()}, err
}

func (b *broker) clockFile() string { return filepath.Join(b.dir, "ago") }

// setAgo writes in place, since the broker has the file mapped.
func (b *broker) setAgo(ago time.Duration) error {
	file, err := os.OpenFile(b.clockFile(), os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	return errors.Join(binary.Write(file, binary.BigEndian, ago.Milliseconds()), file.Close())
}

// SetAgo brings the clock of a cluster that was started with [Config.Ago] forward, to that far behind.
func (k *Kafka) SetAgo(t testing.TB, ago time.Duration) {
	t.Helper()
	for _, b := range k.brokers {
		check(t, "set the broker's clock", b.setAgo(ago))
	}
}

// Run is a time in which a consumer was a classic group's only member, and kept up with partition 0 of a topic.
type Run struct {
	Group, Topic string
	// ClientID is the group's name by default.
	ClientID string
	// From and To count back from the present. A member that runs to zero is left in its group.
	From, To    time.Duration
	CommitEvery time.Duration
	// Standalone means that it commits without joining.
	Standalone bool
}

// Past is what happened before a test began.
type Past struct {
	// Each topic of the runs has had one record in every RecordEvery, for all of Span.
	Span, RecordEvery time.Duration
	Runs              []Run
}

// Play makes the topics and plays the runs, in the order of their times. setAgo sets the brokers' clock, as [Kafka.SetAgo] does.
// Since playing takes time, each step happens up to that much later than it says.
func (p Past) Play(t testing.TB, c *Cluster, setAgo func(testing.TB, time.Duration)) {
	t.Helper()
	type step struct {
		ago time.Duration
		do  func()
	}
	var steps []step
	var topics []string
	clients := map[string]*kgo.Client{}
	for _, run := range p.Runs {
		if !slices.Contains(topics, run.Topic) {
			topics = append(topics, run.Topic)
			c.CreateTopic(t, run.Topic, 1)
		}
		id := cmp.Or(run.ClientID, run.Group)
		if clients[id] == nil {
			clients[id] = c.Client(t, kgo.ClientID(id))
		}
		m := &pastMember{Run: run, t: t, cluster: &Cluster{client: clients[id]}, generation: -1}
		if !run.Standalone {
			steps = append(steps, step{run.From, m.join})
		}
		for ago := run.From; ago > run.To; {
			ago = max(run.To, ago-run.CommitEvery)
			offset := int64((p.Span - ago) / p.RecordEvery)
			steps = append(steps, step{ago, func() { m.commit(offset) }})
		}
		if !run.Standalone && run.To > 0 {
			steps = append(steps, step{run.To, m.leave})
		}
	}
	slices.SortStableFunc(steps, func(a, b step) int { return cmp.Compare(b.ago, a.ago) })
	began := time.Now()
	for _, s := range steps {
		setAgo(t, s.ago)
		s.do()
	}
	setAgo(t, 0)
	for _, topic := range topics {
		records := Records(topic, 0, int(p.Span/p.RecordEvery))
		for i, r := range records {
			r.Timestamp = began.Add(p.RecordEvery*time.Duration(i+1) - p.Span)
		}
		c.Produce(t, records...)
	}
}

// pastMember speaks the group protocol itself, since a client's timers would not follow the brokers' clock.
type pastMember struct {
	Run
	t          testing.TB
	cluster    *Cluster
	id         string
	generation int32
}

func (m *pastMember) succeeds(action string, code int16) {
	m.t.Helper()
	check(m.t, action+" "+m.Group, kerr.ErrorForCode(code))
}

func (m *pastMember) join() {
	const longestSession = 30 * 60 * 1000 // so that it needs no heartbeat
	subscription := kmsg.ConsumerMemberMetadata{Topics: []string{m.Topic}}
	join := &kmsg.JoinGroupRequest{
		Group: m.Group, ProtocolType: "consumer", SessionTimeoutMillis: longestSession, RebalanceTimeoutMillis: 5 * 60 * 1000,
		Protocols: []kmsg.JoinGroupRequestProtocol{{Name: "range", Metadata: subscription.AppendTo(nil)}},
	}
	join.MemberID = m.cluster.Request(m.t, join).(*kmsg.JoinGroupResponse).MemberID // the first answer only gives an id
	joined := m.cluster.Request(m.t, join).(*kmsg.JoinGroupResponse)
	m.succeeds("join", joined.ErrorCode)
	m.id, m.generation = joined.MemberID, joined.Generation

	assignment := kmsg.ConsumerMemberAssignment{Topics: []kmsg.ConsumerMemberAssignmentTopic{{Topic: m.Topic, Partitions: []int32{0}}}}
	m.succeeds("sync", m.cluster.Request(m.t, &kmsg.SyncGroupRequest{
		Group: m.Group, Generation: m.generation, MemberID: m.id, ProtocolType: joined.ProtocolType, Protocol: joined.Protocol,
		GroupAssignment: []kmsg.SyncGroupRequestGroupAssignment{{MemberID: m.id, MemberAssignment: assignment.AppendTo(nil)}},
	}).(*kmsg.SyncGroupResponse).ErrorCode)
}

func (m *pastMember) commit(offset int64) {
	m.cluster.commitAs(m.t, m.Group, m.id, m.generation, map[Partition]Commit{{m.Topic, 0}: {Offset: offset}})
}

func (m *pastMember) leave() {
	leave := &kmsg.LeaveGroupRequest{Group: m.Group, MemberID: m.id, Members: []kmsg.LeaveGroupRequestMember{{MemberID: m.id}}}
	m.succeeds("leave", m.cluster.Request(m.t, leave).(*kmsg.LeaveGroupResponse).ErrorCode)
}
