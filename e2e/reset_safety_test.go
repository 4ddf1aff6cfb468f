//go:build kafka

package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"lagtop/internal/testkit/kafkatest"
	"lagtop/internal/testkit/termtest"
)

func awaitComplaint(t *testing.T, j *job, text string) {
	t.Helper()
	kafkatest.Until(t, "lagtop says "+text, func() bool { return j.Ended() || strings.Contains(j.Stderr.String(), text) })
}

// holdRequests keeps each request of a kind from the broker until release is called. arrived is closed at the first.
func holdRequests(t *testing.T, proxy *kafkatest.Proxy, key kmsg.Key) (arrived <-chan struct{}, release func()) {
	first, released := make(chan struct{}), make(chan struct{})
	noteFirst, release := sync.OnceFunc(func() { close(first) }), sync.OnceFunc(func() { close(released) })
	t.Cleanup(release)
	proxy.Intercept(func(r kafkatest.Request) kafkatest.Verdict {
		if r.Key == key {
			noteFirst()
			<-released
		}
		return kafkatest.Forward
	})
	return first, release
}

func awaitClosed(t *testing.T, what string, c <-chan struct{}) {
	t.Helper()
	select {
	case <-c:
	case <-time.After(kafkatest.Timeout):
		t.Fatalf("still waiting for %s", what)
	}
}

// blockedMember joins a group of stoppedGroup's, and commits nothing new.
func blockedMember(t *testing.T, k *kafkatest.Cluster, group, topic string, at int64) *kafkatest.Member {
	member := k.Consume(t, kafkatest.Consumer{Group: group, Topics: []string{topic}, BlockAt: map[kafkatest.Partition]int64{{Topic: topic}: at}})
	kafkatest.Settle(t, member)
	return member
}

func TestAResetKeepsMetadataAndEpochWhereTheOffsetStays(t *testing.T) {
	t.Parallel()
	onBothReleases(t, func(t *testing.T, k *kafkatest.Cluster, _ kafkatest.Release) {
		u, copied := newRepairUser(t, k), kafkatest.Name("copy")
		group, topic := stoppedGroup(t, k, 1)
		k.Request(t, &kmsg.OffsetCommitRequest{Group: group, Generation: -1, Topics: []kmsg.OffsetCommitRequestTopic{{
			Topic: topic, Partitions: []kmsg.OffsetCommitRequestTopicPartition{{Offset: 17, LeaderEpoch: 0, Metadata: new("x")}},
		}}})
		want := func(group string, offset int64, epoch int32, metadata string) {
			t.Helper()
			if got := rawCommits(t, k, group)[0]; got.Offset != offset || got.LeaderEpoch != epoch || *got.Metadata != metadata {
				t.Fatalf("%s has %d, epoch %d and metadata %q", group, got.Offset, got.LeaderEpoch, *got.Metadata)
			}
		}
		for _, stay := range [][]string{{"--all-topics", "--to-current"}, {"--from-file", u.writeFile("same.csv", topic+",0,17\n")}} {
			if r := u.run(append([]string{"reset", group, "--execute"}, stay...)...).exits(0); strings.Contains(r.Stdout, "metadata") {
				t.Errorf("a needless warning: %v", r)
			}
			want(group, 17, 0, "x")
		}
		u.run("reset", copied, "--create", "--to-group", group, "--execute").exits(0)
		want(copied, 17, 0, "x")
		u.run("reset", copied, "--all-topics", "--shift-by", "1", "--execute").exits(0).prints("drops the metadata of the commit on " + topic + "/0")
		want(copied, 18, -1, "")
		u.run("undo", copied, "--execute").exits(0)
		want(copied, 17, 0, "x")
	})
}

func TestAResetThatIsResumedAfterItsWaitWritesNothing(t *testing.T) {
	t.Parallel()
	k := sharedKafka(t)
	group, topic := stoppedGroup(t, k, 10)
	member := blockedMember(t, k, group, topic, 10)
	const wait = 8 * time.Second
	waiting := newRepairUser(t, k).start("reset", group, "--all-topics", "--to-earliest", "--execute", "--wait", wait.String())
	awaitComplaint(t, waiting, "waiting")
	waiting.Signal(syscall.SIGSTOP)
	stopped := time.Now()
	member.Close(t)
	kafkatest.Until(t, "the wait has run out", func() bool { return time.Since(stopped) > wait })
	waiting.Signal(syscall.SIGCONT)
	waiting.wait().exits(1).complains("no offset was changed", "suspended for")
	wantOffsets(t, k, group, topic, 10)
}

func TestTwoResetsOfOneGroupTakeTurns(t *testing.T) {
	t.Parallel()
	k := sharedKafka(t)
	u, proxy := newRepairUser(t, k), k.Proxy(t)
	group, topic := stoppedGroup(t, k, 10, 10)
	arrived, release := holdRequests(t, proxy, kmsg.OffsetCommit)
	shift := func(partition, by, address string) *job {
		return u.start("reset", group, "--topic", topic+":"+partition, "--shift-by", by, "--execute", "-b", address)
	}
	first := shift("0", "1", proxy.Addr)
	awaitClosed(t, "the first commit", arrived)
	same, other := shift("0", "2", k.Addr), shift("1", "3", k.Addr)
	awaitComplaint(t, same, "another lagtop is changing this group")
	awaitComplaint(t, other, "another lagtop is changing this group")
	release()
	first.wait().exits(0)
	same.wait().exits(1).complains("change 1 moved "+topic+"/0 to 11 after the preview", "run this again")
	other.wait().exits(0)
	wantOffsets(t, k, group, topic, 11, 13)
}

