package inspect

import (
	"fmt"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"lagtop/internal/testkit/kafkatest"
	"lagtop/kafka/admin"
	"lagtop/kafka/conn"
	"lagtop/model"
)

func TestManyQuestionsShareAFewConnections(t *testing.T) {
	const groups = 32
	network := kafkatest.Embedded(t).Proxy(t)
	cluster := conn.New(conn.Settings{Bootstrap: []string{network.Addr}, ClientID: "lagtop", Timeout: kafkatest.Timeout})
	pool := cluster.NewPool(0)
	metadata, err := admin.New(pool).Metadata(t.Context())
	if pool.Close(); err != nil {
		t.Fatal(err)
	}
	snapshot := &model.Snapshot{Time: time.Now(), Brokers: metadata.Brokers}
	var questions []model.Question
	for i := range groups {
		name := fmt.Sprintf("group-%02d", i)
		snapshot.Groups = append(snapshot.Groups, model.Group{Name: name, Coordinator: model.Some(metadata.Brokers[0].ID)})
		questions = append(questions, model.Question{Group: name, Stalled: []model.TopicPartition{{Topic: "orders"}}})
	}
	inspector := New(cluster, Options{Groups: groups, Wait: kafkatest.Timeout})
	defer inspector.Close()

	inspector.Inspect(t.Context(), snapshot, questions)
	if asked := network.Counts()[kmsg.OffsetFetch]; asked != groups {
		t.Errorf("%d groups were asked about, want %d", asked, groups)
	}
	kafkatest.Eventually(t, func() error { // until the proxy has seen the first connection close
		for broker, open := range network.Connections() {
			if open > maxConnections {
				return fmt.Errorf("%s has %d connections", broker, open)
			}
		}
		return nil
	})
}
