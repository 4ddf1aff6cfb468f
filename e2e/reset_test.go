//go:build kafka

package e2e

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/twmb/franz-go/pkg/kmsg"

	"lagtop/internal/testkit/kafkatest"
)

// rawCommits is a group's commits with all that Kafka stores of them.
func rawCommits(t *testing.T, k *kafkatest.Cluster, group string) map[int32]kmsg.OffsetFetchResponseTopicPartition {
	commits := map[int32]kmsg.OffsetFetchResponseTopicPartition{}
	for _, topic := range k.Request(t, &kmsg.OffsetFetchRequest{Group: group}).(*kmsg.OffsetFetchResponse).Topics {
		for _, p := range topic.Partitions {
			commits[p.Partition] = p
		}
	}
	return commits
}

func TestUndoRestoresOffsetsAndMetadataExactly(t *testing.T) {
	t.Parallel()
	onBothReleases(t, func(t *testing.T, k *kafkatest.Cluster, _ kafkatest.Release) {
		u := newRepairUser(t, k)
		group, topic := stoppedGroup(t, k, 60, 5, noCommit)
		k.DeleteRecords(t, topic, 1, 30)
		k.Request(t, &kmsg.OffsetCommitRequest{Group: group, Generation: -1, Topics: []kmsg.OffsetCommitRequestTopic{{
			Topic: topic, Partitions: []kmsg.OffsetCommitRequestTopicPartition{{Offset: 61, LeaderEpoch: 0, Metadata: new("时间\x1b[0m \"x\"")}},
		}}})
		wantOffsets(t, k, group, topic, 61, 5, noCommit)
		before := rawCommits(t, k, group)
		restored := func() {
			t.Helper()
			if diff := cmp.Diff(before, rawCommits(t, k, group), cmp.AllowUnexported(kmsg.Tags{})); diff != "" {
				t.Fatal(diff)
			}
		}

		u.run("reset", group, "--topic", topic, "--to-offset", "40", "--execute").exits(0).prints("10 records would be skipped, and 21 read again")
		wantOffsets(t, k, group, topic, 40, 40, 40)
		u.run("undo", group).exits(0).prints("before the log's start", "had no commit")
		wantOffsets(t, k, group, topic, 40, 40, 40)
		u.run("undo", group, "--execute").exits(0)
		restored()
		u.run("undo", group, "--execute").exits(0)
		wantOffsets(t, k, group, topic, 40, 40, 40)

		k.Commit(t, group, topic, 90)
		u.run("undo", group, "--execute").exits(1).complains("39 records would be read again", "--force")
		u.run("undo", group, "--execute", "--force").exits(0)
		restored()

		for _, scope := range [][]string{{"--topic", topic}, nil} {
			u.run(append([]string{"delete", group}, scope...)...).exits(0)
			restored()
			u.run(append([]string{"delete", group, "--execute"}, scope...)...).exits(0)
			wantOffsets(t, k, group, topic, noCommit, noCommit)
			if _, listed := k.Groups(t)[group]; listed && scope == nil {
				t.Error("the deleted group is still listed")
			}
			u.run("undo", group, "--execute").exits(0)
			restored()
		}
		u.run("undo", "--list", group).exits(0).prints("reset to offset 40", "undo change 1", "delete the whole group")
	})
}

func TestResetToATimeNeverSkipsUnasked(t *testing.T) {
	t.Parallel()
	k := sharedKafka(t)
	u, group, topic := newRepairUser(t, k), kafkatest.Name("behind"), k.Topic(t, 3)
	for p := range int32(2) {
		k.FillAt(t, topic, p, 50, time.Now().Add(-time.Hour))
		k.Fill(t, topic, p, 10)
	}
	old := kafkatest.Records(topic, 2, 1)
	old[0].Timestamp = time.Now().Add(-time.Hour)
	k.Begin(t, old...).Commit(t)
	k.Commit(t, group, topic, 20, 60, 1)

	back := []string{"reset", group, "--all-topics", "--by-duration", "10m", "--execute"}
	u.run(back...).exits(1).complains("30 unread records", "--rewind-only", "--allow-skip")
	wantOffsets(t, k, group, topic, 20, 60, 1)
	u.run(append(back, "--rewind-only")...).exits(0).prints("0 records skipped, 10 to read again")
	wantOffsets(t, k, group, topic, 20, 50, 1)
	u.run(append(back, "--allow-skip")...).exits(0).prints("30 records skipped")
	wantOffsets(t, k, group, topic, 50, 50, 1)

	// Only a transaction's marker lies between this commit and the end.
	u.Env = append(u.Env, "TZ=Asia/Tokyo")
	u.run("reset", group, "--topic", topic+":2", "--to-datetime", "2999-01-01T05:30:00+05:30").exits(0).
		prints("2999-01-01 09:00:00 JST (2999-01-01 00:00:00 UTC)", "no later record: the log's end")
}

