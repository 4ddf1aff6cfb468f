//go:build kafka

package e2e

import (
	"crypto/rand"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"lagtop/internal/testkit/kafkatest"
)

func TestAStreamUnderAQuotaFinishesAndSaysThatItIsThrottled(t *testing.T) {
	t.Parallel()
	k, client := sharedKafka(t), kafkatest.Name("limited")
	k.Request(t, &kmsg.AlterClientQuotasRequest{Entries: []kmsg.AlterClientQuotasRequestEntry{{
		Entity: []kmsg.AlterClientQuotasRequestEntryEntity{{Type: "client-id", Name: &client}},
		Ops:    []kmsg.AlterClientQuotasRequestEntryOp{{Key: "consumer_byte_rate", Value: 1 << 20}},
	}}})
	// The broker lets ten seconds' worth through before it throttles.
	const records, recordBytes = 26, 500 << 10
	topic := k.Topic(t, 1)
	for range records {
		value := make([]byte, recordBytes)
		_, _ = rand.Read(value)
		k.Produce(t, &kgo.Record{Topic: topic, Value: value})
	}
	r := newUser(t, "LAGTOP_CLIENT_ID="+client).consume(k, topic, "--until", "end", "-f", ".").exits(0).printsExactly(strings.Repeat(".", records))
	if strings.Count(r.Stderr, "being throttled") != 1 {
		t.Errorf("want one note: %v", r)
	}
}
