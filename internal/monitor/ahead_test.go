package monitor

import (
	"testing"
	"time"

	"lagtop/model"
	"lagtop/model/diagnose"
)

func TestADeadlineIsFoundFromAnyGuess(t *testing.T) {
	t.Parallel()
	const step, precision = 2 * time.Second, 4 * time.Second
	for changesAt := 2 * precision; changesAt <= maxCarry; changesAt += 7 * time.Second {
		for likely, mostTries := range map[time.Duration]int{0: 8, changesAt - time.Second: 2, time.Minute: 13, 14 * time.Minute: 13} {
			tries := 0
			same, changed := bracket{step, maxCarry}.narrow(func(d time.Duration) bool { tries++; return d < changesAt }, likely, precision)
			if same >= changesAt || changed < changesAt || changed-same > precision {
				t.Fatalf("a change at %s, guessed at %s, was put between %s and %s", changesAt, likely, same, changed)
			}
			if tries > mostTries {
				t.Errorf("a change at %s, guessed at %s, took %d tries", changesAt, likely, tries)
			}
		}
	}
}

func TestTheNextDeadlineIsSoughtAsSoonAsTheVerdictHasChanged(t *testing.T) {
	t.Parallel()
	now := time.Unix(1_700_000_000, 0)
	learning, warning := &diagnose.Verdict{Health: diagnose.HealthLearning}, &diagnose.Verdict{Health: diagnose.HealthWarning}
	c := carry{
		unchanged: minUnchangedSnapshots, rank: int32(learning.Rank()),
		until: model.TimestampOf(now.Add(-time.Second)), tryAt: model.TimestampOf(now.Add(3 * time.Second)),
	}
	if c.isDue(now, learning) || !c.isDue(now, warning) || !c.isDue(now.Add(3*time.Second), learning) {
		t.Error("it is due at the change or at tryAt, and not before")
	}
	c.decide(false, now)
	if c.unchanged = minUnchangedSnapshots; c.isDue(now, warning) {
		t.Error("a group whose facts have changed must wait for tryAt")
	}
}
