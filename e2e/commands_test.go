package e2e

import (
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"lagtop/internal/testkit/kafkatest"
)

// TestCommands runs the scripts in testdata/commands. $CLUSTER has three groups on "orders", $EMPTY
// has none, and nothing listens at $CLOSED. "exits N ARG..." runs lagtop and checks its exit code.
func TestCommands(t *testing.T) {
	t.Parallel()
	k := kafkatest.Embedded(t)
	k.CreateTopic(t, "orders", 2)
	k.Fill(t, "orders", 0, 100)
	k.Fill(t, "orders", 1, 50)
	k.Commit(t, "billing", "orders", 40, 50)
	k.Commit(t, "groups", "orders", 99)
	k.Commit(t, "-x", "orders", 98)
	env := append(newUser(t).Env, "CLUSTER="+k.Addr, "EMPTY="+kafkatest.Embedded(t).Addr, "CLOSED="+closedAddress(t))
	testscript.Run(t, testscript.Params{
		Dir: "testdata/commands",
		Setup: func(e *testscript.Env) error {
			e.Vars = append(e.Vars, env...)
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits": func(ts *testscript.TestScript, _ bool, args []string) {
				got := "exit status 0"
				if err := ts.Exec(binary, args[1:]...); err != nil {
					got = err.Error()
				}
				if got != "exit status "+args[0] {
					ts.Fatalf("got %s", got)
				}
			},
		},
	})
}
