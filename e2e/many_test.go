//go:build kafka

package e2e

import (
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"

	"lagtop/internal/testkit/kafkatest"
	"lagtop/internal/testkit/termtest"
)

// family is stopped groups on one topic of 100 records, each at the offset of its number.
type family struct {
	*user
	t            *testing.T
	k            *kafkatest.Cluster
	topic, match string
	groups       []string
}

func newFamily(t *testing.T, count int) *family {
	t.Parallel()
	k, prefix := sharedKafka(t), kafkatest.Name("family")
	f := &family{user: newRepairUser(t, k), t: t, k: k, topic: k.Topic(t, 1), match: "--match=" + prefix + "-*"}
	k.Fill(t, f.topic, 0, 100)
	for i := range count {
		f.groups = append(f.groups, fmt.Sprintf("%s-%02d", prefix, i))
		k.Commit(t, f.groups[i], f.topic, int64(i))
	}
	return f
}

// moved names the groups that are not where they began.
func (f *family) moved() (groups []string) {
	for i, group := range f.groups {
		if f.k.Committed(f.t, group, f.topic, 0) != int64(i) {
			groups = append(groups, group)
		}
	}
	return groups
}

func (f *family) wantMoved(want ...string) {
	f.t.Helper()
	if got := f.moved(); !slices.Equal(got, want) {
		f.t.Fatalf("moved: %q, want %q", got, want)
	}
}

func TestIdleGroupsAreDeletedAndBroughtBackTogether(t *testing.T) {
	f := newFamily(t, 4)
	live := f.groups[0] + "-live"
	f.k.Consume(t, kafkatest.Consumer{Group: live, Topics: []string{f.topic}})
	f.k.AwaitState(t, live, "Stable")

	f.run("delete", f.match, "--execute").exits(1).complains("1 of 5 groups", "--except "+live)
	f.run("delete", f.match, "--idle-for", "1h", "--execute").exits(1).complains("there is no group matching")
	f.wantMoved()
	f.run("delete", f.match, "--idle-for", "1ms", "--execute").exits(0).prints("4 groups would be deleted", "394 records are unread").complains("--change 1 --execute\n")
	f.wantMoved(f.groups...)
	f.run("undo", f.groups[2], "--execute").exits(0)
	f.wantMoved(f.groups[0], f.groups[1], f.groups[3])
	f.run("undo", "--change", "1", "--execute").exits(0).prints("3 groups would be changed")
	f.wantMoved()
}

func TestABackupIsRestoredByLagtopAndByKafkasTool(t *testing.T) {
	f := newFamily(t, 3)
	odd := f.groups[0] + `, "copy"`
	f.k.Commit(t, odd, f.topic, 77)
	backup := f.writeFile("backup.csv", f.run("export", "--reads", f.topic).exits(0).prints(f.groups[2]+","+f.topic+",0,2\n").Stdout)
	f.run("reset", "--reads", f.topic, "--all-topics", "--to-latest", "--execute").exits(0)
	f.k.DeleteGroup(t, odd)

	restore := []string{"reset", "--all-groups", "--from-file", backup, "--execute"}
	f.run(restore...).exits(1).complains("--create", "--except")
	f.wantMoved(f.groups...)
	f.run(append(restore, "--create")...).exits(0).prints("The file was read as CSV.", "will be created")
	f.wantMoved()
	wantOffsets(t, f.k, odd, f.topic, 77)

	f.k.Commit(t, odd, f.topic, 99)
	f.k.Commit(t, f.groups[1], f.topic, 99)
	kafkaResets(t, f.k, []string{"--group", odd, "--group", f.groups[1], "--from-file", backup, "--execute"})
	f.wantMoved()
	wantOffsets(t, f.k, odd, f.topic, 77)
}

func TestUndoMendsAChangeThatWasKilledHalfWay(t *testing.T) {
	f := newFamily(t, 40)
	proxy, running := f.k.Proxy(t), make(chan *job, 1)
	var commits atomic.Int32
	proxy.Intercept(func(r kafkatest.Request) kafkatest.Verdict {
		if r.Key != kmsg.OffsetCommit {
			return kafkatest.Forward
		}
		n := commits.Add(1)
		if n == 20 {
			(<-running).Kill()
		}
		if n >= 20 {
			return kafkatest.Drop
		}
		return kafkatest.Forward
	})
	j := f.start("reset", f.match, "--all-topics", "--to-latest", "--execute", "-b", proxy.Addr)
	running <- j
	j.wait().complains("writing change 1 to 40 groups")
	kafkatest.Until(t, "the commits that were sent are stored", func() bool { return len(f.moved()) == 19 })
	f.run("undo", "--list").exits(0).prints("40 groups  unknown")
	if undone := f.run("undo", "--change", "1", "--execute").exits(0).prints("19 groups would be changed"); strings.Count(undone.Stdout, "nothing to change") != 2*21 {
		t.Error(undone)
	}
	f.wantMoved()
}

func TestMarkedGroupsAreDeletedOnScreen(t *testing.T) {
	f := newFamily(t, 3)
	screen := f.open(f.match)
	screen.WaitFor("only groups matching")
	screen.Press("/", "family", termtest.Enter)
	screen.WaitFor("3 of 3 groups")
	screen.Press("*", " ")
	screen.WaitFor("2 groups marked")
	screen.Press("D", "g")
	screen.WaitFor("2 groups would be deleted", "Type 2 to confirm")
	screen.Press("2", termtest.Enter)
	screen.WaitFor("2 groups are deleted")
	if moved := f.moved(); len(moved) != 2 {
		t.Fatalf("deleted %q", moved)
	}
	screen.Press("U")
	screen.WaitFor("Undo change 1 to 2 groups", "Type 2 to confirm")
	screen.Press("2", termtest.Enter)
	screen.WaitFor("Written and read back for 2 groups")
	f.wantMoved()
}

func TestSparksEndsOfALog(t *testing.T) {
	t.Parallel()
	k := sharedKafka(t)
	u := newRepairUser(t, k)
	group, topic := stoppedGroup(t, k, 50, 50, 50)
	k.DeleteRecords(t, topic, 2, 10)
	file := u.writeFile("offsets.json", fmt.Sprintf(`{%q:{"0":17,"1":-1,"2":-2}}`, topic))
	u.run("reset", group, "--from-file", file, "--execute").exits(0).prints("read as Spark's offsets")
	wantOffsets(t, k, group, topic, 17, 100, 10)
}
