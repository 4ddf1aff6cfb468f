//go:build kafka

package e2e

import (
	"os"
	"sync"
	"testing"

	"lagtop/internal/testkit/kafkatest"
)

// sharedBrokers start on first use. The variables name brokers that are already running, to use instead.
var sharedBrokers = map[kafkatest.Release]func() (*kafkatest.Cluster, error){
	kafkatest.Latest: lazyBroker(kafkatest.Latest, "KAFKATEST_ADDR"),
	kafkatest.Old:    lazyBroker(kafkatest.Old, "KAFKATEST_OLD_ADDR"),
}

func lazyBroker(release kafkatest.Release, variable string) func() (*kafkatest.Cluster, error) {
	return sync.OnceValues(func() (*kafkatest.Cluster, error) {
		if addr := os.Getenv(variable); addr != "" {
			return kafkatest.Attach(addr)
		}
		k, err := kafkatest.Launch(kafkatest.Config{Release: release})
		if err != nil {
			return nil, err
		}
		afterAllTests(k.Close)
		return k.Cluster, nil
	})
}

// sharedKafka is the broker of the latest release that all tests share.
func sharedKafka(t testing.TB) *kafkatest.Cluster {
	t.Helper()
	return sharedRelease(t, kafkatest.Latest)
}

func sharedRelease(t testing.TB, release kafkatest.Release) *kafkatest.Cluster {
	t.Helper()
	c, err := sharedBrokers[release]()
	if err != nil {
		t.Fatalf("start Kafka %s: %v", release, err)
	}
	return c
}

// onBothReleases runs test as a parallel subtest on each shared broker.
func onBothReleases(t *testing.T, test func(*testing.T, *kafkatest.Cluster, kafkatest.Release)) {
	for release := range sharedBrokers {
		t.Run(string(release), func(t *testing.T) {
			t.Parallel()
			test(t, sharedRelease(t, release), release)
		})
	}
}
