package cli

import (
	"fmt"
	"time"

	"golang.org/x/term"

	"lagtop/internal/gate"
	"lagtop/internal/terminal/grid"
	"lagtop/internal/terminal/output"
	"lagtop/internal/terminal/printable"
)

// waitProgress rewrites one line on a terminal. A log gets a line now and then, and when the cluster goes or returns.
type waitProgress struct {
	*app
	shownAt time.Time
	failing bool
}

const logEvery = 30 * time.Second

func (p *waitProgress) show(report gate.Report) {
	now, failing := time.Now(), report.Err != nil
	if width, onTerminal := p.width(); onTerminal {
		_, _ = fmt.Fprint(p.stderr, eraseLine, grid.Cut(printable.Text(report.Line(now)), width-1, "..."))
	} else if now.Sub(p.shownAt) >= logEvery || failing != p.failing {
		p.warn("waiting " + report.Line(now))
		p.shownAt, p.failing = now, failing
	}
}

const eraseLine = "\r\x1b[K"

func (p *waitProgress) clear() {
	if _, onTerminal := p.width(); onTerminal {
		_, _ = fmt.Fprint(p.stderr, eraseLine)
	}
}

func (p *waitProgress) width() (columns int, onTerminal bool) {
	file, ok := output.File(p.stderr)
	if !ok {
		return 0, false
	}
	columns, _, err := term.GetSize(int(file.Fd()))
	return columns, err == nil && columns > 0
}
