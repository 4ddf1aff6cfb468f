package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"golang.org/x/term"

	"lagtop/internal/terminal/printable"
)

// canAsk reports whether somebody would see a question, and could answer it.
func (a *app) canAsk() bool {
	keyboard, isFile := a.stdin.(*os.File)
	return isFile && term.IsTerminal(int(keyboard.Fd())) && isTerminal(a.stderr)
}

// ask returns an error unless the user answers yes.
func (a *app) ask(ctx context.Context, question string) error {
	_, _ = fmt.Fprint(a.stderr, printable.Text(question), " [y/N] ")
	answers := make(chan string, 1)
	go func() { // the read cannot be cancelled
		line, _ := bufio.NewReader(a.stdin).ReadString('\n') // no answer is no
		answers <- strings.ToLower(strings.TrimSpace(line))
	}()
	select {
	case <-ctx.Done():
		_, _ = fmt.Fprintln(a.stderr)
		return context.Cause(ctx)
	case answer := <-answers:
		if answer != "y" && answer != "yes" {
			return errors.New("not confirmed, so nothing was written")
		}
		return nil
	}
}
