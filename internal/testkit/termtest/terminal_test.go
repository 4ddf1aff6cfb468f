package termtest

import (
	"os/exec"
	"testing"
)

func TestKeysSizeAndExit(t *testing.T) {
	tm := Start(t, exec.Command("sh", "-c", `echo ready; read name; echo "hello $name $(stty size)"; exit 3`), Options{})
	tm.WaitFor("ready")
	tm.Resize(100, 30)
	tm.Press("you", Enter)
	tm.WaitForLine("hello you", "30 100")
	if code := tm.WaitExit(); code != 3 || !tm.Restored() {
		t.Errorf("exit code %d, restored %v; want 3 and true", code, tm.Restored())
	}
}

func TestASpoiltTerminalIsNoticed(t *testing.T) {
	for _, script := range []string{"stty raw", `printf '\033[?1049h'`, `printf '\033[?25l'`} {
		tm := Start(t, exec.Command("sh", "-c", script), Options{})
		if tm.WaitExit(); tm.Restored() {
			t.Errorf("%s counts as restored", script)
		}
	}
}

func TestHangUpSendsSIGHUP(t *testing.T) {
	tm := Start(t, exec.Command("sh", "-c", `trap 'exit 7' HUP; echo ready; while :; do sleep 0.05; done`), Options{})
	tm.WaitFor("ready")
	tm.HangUp()
	if code := tm.WaitExit(); code != 7 {
		t.Errorf("exit code %d, want 7", code)
	}
}
