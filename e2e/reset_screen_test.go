//go:build kafka

package e2e

import (
	"testing"
	"time"

	"lagtop/internal/testkit/kafkatest"
	"lagtop/internal/testkit/termtest"
)

func TestResetUndoAndDeleteOnScreen(t *testing.T) {
	t.Parallel()
	k := sharedKafka(t)
	u, group, topic := newRepairUser(t, k), kafkatest.Name("billing"), k.Topic(t, 2)
	u.Env = append(u.Env, "TZ=Asia/Kolkata")
	midnight := time.Now().UTC().Truncate(24*time.Hour).AddDate(0, 0, -1)
	for p := range int32(2) {
		k.FillAt(t, topic, p, 50, midnight.Add(-time.Minute))
		k.FillAt(t, topic, p, 200, midnight)
	}
	k.Commit(t, group, topic, 20, 60)
	screen := u.open(group)
	screen.WaitForLine(topic+"/1", "60")
	done := func(offsets ...int64) {
		t.Helper()
		screen.WaitFor("in the journal")
		wantOffsets(t, k, group, topic, offsets...)
		screen.Press(termtest.Enter)
		screen.WaitGone("in the journal")
	}

	screen.Press("R", "t")
	screen.WaitFor("IST, UTC+05:30")
	screen.Press(midnight.Format(time.DateOnly)+" 05:30", termtest.Enter)
	screen.WaitFor("00:00:00 UTC", "30 records would be skipped, and 10 read again", "rewind only")
	screen.Press("r")
	agreeTo(screen, "0 records would be skipped", "already before that time")
	done(20, 50)

	screen.Press("U")
	agreeTo(screen, "Undo change 1")
	done(20, 60)

	// So many unseen records take the group's name, and a y is only a letter of it.
	screen.Press("R", "l")
	screen.WaitFor("420 records would be skipped", "to confirm")
	screen.Press("y", termtest.Enter)
	screen.WaitFor("That is not the name")
	screen.Press(termtest.Backspace, group, termtest.Enter)
	done(250, 250)

	k.Commit(t, group, topic, 240)
	screen.Press("U")
	agreeTo(screen, "has moved", "410 read again", "all the same?")
	done(20, 60)

	screen.Press("D", "g")
	screen.WaitFor("The group would be deleted", "to confirm")
	screen.Press(group, termtest.Enter)
	screen.WaitFor("The group is deleted")
	wantOffsets(t, k, group, topic, noCommit, noCommit)
	screen.Press("U")
	agreeTo(screen, "will be created")
	done(20, 60)
}

func TestAChangeIsHeldOnScreenUntilTheGroupStops(t *testing.T) {
	t.Parallel()
	k := sharedKafka(t)
	u := newRepairUser(t, k)
	group, topic := stoppedGroup(t, k, 10)
	consumer := kafkatest.Consumer{Group: group, Topics: []string{topic}, Kind: kafkatest.KIP848, BlockAt: map[kafkatest.Partition]int64{{Topic: topic}: 10}}
	member := k.Consume(t, consumer)
	kafkatest.Settle(t, member)
	hold := func() *termtest.Terminal {
		screen := u.open(group)
		screen.WaitForLine(topic+"/0", "10")
		screen.Press("R", "s", "1", termtest.Enter)
		agreeTo(screen, member.ClientID, "Wait for the group to stop")
		screen.WaitFor("Waiting", "wait in the background")
		return screen
	}

	dropped, cancelled, screen := hold(), hold(), hold()
	dropped.HangUp()
	dropped.WaitExit()
	cancelled.Press(termtest.Esc)
	cancelled.WaitFor("No offset was changed")
	screen.Press(termtest.Enter)
	screen.WaitFor("is held until the group stops")
	member.Close(t)
	screen.WaitFor("No consumer has started yet")
	wantOffsets(t, k, group, topic, 11)

	consumer.BlockAt = nil
	k.Consume(t, consumer)
	screen.WaitFor("The group is moving")
	if listed := decodeJSON[struct{ Changes []struct{} }](u.run("undo", "--list", "-o", "json").exits(0)); len(listed.Changes) != 1 {
		t.Errorf("the journal has %d changes, want only the one that was still held", len(listed.Changes))
	}
}

func TestTheScreenTellsWhenAChangeIsOverwritten(t *testing.T) {
	t.Parallel()
	k := sharedKafka(t)
	group, topic := stoppedGroup(t, k, 10)
	screen := newRepairUser(t, k).open(group)
	screen.WaitForLine(topic+"/0", "10")
	screen.Press("R", "o", "30", termtest.Enter)
	agreeTo(screen, "last committed")
	screen.WaitFor("The change stands")
	k.Commit(t, group, topic, 12)
	screen.WaitFor("The change was overwritten")
}

func TestReadOnlyKeysSayWhyTheyDoNothing(t *testing.T) {
	t.Parallel()
	k := sharedKafka(t)
	group, topic := stoppedGroup(t, k, 10)
	for _, key := range []string{"R", "S", "U", "D"} {
		screen := newRepairUser(t, k).open(group, "--read-only")
		screen.WaitForLine(topic+"/0", "10")
		screen.Press(key)
		screen.WaitFor("cluster is read-only")
		screen.Kill()
	}
}
