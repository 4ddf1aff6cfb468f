package inspect

import (
	"fmt"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"lagtop/internal/testkit/kafkatest"
	"lagtop/kafka/conn"
	"lagtop/model"
)

func TestManyQuestionsShareAFewConnections(t *testing.T) {
	const groups = 32
	network := kafkatest.Embedded(t).Proxy(t)
	cluster := conn.New(conn.Settings{Bootstrap: []string{network.Addr}, ClientID: "lagtop", Timeout: kafkatest.Timeout})
	inspector := New(cluster, Options{Groups: groups, Wait: kafkatest.Timeout})
	defer inspector.Close()
	metadata, err := inspector.admin.Metadata(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	snapshot := &model.Snapshot{Time: time.Now(), Brokers: metadata.Brokers}
	var questions []model.Question
	for i := range groups {
		name := fmt.Sprintf("group-%02d", i)
		snapshot.Groups = append(snapshot.Groups, model.Group{Name: name, Coordinator: model.Some(metadata.Brokers[0].ID)})
		questions = append(questions, model.Question{Group: name, Stalled: []model.TopicPartition{{Topic: "orders"}}})
	}

	inspector.Inspect(t.Context(), snapshot, questions)
	if asked := network.Counts()[kmsg.OffsetFetch]; asked != groups {
		t.Errorf("%d groups were asked about, want %d", asked, groups)
	}
	for broker, open := range network.Connections() {
		if open > maxConnections {
			t.Errorf("%s has %d connections", broker, open)
		}
	}
}
