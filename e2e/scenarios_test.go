package e2e

import (
	"fmt"
	"testing"

	"lagtop/internal/testkit/kafkatest"
)

// scenarios are tests by name, which run on the embedded cluster and again on Apache Kafka.
type scenarios map[string]func(*testing.T, *kafkatest.Cluster)

func (s scenarios) run(t *testing.T, cluster func(testing.TB) *kafkatest.Cluster) {
	t.Parallel()
	for name, scenario := range s {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			scenario(t, cluster(t))
		})
	}
}

func embedded(t testing.TB) *kafkatest.Cluster { return kafkatest.Embedded(t) }

// closedAddress is one on this host at which nothing listens.
func closedAddress(t testing.TB) string {
	t.Helper()
	port, err := kafkatest.FreePort()
	if err != nil {
		t.Fatal(err)
	}
	return fmt.Sprint("127.0.0.1:", port)
}
