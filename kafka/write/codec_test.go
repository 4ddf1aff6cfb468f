package write

import (
	"slices"
	"strconv"
	"sync"
	"testing"

	"github.com/IBM/sarama"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"lagtop/kafka/admin"
	"lagtop/model"
)

// refuseCodecs makes the cluster answer with code to batches in those codecs. It returns the codecs seen so far, without repeats in a row.
func refuseCodecs(t *testing.T, fake *kfake.Cluster, code sarama.KError, refused ...sarama.CompressionCodec) func() []sarama.CompressionCodec {
	var mu sync.Mutex
	var seen []sarama.CompressionCodec
	fake.ControlKey(int16(kmsg.Produce), func(request kmsg.Request) (kmsg.Response, error, bool) {
		fake.KeepControl()
		topic := request.(*kmsg.ProduceRequest).Topics[0]
		var batch kmsg.RecordBatch
		if err := batch.ReadFrom(topic.Partitions[0].Records); err != nil {
			t.Error(err)
		}
		codec := sarama.CompressionCodec(batch.Attributes & 7)
		mu.Lock()
		defer mu.Unlock()
		seen = slices.Compact(append(seen, codec))
		answer := request.ResponseKind().(*kmsg.ProduceResponse)
		answer.Topics = []kmsg.ProduceResponseTopic{{Topic: topic.Topic, TopicID: topic.TopicID}}
		for _, p := range topic.Partitions {
			answer.Topics[0].Partitions = append(answer.Topics[0].Partitions, kmsg.ProduceResponseTopicPartition{Partition: p.Partition, ErrorCode: int16(code)})
		}
		return answer, nil, slices.Contains(refused, codec)
	})
	return func() []sarama.CompressionCodec {
		mu.Lock()
		defer mu.Unlock()
		return slices.Clone(seen)
	}
}

// numbered are records whose values count up, in the two partitions by turns.
func numbered(count int) (records []model.Record) {
	for i := range count {
		records = append(records, model.Record{TopicPartition: orders(int32(i % 2)), Value: []byte(strconv.Itoa(i))})
	}
	return records
}

// wantNumbered checks that the topic begins with the records of numbered, each once and in order.
func wantNumbered(t *testing.T, fake *kfake.Cluster, count int) {
	t.Helper()
	client, err := kgo.NewClient(kgo.SeedBrokers(fake.ListenAddrs()...), kgo.ConsumeTopics("orders"), kgo.FetchIsolationLevel(kgo.ReadCommitted()))
	if err != nil {
		t.Fatal(err)
	}
	defer client.Close()
	next := []int{0, 1}
	for min(next[0], next[1]) < count {
		for _, r := range client.PollFetches(t.Context()).Records() {
			if string(r.Value) != strconv.Itoa(next[r.Partition]) {
				t.Fatalf("orders/%d has %s where %d belongs", r.Partition, r.Value, next[r.Partition])
			}
			next[r.Partition] += 2
		}
	}
}

func TestTheProducerKeepsToTheFirstCodecThatIsTaken(t *testing.T) {
	codecs := []sarama.CompressionCodec{sarama.CompressionZSTD, sarama.CompressionGZIP, sarama.CompressionNone}
	for refused, code := range []sarama.KError{sarama.ErrNoError, sarama.ErrUnsupportedCompressionType, sarama.ErrUnsupportedForMessageFormat} {
		fake, cluster, _ := start(t)
		seen := refuseCodecs(t, fake, code, codecs[:refused]...)
		producer, err := NewProducer(t.Context(), cluster)
		if err != nil {
			t.Fatal(err)
		}
		for batch := range slices.Chunk(numbered(200), 100) {
			if acknowledged, err := producer.SendCounted(t.Context(), batch); acknowledged != 100 || err != nil {
				t.Fatalf("without %v: %d acknowledged, %v", codecs[:refused], acknowledged, err)
			}
		}
		producer.Close()
		if want := codecs[:refused+1]; !slices.Equal(seen(), want) {
			t.Errorf("sent %v, want %v", seen(), want)
		}
		wantNumbered(t, fake, 200)
	}
}

func TestARefusalOfEveryCodecIsReported(t *testing.T) {
	fake, cluster, _ := start(t)
	refuseCodecs(t, fake, sarama.ErrUnsupportedForMessageFormat, sarama.CompressionZSTD, sarama.CompressionGZIP, sarama.CompressionNone)
	producer, err := NewProducer(t.Context(), cluster)
	if err != nil {
		t.Fatal(err)
	}
	defer producer.Close()
	if acknowledged, err := producer.SendCounted(t.Context(), numbered(4)); acknowledged != 0 || admin.Code(err) != sarama.ErrUnsupportedForMessageFormat {
		t.Errorf("%d acknowledged, %v", acknowledged, err)
	}
}

func TestATransactionIsMadeAgainWithAnotherCodec(t *testing.T) {
	fake, cluster, _ := start(t)
	refuseCodecs(t, fake, sarama.ErrUnsupportedForMessageFormat, sarama.CompressionZSTD)
	transactor, err := NewTransactor(t.Context(), cluster, "g")
	if err != nil {
		t.Fatal(err)
	}
	defer transactor.Close()
	// One record, since sarama reads its last error without a lock when two batches fail at once.
	if err := transactor.Transact(t.Context(), [][]model.Record{numbered(1)}, "g", Member{Generation: -1}, model.Commits{orders(0): {Offset: 1}}); err != nil {
		t.Fatal(err)
	}
	wantNumbered(t, fake, 1)
}
