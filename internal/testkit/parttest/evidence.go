package parttest

import "lagtop/model/diagnose"

// Evidence gives a finding or a doubt fixed words, so that a test of how it is shown does not depend on the rules.
type Evidence struct {
	Text string
	Next diagnose.Step
}

func (e Evidence) Sentence() string    { return e.Text }
func (e Evidence) String() string      { return e.Text }
func (e Evidence) Step() diagnose.Step { return e.Next }
