//go:build kafka

package e2e

import (
	"context"
	"fmt"
	"math/rand/v2"
	"sync"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"golang.org/x/sync/errgroup"

	"lagtop/internal/testkit/kafkatest"
)

// estate is the benchmark's cluster: three brokers by default, and as many groups as partitions. Ten groups read each topic's ten
// partitions, at random commits. Those of one topic in busyOneIn have a member.
type estate struct {
	*kafkatest.Kafka
	client            *kgo.Client
	groups, busyOneIn int
	// added is how many records the busy groups' partitions have got since they were filled.
	added int64
	// members has the place of each group's member, by group number.
	members sync.Map
}

const (
	estatePartitions = 10
	estateRecords    = 100
	estateBatch      = 20
)

type estateMember struct {
	id         string
	generation int32
}

func estateTopic(group int) string { return fmt.Sprintf("topic-%04d", group/10) }
func estateGroup(group int) string { return fmt.Sprintf("group-%05d", group) }

func (e *estate) hasMember(group int) bool { return group/10%e.busyOneIn == 0 }

func newEstate(b *testing.B, groups, busyOneIn int) *estate {
	k := kafkatest.Start(b, kafkatest.Config{
		Brokers:  *brokers,
		JVMFlags: []string{"-XX:TieredStopAtLevel=4", "-Xms512m", "-Xmx1536m"},
		Settings: []string{"offsets.topic.num.partitions=50", "group.max.session.timeout.ms=86400000", "broker.session.timeout.ms=120000"},
	})
	e := &estate{Kafka: k, client: k.Client(b, kgo.ProducerLinger(time.Second), kgo.MaxBufferedRecords(1_000_000)), busyOneIn: busyOneIn}
	e.growTo(b, groups)
	return e
}

func (e *estate) rows() int { return e.groups * estatePartitions }

func (e *estate) growTo(b *testing.B, groups int) {
	for ; e.groups < groups; e.groups += 500 {
		var topics []string
		for group := e.groups; group < e.groups+500; group += 10 {
			topics = append(topics, estateTopic(group))
		}
		created, err := kadm.NewClient(e.client).CreateTopics(b.Context(), estatePartitions, 1, nil, topics...)
		if err != nil || created.Error() != nil {
			b.Fatal(err, created.Error())
		}
		for range estateRecords / estateBatch {
			if err := e.produce(b.Context(), topics, estateBatch); err != nil {
				b.Fatal(err)
			}
		}
		var adding errgroup.Group
		adding.SetLimit(20)
		for group := e.groups; group < e.groups+500; group++ {
			adding.Go(func() error { return e.addGroup(b.Context(), group) })
		}
		if err := adding.Wait(); err != nil {
			b.Fatal(err)
		}
	}
}

// produce appends a batch of 200-byte records to each partition of the topics.
func (e *estate) produce(ctx context.Context, topics []string, count int) error {
	value := make([]byte, 200)
	var records []*kgo.Record
	for _, topic := range topics {
		for i := range estatePartitions * count {
			records = append(records, &kgo.Record{Topic: topic, Partition: int32(i / count), Value: value})
		}
	}
	return e.client.ProduceSync(ctx, records...).FirstErr()
}

func (e *estate) addGroup(ctx context.Context, group int) error {
	if e.hasMember(group) {
		if err := e.join(ctx, group); err != nil {
			return err
		}
	}
	random := rand.New(rand.NewPCG(1, uint64(group)))
	return e.commit(ctx, group, func() int64 { return random.Int64N(estateRecords + 1) })
}

