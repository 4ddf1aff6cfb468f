package e2e

import (
	"bytes"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"unicode"

	"github.com/twmb/franz-go/pkg/kgo"

	"lagtop/internal/testkit/kafkatest"
	"lagtop/internal/testkit/termtest"
)

func TestEveryWayOutRestoresTheTerminal(t *testing.T) {
	t.Parallel()
	k := twoGroups(t)
	for name, leave := range map[string]func(*termtest.Terminal){
		"q":                  func(s *termtest.Terminal) { s.Press("q") },
		"ctrl-c in a prompt": func(s *termtest.Terminal) { s.Press("/", termtest.CtrlC) },
		"SIGINT":             func(s *termtest.Terminal) { s.Signal(syscall.SIGINT) },
		"SIGTERM":            func(s *termtest.Terminal) { s.Signal(syscall.SIGTERM) },
		"SIGHUP":             func(s *termtest.Terminal) { s.Signal(syscall.SIGHUP) },
	} {
		t.Run(name, func(t *testing.T) {
			screen := newUser(t).open("-b", k.Addr)
			screen.WaitFor("> billing")
			leave(screen)
			if code := screen.WaitExit(); code != 0 || !screen.Restored() || screen.Screen() != "" {
				t.Errorf("exit code %d, restored: %v, left on screen: %q", code, screen.Restored(), screen.Screen())
			}
		})
	}
}

func TestADroppedSessionEndsTheMonitor(t *testing.T) {
	t.Parallel()
	screen := newUser(t).open("-b", twoGroups(t).Addr)
	screen.WaitFor("> billing")
	screen.HangUp()
	if code := screen.WaitExit(); code != 0 && code != 1 { // 1 if reading the keyboard fails before the signal arrives
		t.Errorf("exit code %d", code)
	}
}

// tourScreens shows each screen of twoGroups, and returns all that was written.
func tourScreens(screen *termtest.Terminal) []byte {
	for _, stop := range [][2]string{
		{"", "> billing"}, {termtest.Enter, "> orders/0"}, {"2", "no members"}, {"3", "[3 Rebalances"}, {"4", "[4 Findings"},
		{"t", "signups"}, {"e", "Events"}, {"p", "paused at"}, {"?", "sort by the next column"},
	} {
		screen.Press(stop[0])
		screen.WaitFor(stop[1])
	}
	return screen.Raw()
}

func TestTheTerminalIsAskedNothingAndGetsOnlyWhatItCanShow(t *testing.T) {
	t.Parallel()
	k := twoGroups(t)
	var (
		query = regexp.MustCompile(`\x1b\]1[01];\?|\x1b\[6n|\x1b\[0?c`)
		style = regexp.MustCompile(`\x1b\[[0-9;:]*m`)
		// Bold, faint and reverse, and then the eight foreground colours, which leave the background to the terminal.
		plain    = regexp.MustCompile(`^\x1b\[([0127](;|m$))*m?$`)
		coloured = regexp.MustCompile(`^\x1b\[(([0127]|3[0-7])(;|m$))*m?$`)
	)
	for name, c := range map[string]struct {
		env           []string
		colour, ascii bool
	}{
		"true colour":   {env: []string{"COLORTERM=truecolor"}, colour: true},
		"16 colours":    {env: []string{"TERM=xterm"}, colour: true},
		"NO_COLOR":      {env: []string{"NO_COLOR=1"}},
		"the C locale":  {env: []string{"LC_ALL=C"}, colour: true, ascii: true},
		"no locale set": {env: []string{"LANG="}, colour: true, ascii: true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			raw := tourScreens(newUser(t, c.env...).openIn(termtest.Options{Mute: true, Light: true}, "-b", k.Addr))
			if asked := query.Find(raw); asked != nil {
				t.Errorf("it asked %q", asked)
			}
			colour := false
			for _, s := range style.FindAll(raw, -1) {
				if !coloured.Match(s) {
					t.Fatalf("it used the style %q", s)
				}
				colour = colour || !plain.Match(s)
			}
			ascii := !bytes.ContainsFunc(raw, func(r rune) bool { return r > unicode.MaxASCII })
			if colour != c.colour || ascii != c.ascii {
				t.Errorf("colour: %v, only ASCII: %v", colour, ascii)
			}
		})
	}
}

func TestTheScreenFollowsTheWindow(t *testing.T) {
	t.Parallel()
	screen := newUser(t).openIn(termtest.Options{Width: 30, Height: 8}, "-b", twoGroups(t).Addr)
	screen.WaitFor("too small")
	for _, size := range [][2]int{{80, 24}, {40, 10}, {200, 60}, {400, 12}, {45, 100}} {
		screen.Resize(1, 1)
		screen.Resize(size[0], size[1])
		screen.WaitUntil("the frame fills the window", func(text string) bool {
			lines := strings.Split(text, "\n")
			return len(lines) == size[1] && strings.HasPrefix(text, " lagtop") && len([]rune(lines[0])) == size[0]-1 &&
				strings.Contains(text, "> billing") && strings.HasSuffix(text, "q quit")
		})
	}
}

func TestTextFromTheClusterStaysText(t *testing.T) {
	t.Parallel()
	const title, red = "\x1b]0;owned\a", "\x1b[41m"
	k := kafkatest.Embedded(t)
	k.CreateTopic(t, "orders", 1)
	group := "订单" + title + "\r\n\u202e"
	k.SetCommits(t, group, map[kafkatest.Partition]kafkatest.Commit{{Topic: "orders"}: {Metadata: "note" + red}})
	k.Client(t, kgo.ConsumerGroup(group), kgo.ConsumeTopics("orders"), kgo.ClientID("api"+osc52("rm -rf")), kgo.DisableAutoCommit())
	k.AwaitState(t, group, "Stable")

	screen := newUser(t).openIn(termtest.Options{Width: 200, Height: 24}, "-b", k.Addr)
	screen.WaitForLine("> 订单", "]0;owned")
	screen.Press(termtest.Enter)
	screen.WaitForLine("> orders/0", "]52;c;", "[41m")
	screen.Press("2")
	screen.WaitForLine("> api", "orders/0")
	screen.Press("t")
	screen.WaitForLine("> orders", "订单")
	for _, text := range []string{title, red, osc52("rm -rf"), "\u202e"} {
		if bytes.Contains(screen.Raw(), []byte(text)) {
			t.Errorf("%q reached the terminal", text)
		}
	}
}

func TestInsideTmux(t *testing.T) {
	t.Parallel()
	if _, err := exec.LookPath("tmux"); err != nil {
		t.Skip("tmux is not installed")
	}
	u := newUser(t, "SHELL=/bin/sh")
	tmux := func(args ...string) *exec.Cmd {
		cmd := exec.Command("tmux", append([]string{"-u", "-S", filepath.Join(u.Home, "s")}, args...)...)
		cmd.Env = u.Env
		return cmd
	}
	t.Cleanup(func() { _ = tmux("kill-server").Run() })
	settings := u.writeFile("tmux.conf", "set -g set-clipboard on\nset -g status off\n")
	screen := termtest.Start(t, tmux("-f", settings, "new-session", binary, "-b", twoGroups(t).Addr), termtest.Options{})
	screen.WaitForLine("> billing", " 77 ")
	screen.Press(termtest.Down, "c")
	screen.WaitFor("> mailer", "Copied")
	if copied, err := tmux("show-buffer").Output(); string(copied) != "mailer" {
		t.Errorf("tmux holds %q (%v)", copied, err)
	}
	screen.Press("q")
	screen.WaitExit()
}
