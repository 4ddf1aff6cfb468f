package e2e

import (
	"fmt"
	"slices"
	"testing"

	"lagtop/internal/testkit/kafkatest"
)

// noCommit is the offset of a partition that has none.
const noCommit = -1

// backlog makes a topic of one partition with n records, and a group whose commit is at an offset.
func backlog(t *testing.T, k *kafkatest.Cluster, n int, commit int64) (topic, group string) {
	topic, group = k.Topic(t, 1), kafkatest.Name("billing")
	k.Fill(t, topic, 0, n)
	k.Commit(t, group, topic, commit)
	return topic, group
}

// stoppedGroup is a group without members, with these offsets on a new topic of 100 records a partition.
func stoppedGroup(t testing.TB, k *kafkatest.Cluster, offsets ...int64) (group, topic string) {
	t.Helper()
	group, topic = kafkatest.Name("billing"), k.Topic(t, int32(len(offsets)))
	for p := range offsets {
		k.Fill(t, topic, int32(p), 100)
	}
	k.Commit(t, group, topic, offsets...)
	return group, topic
}

// wantOffsets fails the test unless the group has these offsets on partitions 0 and up.
func wantOffsets(t testing.TB, k *kafkatest.Cluster, group, topic string, want ...int64) {
	t.Helper()
	var got []int64
	for p := range want {
		got = append(got, k.Committed(t, group, topic, int32(p)))
	}
	if !slices.Equal(got, want) {
		t.Fatalf("%s has offsets %v, want %v", group, got, want)
	}
}

func awaitCommit(t *testing.T, k *kafkatest.Cluster, group, topic string, want int64) {
	t.Helper()
	kafkatest.Eventually(t, func() error {
		if got := k.Committed(t, group, topic, 0); got != want {
			return fmt.Errorf("the commit is at %d, want %d", got, want)
		}
		return nil
	})
}