// join makes a member whose session is so long that it needs no heartbeats.
func (e *estate) join(ctx context.Context, group int) error {
	topic := estateTopic(group)
	join := kmsg.NewPtrJoinGroupRequest()
	join.Group, join.ProtocolType, join.SessionTimeoutMillis, join.RebalanceTimeoutMillis = estateGroup(group), "consumer", 86_400_000, 60_000
	join.Protocols = []kmsg.JoinGroupRequestProtocol{{Name: "range", Metadata: (&kmsg.ConsumerMemberMetadata{Topics: []string{topic}}).AppendTo(nil)}}
	joined, err := join.RequestWith(ctx, e.client)
	if err == nil && joined.ErrorCode == kerr.MemberIDRequired.Code {
		join.MemberID = joined.MemberID
		joined, err = join.RequestWith(ctx, e.client)
	}
	if err != nil || joined.ErrorCode != 0 {
		return fmt.Errorf("join: %w, %+v", err, joined)
	}
	assignment := kmsg.ConsumerMemberAssignment{Topics: []kmsg.ConsumerMemberAssignmentTopic{{Topic: topic, Partitions: []int32{0, 1, 2, 3, 4, 5, 6, 7, 8, 9}}}}
	synced, err := (&kmsg.SyncGroupRequest{
		Group: join.Group, Generation: joined.Generation, MemberID: joined.MemberID, ProtocolType: joined.ProtocolType, Protocol: joined.Protocol,
		GroupAssignment: []kmsg.SyncGroupRequestGroupAssignment{{MemberID: joined.MemberID, MemberAssignment: assignment.AppendTo(nil)}},
	}).RequestWith(ctx, e.client)
	if err != nil {
		return err
	}
	e.members.Store(group, estateMember{joined.MemberID, joined.Generation})
	return kerr.ErrorForCode(synced.ErrorCode)
}

func (e *estate) commit(ctx context.Context, group int, offset func() int64) error {
	request := kmsg.NewPtrOffsetCommitRequest()
	request.Group = estateGroup(group)
	if m, found := e.members.Load(group); found {
		request.MemberID, request.Generation = m.(estateMember).id, m.(estateMember).generation
	}
	described, err := e.client.RequestCachedMetadata(ctx, &kmsg.MetadataRequest{Topics: []kmsg.MetadataRequestTopic{{Topic: new(estateTopic(group))}}}, time.Hour)
	if err != nil {
		return err
	}
	topic := kmsg.OffsetCommitRequestTopic{Topic: estateTopic(group), TopicID: described.Topics[0].TopicID}
	for p := range int32(estatePartitions) {
		topic.Partitions = append(topic.Partitions, kmsg.OffsetCommitRequestTopicPartition{Partition: p, Offset: offset(), LeaderEpoch: -1})
	}
	request.Topics = append(request.Topics, topic)
	answer, err := request.RequestWith(ctx, e.client)
	if err != nil {
		return err
	}
	return kerr.ErrorForCode(answer.Topics[0].Partitions[0].ErrorCode)
}

// workOnce gives the partitions of the groups with a member a batch, and has them commit all that came before it.
func (e *estate) workOnce(ctx context.Context) error {
	const batch = 2
	var topics []string
	var requests errgroup.Group
	requests.SetLimit(20)
	end := estateRecords + e.added
	for group := range e.groups {
		if !e.hasMember(group) {
			continue
		}
		requests.Go(func() error { return e.commit(ctx, group, func() int64 { return end }) })
		if group%10 == 0 {
			topics = append(topics, estateTopic(group))
		}
	}
	requests.Go(func() error { return e.produce(ctx, topics, batch) })
	e.added += batch
	return requests.Wait()
}

// fillOffsetsTopic works without a pause for that many commits of a partition's offset.
func (e *estate) fillOffsetsTopic(b *testing.B, commits int) {
	for range commits / (e.rows() / e.busyOneIn) {
		if err := e.workOnce(b.Context()); err != nil {
			b.Fatal(err)
		}
	}
}

// work keeps the groups with a member busy, every five seconds, until stop is called.
func (e *estate) work(b *testing.B) (stop func()) {
	ctx, cancel := context.WithCancel(b.Context())
	var working errgroup.Group
	working.Go(func() error {
		for due := time.Tick(5 * time.Second); ctx.Err() == nil; {
			if err := e.workOnce(b.Context()); err != nil {
				return err
			}
			select {
			case <-due:
			case <-ctx.Done():
			}
		}
		return nil
	})
	return func() {
		cancel()
		if err := working.Wait(); err != nil {
			b.Error(err)
		}
	}
}
