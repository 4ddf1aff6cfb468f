package e2e

import (
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"lagtop/internal/testkit/child"
	"lagtop/internal/testkit/kafkatest"
)

func TestASignalEndsEveryScreenOnAStalledTerminal(t *testing.T) {
	t.Parallel()
	k, u := twoGroups(t), newUser(t)
	u.run("record", "-b", k.Addr, "night.rec", "--for", "200ms").exits(0)
	for name, c := range map[string]struct {
		args  []string
		shows string
	}{
		"monitor":  {[]string{"-b", k.Addr}, "> billing"},
		"pane":     {[]string{"consume", "-b", k.Addr, "--group", "billing"}, "record-23"},
		"playback": {[]string{"play", "night.rec"}, "> billing"},
		"stream":   {[]string{"consume", "-b", k.Addr, "--group", "billing", "-o", "raw"}, "following"},
	} {
		screen := u.open(c.args...)
		screen.WaitFor(c.shows)
		screen.Stall()
		screen.Press("?")
		screen.Signal(syscall.SIGTERM)
		defer func() {
			if code := screen.WaitExit(); code != 0 || !screen.ModesRestored() {
				t.Errorf("%s: exit code %d, modes restored: %v", name, code, screen.ModesRestored())
			}
		}()
	}
}

// fullPipe returns the writing end of a pipe that is never read, and takes no more.
func fullPipe(t *testing.T) *os.File {
	_, w := openPipe(t)
	fd := int(w.Fd())
	err := syscall.SetNonblock(fd, true)
	for err == nil {
		_, err = syscall.Write(fd, make([]byte, 512))
	}
	if err != syscall.EAGAIN || syscall.SetNonblock(fd, false) != nil {
		t.Fatal(err)
	}
	return w
}

func openPipe(t *testing.T) (r, w *os.File) {
	r, w, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { r.Close(); w.Close() })
	return r, w
}

func TestASignalEndsACommandWhoseOutputIsNotRead(t *testing.T) {
	t.Parallel()
	k := kafkatest.Embedded(t)
	topic := strings.Repeat("orders", 40)
	k.CreateTopic(t, topic, 400)
	k.Fill(t, topic, 0, 5000)
	k.Commit(t, "billing", topic, make([]int64, 400)...)
	// Each prints more than a pipe holds. A stream that a signal ends has not failed.
	for name, c := range map[string]struct {
		args []string
		code int
	}{
		"describe": {[]string{"describe", "billing", "-o", "json"}, 1},
		"reset":    {[]string{"reset", "billing", "--all-topics", "--to-latest"}, 1},
		"consume":  {[]string{"consume", topic + ":0", "--from", "beginning", "-o", "json"}, 0},
	} {
		stdout, w := openPipe(t)
		cmd := newUser(t).command(append(c.args, "-b", k.Addr)...)
		cmd.Stdout, cmd.Stderr = w, fullPipe(t)
		process, err := child.Start(cmd)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(process.Kill)
		w.Close()
		_ = stdout.SetReadDeadline(time.Now().Add(kafkatest.Timeout))
		if _, err := stdout.Read(make([]byte, 1)); err != nil {
			t.Fatalf("%s printed nothing: %v", name, err)
		}
		process.Signal(syscall.SIGHUP)
		defer func() {
			kafkatest.Until(t, name+" exits", process.Ended)
			if code := process.ExitCode(); code != c.code {
				t.Errorf("%s: exit code %d, want %d", name, code, c.code)
			}
		}()
	}
}
