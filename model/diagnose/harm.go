package diagnose

import (
	"math"

	"lagtop/model/history"
)

// steadyHarm is harm, changed only in steps, so that groups do not swap places at every refresh.
func (j *Judge) steadyHarm(g *Group, v *Verdict) float64 {
	if harm := harm(g, v); harm == 0 || math.Abs(harm-j.harm) >= harmStep {
		j.harm = harm
	}
	return j.harm
}

// harm says how much a group's trouble matters beside others of its health. It is zero without any.
func harm(g *Group, v *Verdict) float64 {
	if !v.Alarming() {
		return 0
	}
	age := g.Trend.Age.Value
	points := 1 + math.Log10(1+float64(g.Total().Lag.Value)) + math.Log10(1+age.Seconds())
	for i := range v.Findings {
		switch f := &v.Findings[i]; {
		case f.Kind == RetentionRisk && f.Severity == Critical:
			points += harmOfLossSoon
		case f.Kind == RetentionRisk || f.Kind == DataLost && f.Severity == Critical:
			points += harmOfLoss
		}
	}
	if g.lagGrows() {
		points += harmOfGrowth
	}
	if age < freshFor {
		points += harmOfFreshness
	}
	return points
}

// lagGrows is assumed until there are rates, so that the order of one look is that of a watch.
func (g *Group) lagGrows() bool {
	in, out := g.Trend.In, g.Trend.Out
	return g.Trend.ETA.Outlook != history.CatchingUp && (!in.Known || in.Value > out.Value)
}
