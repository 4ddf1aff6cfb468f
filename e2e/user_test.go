package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"lagtop/internal/testkit/child"
	"lagtop/internal/testkit/kafkatest"
	"lagtop/internal/testkit/termtest"
)

// user is someone with a fresh account: an empty home directory, which is also where commands run, and none of the
// tester's environment. Config, state and journal last from one of their commands to the next.
type user struct {
	t    testing.TB
	Home string
	// Env holds "KEY=value"; of two with one key, the later counts.
	Env []string
}

func newUser(t testing.TB, env ...string) *user {
	home := t.TempDir()
	return &user{t: t, Home: home, Env: append([]string{
		"HOME=" + home,
		"XDG_CONFIG_HOME=" + filepath.Join(home, ".config"),
		"XDG_STATE_HOME=" + filepath.Join(home, ".local", "state"),
		"XDG_CACHE_HOME=" + filepath.Join(home, ".cache"),
		"PATH=" + os.Getenv("PATH"),
		"USER=tester", "TERM=xterm-256color", "LANG=C.UTF-8", "TZ=UTC",
		"AWS_EC2_METADATA_DISABLED=true", "GORACE=halt_on_error=1 atexit_sleep_ms=0",
	}, env...)}
}

// writeFile saves a private file under the home directory, and returns its path.
func (u *user) writeFile(name, content string) string {
	u.t.Helper()
	path := filepath.Join(u.Home, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		u.t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		u.t.Fatal(err)
	}
	return path
}

// command is lagtop with these arguments, not yet started.
func (u *user) command(args ...string) *exec.Cmd {
	cmd := exec.Command(binary, args...)
	cmd.Dir, cmd.Env = u.Home, u.Env
	return cmd
}

// open runs lagtop in a terminal of 80x24.
func (u *user) open(args ...string) *termtest.Terminal {
	u.t.Helper()
	return u.openIn(termtest.Options{}, args...)
}

func (u *user) openIn(opts termtest.Options, args ...string) *termtest.Terminal {
	u.t.Helper()
	return termtest.Start(u.t, u.command(args...), opts)
}

// run runs lagtop with no terminal, to its end.
func (u *user) run(args ...string) result {
	u.t.Helper()
	return u.start(args...).wait()
}

// start runs lagtop with no terminal, in the background.
func (u *user) start(args ...string) *job {
	u.t.Helper()
	return u.startCommand(u.command(args...))
}

func (u *user) startCommand(cmd *exec.Cmd) *job {
	u.t.Helper()
	j := &job{t: u.t, args: cmd.Args[1:]}
	cmd.Stdout, cmd.Stderr = &j.Stdout, &j.Stderr
	var err error
	j.Process, err = child.Start(cmd)
	if err != nil {
		u.t.Fatal(err)
	}
	u.t.Cleanup(j.Kill)
	return j
}

// job is a command in the background. It can be signalled and killed.
type job struct {
	*child.Process
	Stdout, Stderr liveOutput

	t    testing.TB
	args []string
}

// waitForOutput waits until stdout holds text, and returns all of it.
func (j *job) waitForOutput(text string) string {
	j.t.Helper()
	kafkatest.Eventually(j.t, func() error {
		ended := j.Ended()
		if strings.Contains(j.Stdout.String(), text) {
			return nil
		}
		if ended {
			j.t.Fatalf("ended without printing %q: %v", text, j.wait())
		}
		return fmt.Errorf("no %q in\n%s\nstderr:\n%s", text, &j.Stdout, &j.Stderr)
	})
	return j.Stdout.String()
}

func (j *job) wait() result {
	j.t.Helper()
	select {
	case <-j.Done():
	case <-time.After(2 * kafkatest.Timeout):
		j.t.Fatalf("lagtop %q does not end\nstdout:\n%s\nstderr:\n%s", j.args, &j.Stdout, &j.Stderr)
	}
	return result{t: j.t, args: j.args, Code: j.ExitCode(), Stdout: j.Stdout.String(), Stderr: j.Stderr.String()}
}

// liveOutput may be read while it is written.
type liveOutput struct {
	mu  sync.Mutex
	buf bytes.Buffer
}

func (o *liveOutput) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.buf.Write(p)
}

func (o *liveOutput) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.buf.String()
}

// result is a command that has ended.
type result struct {
	Code           int
	Stdout, Stderr string

	t    testing.TB
	args []string
}

func (r result) String() string {
	return fmt.Sprintf("lagtop %q exited %d\nstdout:\n%s\nstderr:\n%s", r.args, r.Code, r.Stdout, r.Stderr)
}

// exits fails the test unless the command had this exit code.
func (r result) exits(code int) result {
	r.t.Helper()
	if r.Code != code {
		r.t.Fatalf("want exit code %d: %v", code, r)
	}
	return r
}

// prints fails the test unless stdout holds all the texts.
func (r result) prints(texts ...string) result {
	r.t.Helper()
	return r.holds("stdout", r.Stdout, texts)
}

// complains fails the test unless stderr holds all the texts.
func (r result) complains(texts ...string) result {
	r.t.Helper()
	return r.holds("stderr", r.Stderr, texts)
}

func (r result) holds(stream, output string, texts []string) result {
	r.t.Helper()
	for _, text := range texts {
		if !strings.Contains(output, text) {
			r.t.Fatalf("want %q on %s: %v", text, stream, r)
		}
	}
	return r
}

// decodeJSON reads stdout as one JSON document.
func decodeJSON[T any](r result) (doc T) {
	r.t.Helper()
	if err := json.Unmarshal([]byte(r.Stdout), &doc); err != nil {
		r.t.Fatalf("%v: %v", err, r)
	}
	return doc
}

// decodeJSONLines reads each finished line as a JSON document.
func decodeJSONLines[T any](t testing.TB, output string) []T {
	t.Helper()
	var docs []T
	for line := range strings.Lines(output[:strings.LastIndexByte(output, '\n')+1]) {
		var doc T
		if err := json.Unmarshal([]byte(line), &doc); err != nil {
			t.Fatalf("%v: %s", err, line)
		}
		docs = append(docs, doc)
	}
	return docs
}
