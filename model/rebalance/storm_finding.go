package rebalance

import (
	"time"

	"lagtop/model/diagnose"
)

// Storm is the finding for a group that keeps rebalancing, if it does.
func Storm(h *History, now time.Time) (diagnose.Finding, bool) {
	storm := FindStorm(h, now)
	if storm == nil {
		return diagnose.Finding{}, false
	}
	finding := diagnose.Finding{
		Kind: diagnose.RebalanceStorm, Severity: diagnose.Warning, Summary: storm.Sentence(),
		Next: diagnose.Step{Advice: storm.Advice(), Key: "e", Does: "shows the timeline"},
	}
	if storm.Severe() {
		finding.Severity = diagnose.Critical
	}
	return finding, true
}
