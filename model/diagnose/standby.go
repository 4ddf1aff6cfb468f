package diagnose

import "lagtop/model/role"

// standby: the group's commits are copied in, for a consumer that has yet to start here.
func standby(g *Group) *Finding {
	if !g.is(role.Standby) || g.isExpectedToRun() || !g.isEmpty() {
		return nil
	}
	return &Finding{Kind: Standby, Severity: Info, Evidence: &copiedCommits{*g.Role, records(g.Total().Lag.Value)}}
}

// copiedCommits is the evidence of standby.
type copiedCommits struct {
	role role.Inference
	lag  records
}

func (c *copiedCommits) Sentence() string {
	if c.lag == 0 {
		return c.role.Sentence()
	}
	return c.role.Sentence() + " " + c.lag.wait() + " for a consumer that starts here."
}

func (c *copiedCommits) Step() Step { return Step{Advice: "Nothing needs doing."} }
