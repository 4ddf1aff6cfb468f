//go:build kafka

package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"

	"lagtop/internal/testkit/kafkatest"
	"lagtop/internal/testkit/termtest"
)

func TestThePaneOnKafka(t *testing.T)         { paneScenarios.run(t, sharedKafka) }
func TestConsumeOutcomesOnKafka(t *testing.T) { outcomeScenarios.run(t, sharedKafka) }
func TestSettingsOnKafka(t *testing.T)        { settingScenarios.run(t, sharedKafka) }

const quickBeat = "-Xheartbeat.interval.ms=200"

func TestAJavaConsumerStartsAfterTheCommittedRecord(t *testing.T) {
	t.Parallel()
	onBothReleases(t, func(t *testing.T, k *kafkatest.Cluster, _ kafkatest.Release) {
		for _, way := range []string{"--join", "--join=false"} {
			topic, group := backlog(t, k, 100, 10)
			tm := newUser(t).pane(k, "--group", group, way)
			tm.WaitFor("record-22")
			tm.Press("jjjjjjj")
			cursorOn(tm, "record-17")
			tm.Press("C")
			agreeTo(tm)
			tm.WaitFor("at 18, and read it back")
			quit(t, tm)
			java := k.Consume(t, kafkatest.Consumer{Group: group, Topics: []string{topic}})
			state := java.Await(t, func(s kafkatest.State) bool { return s.Processed > 0 })
			if first := state.First[kafkatest.Partition{Topic: topic}]; first != 18 {
				t.Errorf("%s: Java started at %d", way, first)
			}
		}
	})
}

// awaitShares waits until the partitions in lagtop's panel and those that the Java members report are each owned
// once, and every member has its even share.
func awaitShares(t *testing.T, tm *termtest.Terminal, topic string, partitions int, members ...*kafkatest.Member) {
	t.Helper()
	kafkatest.Eventually(t, func() error {
		screen := tm.Screen()
		_, panel, _ := strings.Cut(screen, "LAST CONSUMED")
		shares := make([][]int32, 1+len(members))
		for line := range strings.Lines(panel) {
			var partition, end int32
			fields := strings.Fields(strings.TrimPrefix(line, " >"))
			if len(fields) == 5 {
				if n, _ := fmt.Sscanf(fields[0]+" "+fields[4], topic+"/%d %d", &partition, &end); n == 2 {
					shares[0] = append(shares[0], partition)
				}
			}
		}
		for i, m := range members {
			for _, p := range m.State(t).Assignment {
				shares[i+1] = append(shares[i+1], p.Index)
			}
		}
		all := slices.Concat(shares...)
		slices.Sort(all)
		uneven := slices.ContainsFunc(shares, func(share []int32) bool { return len(share) != partitions/len(shares) })
		if uneven || len(slices.Compact(all)) != partitions {
			return fmt.Errorf("lagtop and the Java members own %v:\n%s", shares, screen)
		}
		return nil
	})
}

