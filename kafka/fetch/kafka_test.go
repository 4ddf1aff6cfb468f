//go:build kafka

package fetch

import (
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"lagtop/internal/testkit/kafkatest"
)

func TestRangesOnApacheKafka(t *testing.T) {
	// A quota is measured over two seconds here, not the usual eleven.
	k := kafkatest.Start(t, kafkatest.Config{Settings: []string{"quota.window.num=2"}})
	onAnyCluster(t, k.Cluster, 1)

	t.Run("a fetch quota slows a range and does not end it", func(t *testing.T) {
		f := newFixture(t, k.Cluster, 2)
		f.fill(2, 10, 100_000)
		f.Request(t, &kmsg.AlterClientQuotasRequest{Entries: []kmsg.AlterClientQuotasRequestEntry{{
			Entity: []kmsg.AlterClientQuotasRequestEntryEntity{{Type: "client-id", Name: &f.topic}},
			Ops:    []kmsg.AlterClientQuotasRequestEntryOp{{Key: "consumer_byte_rate", Value: 1 << 20}},
		}}})
		var throttled atomic.Bool
		kafkatest.Until(t, "the quota applies", func() bool {
			f.reads("[[0 1 2 3 4 5 6 7 8 9] [0 1 2 3 4 5 6 7 8 9]]", Limits{OnThrottle: func(time.Duration) { throttled.Store(true) }}, f.spans(2, 0, 10)...)
			return throttled.Load()
		})
	})
}
