package monitor

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"lagtop/model"
	"lagtop/model/diagnose"
)

type said string

func (s said) Sentence() string  { return string(s) }
func (said) Step() diagnose.Step { return diagnose.Step{} }

func TestFindingsAreRaisedAndClearedOnce(t *testing.T) {
	with := func(severity diagnose.Severity) diagnose.Verdict {
		return diagnose.Verdict{Findings: []diagnose.Finding{{Kind: diagnose.Stalled, Severity: severity, Evidence: said("It stands.")}}}
	}
	info, warning, critical := with(diagnose.Info), with(diagnose.Warning), with(diagnose.Critical)
	well, unknown := diagnose.Verdict{Health: diagnose.HealthOK}, diagnose.Verdict{Health: diagnose.HealthUnknown}
	const warned, woken = "warning, stalled: It stands.", "critical, stalled: It stands."
	for _, c := range []struct {
		name     string
		verdicts []diagnose.Verdict
		want     []string
	}{
		{"it grows worse", []diagnose.Verdict{well, warning, warning, critical, warning, critical, well, well}, []string{warned, woken, "stalled cleared after 5m"}},
		{"it was there at the start", []diagnose.Verdict{critical, critical, well}, []string{woken, "stalled cleared after at least 2m"}},
		{"it comes back", []diagnose.Verdict{well, warning, well, warning}, []string{warned, "stalled cleared after 60s", warned}},
		{"information is no event", []diagnose.Verdict{well, info, well}, nil},
		{"muting clears nothing", []diagnose.Verdict{well, critical, info}, []string{woken}},
		{"missing data clears nothing", []diagnose.Verdict{well, critical, unknown, critical}, []string{woken}},
	} {
		var watch findingWatch
		var got []string
		for minute, verdict := range c.verdicts {
			g := &Group{Group: &model.Group{Status: model.GroupOK}, Verdict: verdict}
			for _, e := range watch.observe(g, time.Unix(int64(60*minute), 0)) {
				got = append(got, e.Summary())
			}
		}
		if diff := cmp.Diff(c.want, got); diff != "" {
			t.Errorf("%s:\n%s", c.name, diff)
		}
	}
}
