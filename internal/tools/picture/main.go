// Command picture builds lagtop, runs its demo in an emulated terminal, and saves the screen as SVG.
//
//	go run ./internal/tools/picture FILE.svg
package main

import (
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"github.com/charmbracelet/x/vt"

	"lagtop/internal/testkit/termtest"
)

// watchFor is long enough for every verdict, and for the trends to have a shape.
const watchFor = 75 * time.Second

func main() {
	log.SetFlags(0)
	if len(os.Args) != 2 {
		log.Fatal("usage: picture FILE.svg")
	}
	s := &script{}
	s.take(os.Args[1])
	s.cleanUp()
}

func (s *script) take(file string) {
	dir, err := os.MkdirTemp("", "lagtop-picture-")
	s.check(err)
	s.Cleanup(func() { _ = os.RemoveAll(dir) })
	binary := filepath.Join(dir, "lagtop")
	if out, err := exec.Command("go", "build", "-o", binary, "lagtop").CombinedOutput(); err != nil {
		s.Fatalf("build lagtop: %v\n%s", err, out)
	}

	demo := exec.Command(binary, "demo")
	demo.Env = []string{"HOME=" + dir, "TMPDIR=" + dir, "TERM=xterm-256color", "LANG=C.UTF-8"}
	tm := termtest.Start(s, demo, termtest.Options{Width: 110, Height: 28})
	tm.WaitFor("billing")
	fmt.Println("watching the demo for", watchFor)
	time.Sleep(watchFor)
	tm.WaitFor("stalled", "rebalance storm", "falling behind", "catching up")
	tm.Inspect(func(screen *vt.Emulator) {
		err = errors.Join(os.MkdirAll(filepath.Dir(file), 0o755), os.WriteFile(file, draw(screen), 0o644))
	})
	s.check(err)
}

// script stands in for a test.
type script struct{ cleanups []func() }

func (s *script) Helper()          {}
func (s *script) Cleanup(f func()) { s.cleanups = append(s.cleanups, f) }

func (s *script) Fatalf(format string, args ...any) {
	s.cleanUp()
	log.Fatalf(format, args...)
}

func (s *script) check(err error) {
	if err != nil {
		s.Fatalf("%v", err)
	}
}

func (s *script) cleanUp() {
	for _, f := range slices.Backward(s.cleanups) {
		f()
	}
}
