//go:build kafka

package e2e

import "testing"

func TestATopicWithReadersIsBrowsedOnKafka(t *testing.T) {
	t.Parallel()
	browseFromTopics(t, sharedKafka(t))
}
