package tui

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/aymanbagabas/go-osc52/v2"
	tea "github.com/charmbracelet/bubbletea"

	"lagtop/internal/background/rescue"
	"lagtop/internal/terminal/output"
	"lagtop/theme"
)

// framesPerSecond is quick enough for typing, and a third of Bubble Tea's idle cost.
const framesPerSecond = 20

// Run shows the interface on a terminal until the user quits or ctx ends, and
// leaves the terminal as it found it. Keys come from the controlling terminal.
// To return even if the terminal is not read, it needs an [output.Writer].
func Run(ctx context.Context, terminal io.Writer, options Options) error {
	file, ok := output.File(terminal)
	if !ok {
		return errors.New("the screen needs a terminal")
	}
	r := newRoot(options, theme.New(theme.Detect(os.Getenv)), time.Now, func(text string) { copyTo(terminal, text) })
	writer := &frameWriter{File: file, out: terminal}
	program := tea.NewProgram(&display{root: r, writer: writer}, tea.WithOutput(writer), tea.WithAltScreen(),
		tea.WithFPS(framesPerSecond), tea.WithoutSignalHandler(), tea.WithoutCatchPanics(), tea.WithFilter(dropKeysAfter(ctx)))
	defer rescue.Arm(file)()
	defer rescue.Terminal()
	defer context.AfterFunc(ctx, func() { program.Send(call(r.Quit)) })()
	r.Go(func() func() {
		for state := range options.States {
			program.Send(state)
		}
		return nil
	})
	// After a hang-up the terminal is gone, so failing to read it is expected.
	if _, err := program.Run(); err != nil && ctx.Err() == nil {
		return fmt.Errorf("running the screen: %w", err)
	}
	return nil
}

// dropKeysAfter keeps the keys that queued up behind a blocked screen from acting after a signal.
func dropKeysAfter(ctx context.Context) func(tea.Model, tea.Msg) tea.Msg {
	return func(_ tea.Model, msg tea.Msg) tea.Msg {
		if _, isKey := msg.(tea.KeyMsg); isKey && ctx.Err() != nil {
			return nil
		}
		return msg
	}
}

// copyTo asks the terminal to set its clipboard. tmux obeys either the plain
// sequence or the wrapped one, depending on its settings, so it gets both.
func copyTo(terminal io.Writer, text string) {
	sequence := osc52.New(text)
	_, _ = sequence.WriteTo(terminal)
	if os.Getenv("TMUX") != "" {
		_, _ = sequence.Tmux().WriteTo(terminal)
	}
}