func TestSharingAGroupWithJava(t *testing.T) {
	t.Parallel()
	for _, assignor := range []string{"range", "roundrobin", "sticky", "cooperative-sticky"} {
		for _, place := range []string{"leader", "follower"} {
			t.Run(assignor+"/"+place, func(t *testing.T) {
				t.Parallel()
				k := sharedKafka(t)
				topic, group := k.Topic(t, 6), kafkatest.Name("billing")
				consumer := kafkatest.Consumer{Group: group, Topics: []string{topic}, Assignor: assignor}
				var first *kafkatest.Member
				if place == "follower" {
					first = k.Consume(t, consumer)
					kafkatest.Settle(t, first)
				}
				tm := newUser(t).pane(k, topic, "--group", group, "--join", "--share", quickBeat)
				tm.WaitFor("generation")
				tm.Press("2")
				if first == nil {
					first = k.Consume(t, consumer)
				}
				awaitShares(t, tm, topic, 6, first)
				second := k.Consume(t, consumer)
				awaitShares(t, tm, topic, 6, first, second)
				tm.WaitForLine("Member of", " "+assignor+" ", place)
				second.Close(t)
				awaitShares(t, tm, topic, 6, first)
				tm.Press("3")
				tm.WaitFor("assigned "+topic, "revoked "+topic)
				tm.Press("L")
				kafkatest.Settle(t, first)
			})
		}
	}
	t.Run("KIP-848", func(t *testing.T) {
		t.Parallel()
		k := sharedKafka(t)
		topic, group := k.Topic(t, 6), kafkatest.Name("billing")
		java := k.Consume(t, kafkatest.Consumer{Group: group, Topics: []string{topic}, Kind: kafkatest.KIP848})
		kafkatest.Settle(t, java)
		tm := newUser(t).pane(k, topic, "--group", group, "--join", "--share", quickBeat)
		tm.WaitFor("generation")
		tm.Press("2")
		awaitShares(t, tm, topic, 6, java)
		quit(t, tm)
		kafkatest.Settle(t, java)
	})
}

// application is a Java member that reads a topic of two partitions, and commits nothing.
func application(t *testing.T, k *kafkatest.Cluster, consumer kafkatest.Consumer) (topic, group string, java *kafkatest.Member) {
	topic, group = k.Topic(t, 2), kafkatest.Name("billing")
	k.Fill(t, topic, 0, 50)
	k.Fill(t, topic, 1, 50)
	k.Commit(t, group, topic, 5, 5)
	consumer.Group, consumer.Topics, consumer.Commit, consumer.ClientID = group, []string{topic}, kafkatest.Never, kafkatest.Name("api")
	java = k.Consume(t, consumer)
	kafkatest.Settle(t, java)
	return topic, group, java
}

func TestACommitAfterARebalanceIsRefused(t *testing.T) {
	t.Parallel()
	k := sharedKafka(t)
	topic, group, java := application(t, k, kafkatest.Consumer{})
	tm := newUser(t).pane(k, "--group", group, "--join", "--share", quickBeat)
	cursorOn(tm, "record-5")
	tm.Press("C")
	tm.WaitFor("[y/N]", "generation 2")
	// The question stays open, and holds up nobody.
	java.ForceRebalance(t)
	tm.WaitFor("generation 3")
	agreeTo(tm)
	tm.WaitFor("commit refused", "past generation")
	wantOffsets(t, k, group, topic, 5, 5)
}

func TestTheBrokerRefusesAMemberThatItHasDropped(t *testing.T) {
	t.Parallel()
	k := sharedKafka(t)
	topic, group := backlog(t, k, 50, 5)
	tm := newUser(t).pane(k, "--group", group, "--join", "-Xgroup.instance.id=seat", "-Xheartbeat.interval.ms=200000", "-Xsession.timeout.ms=300000")
	cursorOn(tm, "record-5")
	tm.Press("C")
	tm.WaitFor("[y/N]")
	k.Request(t, &kmsg.LeaveGroupRequest{Group: group, Members: []kmsg.LeaveGroupRequestMember{{InstanceID: new("seat")}}})
	k.AwaitState(t, group, "Empty")
	agreeTo(tm)
	tm.WaitFor("commit refused for "+topic+"/0 at 6", "holds 5")
	wantOffsets(t, k, group, topic, 5)
}

func TestLostPartitionsAreShown(t *testing.T) {
	t.Parallel()
	k := sharedKafka(t)
	topic, group := backlog(t, k, 50, 5)
	tm := newUser(t).pane(k, "--group", group, "--join", "-Xgroup.instance.id=seat", quickBeat)
	cursorOn(tm, "record-5")
	k.Request(t, &kmsg.LeaveGroupRequest{Group: group, Members: []kmsg.LeaveGroupRequestMember{{InstanceID: new("seat")}}})
	tm.Press("3")
	tm.WaitForMatch(`assigned ` + topic + `/0\n.*lost ` + topic + `/0: the group has dropped lagtop`)
}

