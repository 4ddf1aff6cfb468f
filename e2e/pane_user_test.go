package e2e

import (
	"regexp"
	"testing"

	"lagtop/internal/testkit/kafkatest"
	"lagtop/internal/testkit/termtest"
)

// pane opens lagtop consume in a terminal that is wide enough for the tests' long names. Its list has 13 rows.
func (u *user) pane(k *kafkatest.Cluster, args ...string) *termtest.Terminal {
	u.t.Helper()
	return u.openIn(termtest.Options{Width: 130, Height: 32}, append([]string{"consume", "-b", k.Addr, "--interval", "300ms"}, args...)...)
}

// cursorOn waits until the selected row ends in that value.
func cursorOn(tm *termtest.Terminal, value string) {
	tm.WaitForMatch(`(?m)^ > .* ` + regexp.QuoteMeta(value) + `$`)
}

func goTo(tm *termtest.Terminal, place string) { tm.Press("o", place, termtest.Enter) }

// agreeTo waits for a confirmation that shows the texts, and answers yes.
func agreeTo(screen *termtest.Terminal, texts ...string) {
	screen.WaitFor(append(texts, "[y/N]")...)
	screen.Press("y")
}

func agreeByName(tm *termtest.Terminal, name string) {
	tm.WaitFor("Type " + name + " to confirm")
	tm.Press(name, termtest.Enter)
}

func quit(t *testing.T, tm *termtest.Terminal) {
	t.Helper()
	if tm.Press("q"); tm.WaitExit() != 0 || !tm.Restored() {
		t.Fatalf("exit code %d, terminal restored: %v\n%s", tm.ExitCode(), tm.Restored(), tm.Screen())
	}
}
