package config

import (
	"context"
	"fmt"
	"io"
	"os"

	"golang.org/x/term"

	"lagtop/internal/terminal/printable"
)

// Prompt asks the user for a secret. A nil Prompt says that nobody is there:
// nothing is asked, and commands run without the terminal.
type Prompt func(ctx context.Context, question string) (string, error)

// TerminalPrompt writes its question to screen, and reads the answer without echo. ctrl-c gives [context.Canceled].
func TerminalPrompt(keyboard *os.File, screen io.Writer) Prompt {
	return func(ctx context.Context, question string) (string, error) {
		// Raw mode comes before the question, so that not even a quick paste is echoed.
		before, err := term.MakeRaw(int(keyboard.Fd()))
		if err != nil {
			return "", err
		}
		defer fmt.Fprintln(screen)
		defer func() { _ = term.Restore(int(keyboard.Fd()), before) }()
		_, _ = fmt.Fprint(screen, printable.Text(question), ": ")
		typed := make(chan string, 1)
		go readHidden(keyboard, typed)
		select {
		case answer, entered := <-typed:
			if entered {
				return answer, nil
			}
		case <-ctx.Done():
		}
		return "", context.Canceled
	}
}

// readHidden sends a line that was typed in raw mode, or nothing after ctrl-c.
func readHidden(keyboard *os.File, typed chan<- string) {
	defer close(typed)
	editor := term.NewTerminal(struct {
		io.Reader
		io.Writer
	}{keyboard, io.Discard}, "")
	if line, err := editor.ReadPassword(""); err == nil {
		typed <- line
	}
}