func TestUndoNeedsANumberAfterAnEntryIsDamaged(t *testing.T) {
	t.Parallel()
	k := sharedKafka(t)
	u, group, topic := newRepairUser(t, k), kafkatest.Name("billing"), k.Topic(t, 1)
	k.Fill(t, topic, 0, 10)
	for _, offset := range []string{"1", "2", "3"} {
		u.run("reset", group, "--create", "--topic", topic, "--to-offset", offset, "--execute", "--state-dir", "state").exits(0)
	}
	paths, _ := filepath.Glob(filepath.Join(u.Home, "state", "journal", "*", "000003.json"))
	entry, err := os.ReadFile(paths[0])
	if err != nil {
		t.Fatal(err)
	}
	undo := []string{"undo", group, "--execute", "--force", "--state-dir", "state"}
	for _, damaged := range []string{"", strings.Replace(string(entry), "billing", "bilking", 1)} {
		u.writeFile(strings.TrimPrefix(paths[0], u.Home), damaged)
		u.run(undo...).exits(1).complains("cannot read", "000003.json", "--change")
	}
	u.run(append(undo, "--change", "2")...).exits(0)
	wantOffsets(t, k, group, topic, 1)
}

func TestWaitingAndExportingAskAboutOneGroup(t *testing.T) {
	t.Parallel()
	k := sharedKafka(t)
	u, proxy := newRepairUser(t, k), k.Proxy(t)
	group, topic := stoppedGroup(t, k, 10)
	member := blockedMember(t, k, group, topic, 10)
	proxy.Intercept(kafkatest.OnlyAbout(t, group, topic))
	requests := func() (total int) {
		for _, count := range proxy.Counts() {
			total += count
		}
		return total
	}
	u.run("export", group, "-b", proxy.Addr).exits(0).prints(topic + ",0,10\n")
	if requests() > 12 {
		t.Errorf("an export cost %v", proxy.Counts())
	}

	waiting := u.start("reset", group, "--all-topics", "--to-earliest", "--execute", "--wait", "5m", "-b", proxy.Addr)
	awaitComplaint(t, waiting, "waiting")
	before, looksBefore := requests(), proxy.Counts()[kmsg.DescribeGroups]
	looks := func() int { return proxy.Counts()[kmsg.DescribeGroups] - looksBefore }
	kafkatest.Until(t, "it has looked five times", func() bool { return looks() >= 5 })
	if spent := requests() - before; spent > 6*(looks()+1) {
		t.Errorf("%d looks cost %d requests: %v", looks(), spent, proxy.Counts())
	}
	member.Close(t)
	waiting.wait().exits(0)
	wantOffsets(t, k, group, topic, 0)
}

func TestQuittingAfterAConfirmationTellsTheOutcome(t *testing.T) {
	t.Parallel()
	k := sharedKafka(t)
	for name, tc := range map[string]struct {
		// Without a member the commit is on its way when the user quits. A late member joins ahead of it.
		member, lateMember bool
		told               string
		code               int
		offset             int64
	}{
		"stored":   {false, false, "Written and read back", 0, 11},
		"refused":  {false, true, "the group has members", 1, 10},
		"not sent": {true, false, "Not sent", 1, 10},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			u, proxy := newRepairUser(t, k), k.Proxy(t)
			group, topic := stoppedGroup(t, k, 10)
			if tc.member {
				blockedMember(t, k, group, topic, 10)
			}
			arrived, release := holdRequests(t, proxy, kmsg.OffsetCommit)
			screen := u.openIn(termtest.Options{Width: 200, Height: 30}, group, "-b", proxy.Addr)
			screen.WaitForLine(topic+"/0", "10")
			screen.Press("R", "s", "1", termtest.Enter)
			agreeTo(screen)
			if !tc.member {
				awaitClosed(t, "the commit", arrived)
			}
			if tc.lateMember {
				blockedMember(t, k, group, topic, 10)
			}
			screen.Press(termtest.CtrlC)
			if !tc.member {
				screen.WaitFor("waiting for Kafka's answer")
			}
			release()
			if code := screen.WaitExit(); code != tc.code || !strings.Contains(screen.Screen(), tc.told) {
				t.Errorf("exit code %d, after\n%s", code, screen.Screen())
			}
			wantOffsets(t, k, group, topic, tc.offset)
		})
	}
}

func TestAnOutcomeFollowsTheUserToTheNextCluster(t *testing.T) {
	t.Parallel()
	k := sharedKafka(t)
	proxy := k.Proxy(t)
	group, topic := stoppedGroup(t, k, 10)
	arrived, release := holdRequests(t, proxy, kmsg.OffsetCommit)
	screen := twoContexts(t, proxy.Addr, shop(t, 222).Addr, "").openIn(termtest.Options{Width: 200, Height: 30}, group)
	screen.WaitForLine(topic+"/0", "10")
	screen.Press("R", "s", "1", termtest.Enter)
	agreeTo(screen)
	awaitClosed(t, "the commit", arrived)
	screen.Press(termtest.Enter)
	screen.WaitGone("wait in the background")
	switchCluster(screen, "j")
	screen.WaitFor("waiting for Kafka's answer")
	release()
	screen.WaitFor("222", "by +1 on staging: Written and read back")
	wantOffsets(t, k, group, topic, 11)
}