func TestJoiningBesideAnApplicationNeedsConsent(t *testing.T) {
	t.Parallel()
	k := sharedKafka(t)
	topic, group, java := application(t, k, kafkatest.Consumer{InstanceID: "seat-1"})
	u := newUser(t)
	args := []string{"consume", "-b", k.Addr, "--group", group, "--join"}
	u.run(args...).exits(1).complains(java.ClientID, "would take partitions", "--share")
	u.run(append(args, "--share", "-Xgroup.instance.id=seat-1")...).exits(1).complains(`group.instance.id "seat-1" is held by`)
	tm := u.pane(k, "--group", group, "--join")
	tm.WaitFor(java.ClientID, "will take partitions", "Type "+group)
	if tm.Press(termtest.Esc); tm.WaitExit() != 1 {
		t.Errorf("declining exits with %d", tm.ExitCode())
	}

	tm = u.pane(k, "--group", group, quickBeat, "-Xmax.poll.interval.ms=8000")
	cursorOn(tm, "record-5")
	tm.Press("C")
	tm.WaitFor("has 1 member, "+java.ClientID, "Stop them")
	if state := java.State(t); state.Rebalances != 1 {
		t.Fatalf("the application was disturbed: %+v", state)
	}
	tm.Press("J")
	agreeByName(tm, group)
	tm.WaitFor("Member of", "if idle")
	tm.WaitFor("no key was pressed for 8s", "not joined")
	java.Await(t, func(s kafkatest.State) bool { return s.Rebalances > 2 && len(s.Assignment) == 2 })
	wantOffsets(t, k, group, topic, 5, 5)
}

func TestLagtopLeavesForAnApplicationAndStaysForALagtop(t *testing.T) {
	t.Parallel()
	k := sharedKafka(t)
	topic, group := k.Topic(t, 2), kafkatest.Name("billing")
	first := newUser(t).pane(k, topic, "--group", group, "--join", quickBeat)
	first.WaitFor("generation 1")
	second := newUser(t).pane(k, topic, "--group", group, "--join", quickBeat, "-Xclient.id=other")
	first.WaitFor("generation 2")
	second.WaitFor("generation 2")
	script := newUser(t).startConsume(k, topic, "--group", group, "--join", quickBeat)
	first.WaitFor("generation 3")
	java := k.Consume(t, kafkatest.Consumer{Group: group, Topics: []string{topic}})
	first.WaitFor("not joined", java.ClientID, "does not take partitions from an application")
	second.WaitFor("not joined")
	script.wait().exits(1).complains("does not take partitions from an application")
	kafkatest.Settle(t, java)
}

func TestAnAutomaticModeCommitsBeforeARevoke(t *testing.T) {
	t.Parallel()
	k := sharedKafka(t)
	topic, group := backlog(t, k, 100, 20)
	tm := newUser(t).pane(k, "--group", group, "--join", "--share", quickBeat, "--commit=auto", "-Xauto.commit.interval.ms=3600000")
	tm.WaitFor("13 records would be read again")
	k.Consume(t, kafkatest.Consumer{Group: group, Topics: []string{topic}, Commit: kafkatest.Never})
	tm.WaitFor("generation 2")
	wantOffsets(t, k, group, topic, 33)
}

func TestAPatternPicksUpNewTopics(t *testing.T) {
	t.Parallel()
	k, prefix := sharedKafka(t), kafkatest.Name("audit")
	k.CreateTopic(t, prefix+".a", 1)
	tm := newUser(t).pane(k, "--include", prefix+`\..`, "--group", prefix, "--join")
	tm.WaitFor("assigned " + prefix + ".a/0")
	k.CreateTopic(t, prefix+".b", 1)
	k.Fill(t, prefix+".b", 0, 1)
	tm.WaitForLine(prefix+".b/0", "record-0")
}

