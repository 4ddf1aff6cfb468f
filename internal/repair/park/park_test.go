package park

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"

	"lagtop/internal/testkit/kafkatest"
	"lagtop/kafka/admin"
	"lagtop/kafka/conn"
	"lagtop/model"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func connect(t *testing.T, address string) (*conn.Writable, *admin.Client) {
	cluster := conn.New(conn.Settings{Bootstrap: []string{address}, ClientID: "lagtop", Timeout: kafkatest.Timeout})
	writable, err := cluster.Writable()
	must(t, err)
	pool := cluster.NewPool(0)
	t.Cleanup(pool.Close)
	return writable, admin.New(pool)
}

func TestATopicThatWouldNotKeepRecordsIsRefused(t *testing.T) {
	k := kafkatest.Embedded(t)
	k.CreateTopic(t, "parked", 1, "cleanup.policy=compact")
	_, client := connect(t, k.Addr)
	for name, want := range map[string]string{"parked": "it is compacted", "parkde": `did you mean "parked"`} {
		if _, err := Find(t.Context(), client, name); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestRecordsSayWhereTheyCameFromAndFitTheTopic(t *testing.T) {
	k := kafkatest.Embedded(t)
	k.CreateTopic(t, "parked", 2, "max.message.bytes=3000")
	proxy := k.Proxy(t)
	writable, client := connect(t, proxy.Addr)
	topic, err := Find(t.Context(), client, "parked")
	must(t, err)
	w, err := Open(t.Context(), writable, topic, "billing")
	must(t, err)
	defer w.Close()

	record := &model.Record{TopicPartition: model.TopicPartition{Topic: "orders", Partition: 3}, Offset: 837, Timestamp: 5, Value: make([]byte, 1000)}
	must(t, w.Write(t.Context(), record))
	must(t, w.WriteFailed(t.Context(), record, errors.New("exit 3")))
	if sent, left := proxy.Counts()[kmsg.Produce], w.Discard(); sent != 1 || !strings.HasPrefix(left, "A copy of 1 record stays in topic parked") {
		t.Errorf("after %d requests: %q", sent, left)
	}
	must(t, w.Flush(t.Context()))

	const origin = "{lagtop.group billing} {lagtop.topic orders} {lagtop.partition 3} {lagtop.offset 837} {lagtop.timestamp 5}"
	var got []string
	for _, parked := range k.Read(t, "parked", 1) {
		got = append(got, fmt.Sprintf("%s", parked.Headers))
	}
	if want := "[" + origin + "][" + origin + " {lagtop.error exit 3}]"; strings.Join(got, "") != want {
		t.Errorf("parked with %q", got)
	}
}
