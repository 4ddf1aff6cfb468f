package monitor

import (
	"testing"
	"time"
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