func TestAStaticMemberRestartsWithoutARebalance(t *testing.T) {
	t.Parallel()
	k := sharedKafka(t)
	_, group := backlog(t, k, 10, 0)
	u := newUser(t)
	for _, key := range []string{"r", "L"} {
		tm := u.pane(k, "--group", group, "--join", "-Xgroup.instance.id=seat", "-Xsession.timeout.ms=300000")
		tm.WaitFor("generation 1 ", "record-0")
		tm.Press(key)
		quit(t, tm)
	}
	k.AwaitState(t, group, "Empty")
}

func TestAStreamsGroupIsNotJoined(t *testing.T) {
	t.Parallel()
	k := sharedKafka(t)
	topic := k.Topic(t, 1)
	for _, kind := range []kafkatest.Kind{kafkatest.Streams, kafkatest.ClassicStreams} {
		group := kafkatest.Name("topology")
		k.Consume(t, kafkatest.Consumer{Group: group, Topics: []string{topic}, Kind: kind})
		k.AwaitState(t, group, "Stable")
		newUser(t).run("consume", "-b", k.Addr, topic, "--group", group, "--join", "--share").exits(1).complains("which a consumer cannot join")
	}
}

func TestAGroupThatReadsAHiddenTopicIsNotJoined(t *testing.T) {
	t.Parallel()
	k := kafkatest.Start(t, kafkatest.Config{Settings: []string{
		"authorizer.class.name=org.apache.kafka.metadata.authorizer.StandardAuthorizer", "allow.everyone.if.no.acl.found=true",
	}}).Cluster
	open, hidden := k.Topic(t, 1), k.Topic(t, 1)
	// It stays a member, since it learns of the ACL only when it polls.
	java := k.Consume(t, kafkatest.Consumer{Group: "billing", Topics: []string{open, hidden}})
	kafkatest.Settle(t, java)
	java.StopPolling(t)
	k.Request(t, &kmsg.CreateACLsRequest{Creations: []kmsg.CreateACLsRequestCreation{{
		ResourceType: kmsg.ACLResourceTypeTopic, ResourceName: hidden, ResourcePatternType: kmsg.ACLResourcePatternTypeLiteral,
		Principal: "User:ANONYMOUS", Host: "*", Operation: kmsg.ACLOperationAll, PermissionType: kmsg.ACLPermissionTypeDeny,
	}}})
	u := newUser(t)
	kafkatest.Until(t, "the ACL holds", func() bool { return u.consume(k, hidden, "--until", "end").Code == 1 })
	u.consume(k, open, "--group", "billing", "--join", "--share").exits(1).complains(hidden + ", which this user may not describe")
}

func TestThePaneGoesOnUnderAQuotaAndSaysSo(t *testing.T) {
	t.Parallel()
	k, client := sharedKafka(t), kafkatest.Name("limited")
	topic := k.Topic(t, 2)
	fillEvenly(t, k, topic, 2, 700, 10_000)
	k.Request(t, &kmsg.AlterClientQuotasRequest{Entries: []kmsg.AlterClientQuotasRequestEntry{{
		Entity: []kmsg.AlterClientQuotasRequestEntryEntity{{Type: "client-id", Name: &client}},
		Ops:    []kmsg.AlterClientQuotasRequestEntryOp{{Key: "consumer_byte_rate", Value: 1 << 20}},
	}}})
	tm := newUser(t).pane(k, topic, "-Xclient.id="+client, "--timeout", "3s")
	tm.WaitFor("key-0")
	tm.Press("G")
	tm.WaitFor("throttled by a client quota")
	tm.WaitForLine(">", "key-699")
	tm.Press("3")
	if screen := tm.WaitFor("Log (1)"); strings.Contains(screen, "out of time order") {
		t.Errorf("throttling has cost the order:\n%s", screen)
	}
}