func TestResetWaitsForEveryKindOfGroupToStop(t *testing.T) {
	t.Parallel()
	for _, kind := range []kafkatest.Kind{kafkatest.Classic, kafkatest.KIP848, kafkatest.Streams} {
		t.Run(string(kind), func(t *testing.T) {
			t.Parallel()
			k := sharedKafka(t)
			u, group, topic := newRepairUser(t, k), kafkatest.Name("live"), k.Topic(t, 1)
			k.Fill(t, topic, 0, 100)
			member := k.Consume(t, kafkatest.Consumer{Group: group, Topics: []string{topic}, Kind: kind})
			kafkatest.Until(t, "the member has committed", func() bool { return k.Committed(t, group, topic, 0) == 100 })

			reset := []string{"reset", group, "--all-topics", "--to-offset", "7", "--execute"}
			u.run(reset...).exits(1).prints("93 read again").complains(member.ClientID, "127.0.0.1", "--wait")
			u.run("delete", group, "--execute").exits(1).complains(member.ClientID)
			u.run("delete", group, "--topic", topic, "--execute").exits(1).complains(member.ClientID)
			u.run("export", group).exits(0).prints(topic + ",0,100\n")

			waiting := u.start(append(reset, "--wait", "5m")...)
			kafkatest.Until(t, "lagtop waits", func() bool { return strings.Contains(waiting.Stderr.String(), "waiting") })
			member.Close(t)
			waiting.wait().exits(0)
			wantOffsets(t, k, group, topic, 7)
			if kind == kafkatest.Classic {
				u.run(reset[:len(reset)-1]...).exits(0).prints("still expire as before")
			}
			u.run("undo", group, "--execute").exits(0)
			wantOffsets(t, k, group, topic, 100)
			u.run("delete", group, "--execute").exits(0)
		})
	}
}

func TestAHeldSkipStillMeansTheRecordThatWasPreviewed(t *testing.T) {
	t.Parallel()
	k := sharedKafka(t)
	u := newRepairUser(t, k)
	group, topic := stoppedGroup(t, k, 10, 10)
	first, second := kafkatest.Partition{Topic: topic}, kafkatest.Partition{Topic: topic, Index: 1}
	member := k.Consume(t, kafkatest.Consumer{
		Group: group, Topics: []string{topic}, InstanceID: "static-1", BlockAt: map[kafkatest.Partition]int64{first: 10, second: 10},
		Properties: map[string]string{"session.timeout.ms": "6000"},
	})
	kafkatest.Settle(t, member)

	waiting := u.start("reset", group, "--all-topics", "--shift-by", "5", "--execute", "--wait", "5m")
	kafkatest.Until(t, "lagtop waits", func() bool { return strings.Contains(waiting.Stderr.String(), "waiting") })
	member.BlockAt(t, map[kafkatest.Partition]int64{first: 12, second: 40})
	kafkatest.Until(t, "the group has moved", func() bool { return k.Committed(t, group, topic, 0) == 12 && k.Committed(t, group, topic, 1) == 40 })
	member.Close(t)
	waiting.wait().exits(0).prints("has already passed 14", "had moved since the preview").complains("linger", "static-1")
	wantOffsets(t, k, group, topic, 15, 40)
}

func TestResetRefusesAGroupThatCommitsWithoutMembers(t *testing.T) {
	t.Parallel()
	k := sharedKafka(t)
	u, group, topic := newRepairUser(t, k), kafkatest.Name("flink"), k.Topic(t, 1)
	k.Traffic(t, topic, 50, 0)
	member := k.Consume(t, kafkatest.Consumer{Group: group, Topics: []string{topic}, Kind: kafkatest.Standalone})
	kafkatest.Until(t, "it commits", func() bool { return k.Committed(t, group, topic, 0) > 0 })
	u.run("reset", group, "--all-topics", "--to-earliest", "--execute", "--interval", "60s").exits(1).complains("commits are advancing")

	member.Close(t)
	u.run("reset", group, "--all-topics", "--to-earliest", "--execute").exits(0).prints("last committed")
	wantOffsets(t, k, group, topic, 0)
}

func TestAShareGroupGetsAClearRefusal(t *testing.T) {
	t.Parallel()
	k := sharedKafka(t)
	u, group, topic := newRepairUser(t, k), kafkatest.Name("queue"), k.Topic(t, 1)
	k.Consume(t, kafkatest.Consumer{Group: group, Topics: []string{topic}, Kind: kafkatest.Share})
	k.AwaitState(t, group, "Stable")
	u.run("reset", group, "--topic", topic, "--to-earliest", "--create", "--execute").exits(1).complains("is a share group")
	for _, command := range []string{"export", "undo", "delete"} {
		u.run(command, group).exits(1).complains("is a share group")
	}
}

func TestAGroupIsCreatedOnlyWhenAsked(t *testing.T) {
	t.Parallel()
	k := sharedKafka(t)
	u := newRepairUser(t, k)
	group, topic := stoppedGroup(t, k, 10, noCommit, 30)
	misspelt := strings.Replace(group, "billing", "biling", 1)
	copyOffsets := []string{"reset", misspelt, "--to-group", group, "--execute"}
	u.run(copyOffsets...).exits(1).complains("did you mean", group, "--create")
	if _, listed := k.Groups(t)[misspelt]; listed {
		t.Fatal("a misspelt name created a group")
	}
	u.run(append(copyOffsets, "--create")...).exits(0)
	wantOffsets(t, k, misspelt, topic, 10, noCommit, 30)
	u.run("undo", misspelt, "--execute").exits(0)
	wantOffsets(t, k, misspelt, topic, noCommit, noCommit, noCommit)
}

func TestDeleteTakesALiveGroupsOffsetsOnATopicThatItLeft(t *testing.T) {
	t.Parallel()
	k := sharedKafka(t)
	group, left := stoppedGroup(t, k, 10)
	kafkatest.Settle(t, k.Consume(t, kafkatest.Consumer{Group: group, Topics: []string{k.Topic(t, 1)}}))
	newRepairUser(t, k).run("delete", group, "--topic", left, "--execute").exits(0)
	wantOffsets(t, k, group, left, noCommit)
}
