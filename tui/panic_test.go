package tui

import (
	"context"
	"os"
	"os/exec"
	"testing"

	"lagtop/internal/background/rescue"
	"lagtop/internal/monitor"
	"lagtop/internal/testkit/termtest"
	"lagtop/tui/action"
	"lagtop/tui/part"
)

// bomb is a pane whose j key runs a function.
type bomb struct {
	notes
	fuse func()
}

func (b *bomb) Bindings() []action.Binding { return []action.Binding{action.On(action.Down, b.fuse)} }

func runBomb(where string) error {
	lit := make(chan struct{})
	explode := func() { <-lit; panic("boom in " + where) }
	return Run(context.Background(), os.Stdout, Options{
		Monitor: &viewer{},
		States: func(func(*monitor.State) bool) {
			if where == "the refresh loop" {
				explode()
			}
		},
		Pane: func(host part.Host) part.Pane {
			return &bomb{fuse: func() {
				close(lit)
				switch where {
				case "the event loop":
					explode()
				case "a part's work":
					host.Go(func() func() { explode(); return nil })
				case "another goroutine":
					go func() { defer rescue.Terminal(); explode() }()
				}
			}}
		},
	})
}

func TestAPanicRestoresTheTerminalAndCanBeRead(t *testing.T) {
	if where := os.Getenv("PANIC_IN"); where != "" {
		t.Fatal(runBomb(where))
	}
	for _, where := range []string{"the event loop", "the refresh loop", "a part's work", "another goroutine"} {
		t.Run(where, func(t *testing.T) {
			cmd := exec.Command(os.Args[0], "-test.run=^TestAPanicRestores")
			cmd.Env = append(os.Environ(), "PANIC_IN="+where)
			tm := termtest.Start(t, cmd, termtest.Options{Width: 120, Height: 100})
			tm.WaitFor("the pane")
			tm.Press("j")
			if code := tm.WaitExit(); code == 0 || !tm.Restored() {
				t.Errorf("exit code %d, restored: %v", code, tm.Restored())
			}
			tm.WaitFor("panic: boom in "+where, "runBomb")
		})
	}
}
