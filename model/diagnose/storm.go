package diagnose

import "lagtop/model/rebalance"

// rebalanceStorm: the group keeps rebalancing and gets nowhere. That is critical once it is long or costly.
func rebalanceStorm(g *Group) *Finding {
	found := rebalance.FindStorm(g.Timeline, g.Now)
	if found == nil || g.rebalancesToShareOutWork(found) {
		return nil
	}
	f := &Finding{Kind: RebalanceStorm, Severity: Warning, Evidence: storm{found}}
	if found.Severe() {
		f.Severity = Critical
	}
	return f
}

// rebalancesToShareOutWork reports whether the members stay, and are not consumers. Connect's workers rebalance for each connector that changes.
func (g *Group) rebalancesToShareOutWork(s *rebalance.Storm) bool {
	return !g.Consumes() && len(s.Leavers) == 0
}

// storm is the evidence of rebalanceStorm.
type storm struct{ *rebalance.Storm }

func (s storm) Step() Step {
	return Step{Advice: s.Advice(), Action: ShowEvents, Does: "shows the timeline"}
}
