package window

import (
	"bytes"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"lagtop/internal/consume"
	"lagtop/internal/decode"
	"lagtop/internal/decode/registry"
	"lagtop/internal/testkit/kafkatest"
	"lagtop/kafka/conn"
	"lagtop/model"
	"lagtop/model/consumer"
)

func TestTheBufferIsCappedAndWhatLeftItComesBack(t *testing.T) {
	const count, size = 1500, 100_000
	k := kafkatest.Embedded(t)
	topic := k.Topic(t, 1)
	records, value := kafkatest.Records(topic, 0, count), bytes.Repeat([]byte("x"), size)
	for _, r := range records {
		r.Value = value
	}
	k.ProduceWith(t, []kgo.Opt{kgo.ProducerLinger(0)}, records...)

	formats, _ := decode.New(t.Context(), decode.Choice{}, nil, registry.Settings{})
	cluster := conn.New(conn.Settings{Bootstrap: []string{k.Addr}, ClientID: "lagtop", Timeout: time.Minute})
	options := consume.Options{Topics: []model.Selection{{Topic: topic}}, Settings: consume.DefaultSettings(), Interval: time.Second}
	w := NewSet(t.Context(), cluster, formats).Open(options, model.Maybe[model.TopicPartition]{})
	defer w.Close()

	// await checks every state on the way to one whose list has that offset.
	await := func(offset int64, each func(*consumer.State)) {
		for deadline := time.Now().Add(kafkatest.Patience); w.Await() && time.Now().Before(deadline); {
			state, weight, found := w.State(), 0, false
			for i, e := range state.Entries {
				if weight, found = weight+e.Weight(), found || e.Offset == offset; i > 0 && e.Offset != state.Entries[i-1].Offset+1 {
					t.Fatalf("offset %d follows %d", e.Offset, state.Entries[i-1].Offset)
				}
			}
			if weight > listBytes {
				t.Fatalf("the list weighs %d", weight)
			}
			if found {
				return
			}
			each(state)
		}
		t.Fatalf("offset %d never came", offset)
	}
	follow := func(state *consumer.State) { w.Look(consumer.View{Loads: state.Loads, Rows: 10, Following: true}) }
	await(count-1, follow)
	await(0, func(state *consumer.State) {
		w.Look(consumer.View{Loads: state.Loads, First: state.Entries[0].Seq, Cursor: state.Entries[0].Seq, Rows: 10})
		w.Earlier()
	})
	await(count-1, follow)
}
