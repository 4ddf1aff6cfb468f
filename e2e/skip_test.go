//go:build kafka

package e2e

import (
	"path/filepath"
	"testing"

	"lagtop/internal/testkit/kafkatest"
	"lagtop/internal/testkit/termtest"
)

// viewRecord opens the records of a group that reads one partition, with the cursor on the record at an offset.
func viewRecord(u *user, group, topic, offset string) *termtest.Terminal {
	screen := u.open(group)
	screen.WaitFor(topic + "/0")
	screen.Press("v")
	screen.WaitFor("record-")
	screen.Press("o")
	screen.WaitFor("Go to:")
	screen.Press(offset, termtest.Enter)
	screen.WaitForLine(">", "record-"+offset)
	return screen
}

func TestASkipFarPastTheCommitCountsAndKeepsEveryRecord(t *testing.T) {
	t.Parallel()
	k := sharedKafka(t)
	u, group, topic := newRepairUser(t, k), kafkatest.Name("billing"), k.Topic(t, 1)
	k.Fill(t, topic, 0, 1000)
	k.Commit(t, group, topic, 500)
	member := k.Consume(t, kafkatest.Consumer{Group: group, Topics: []string{topic}, BlockAt: map[kafkatest.Partition]int64{{Topic: topic}: 500}})
	kafkatest.Settle(t, member)

	screen := viewRecord(u, group, topic, "837")
	screen.Press("S")
	screen.WaitFor("the 337 records before it", "copied to", member.ClientID)
	screen.WaitFor("to confirm")
	screen.Press(termtest.Tab)
	screen.WaitFor("in a topic")
	screen.Press("f")
	screen.WaitFor("A new file")
	screen.Press(termtest.CtrlU, "~/kept.jsonl", termtest.Enter)
	screen.WaitFor("to confirm")
	screen.Press(group, termtest.Enter)
	screen.WaitFor("Waiting")

	// The group moves while the skip is held. The skip still ends at the record that was on screen.
	member.BlockAt(t, map[kafkatest.Partition]int64{{Topic: topic}: 800})
	kafkatest.Until(t, "the group has moved", func() bool { return k.Committed(t, group, topic, 0) == 800 })
	member.Close(t)
	screen.WaitFor("A copy of 38 records")
	wantOffsets(t, k, group, topic, 838)
	kept := readKeptFile(t, filepath.Join(u.Home, "kept.jsonl"))
	if len(kept) != 38 || kept[0].Value != "record-800" || kept[37].Offset != 837 {
		t.Errorf("kept %+v", kept)
	}
}

func TestACommitInThePaneCanBeUndone(t *testing.T) {
	t.Parallel()
	k := sharedKafka(t)
	u := newRepairUser(t, k)
	group, topic := stoppedGroup(t, k, 10)
	screen := viewRecord(u, group, topic, "12")
	screen.Press("C")
	agreeTo(screen)
	kafkatest.Until(t, "the commit is stored", func() bool { return k.Committed(t, group, topic, 0) == 13 })
	screen.Press("q")
	screen.WaitExit()

	u.run("undo", "--list", group).exits(0).prints("commit", "from 10 to 13")
	u.run("undo", group, "--execute").exits(0)
	wantOffsets(t, k, group, topic, 10)
}
