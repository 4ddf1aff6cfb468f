package diagnose

import (
	"fmt"
	"strings"
	"time"

	"lagtop/model"
	"lagtop/model/format"
)

// overLimit: the lag, the age or the number of members is past a limit that the user set. It holds for any group, muted or left over.
func overLimit(g *Group) *Finding {
	var e excess
	if limit, set := g.Limits.MaxLag.Get(); set && g.Total().Lag.Value > limit {
		e.lag, e.maxLag = g.Total().Lag.Value, g.Limits.MaxLag
	}
	if limit, set := g.Limits.MaxAge.Get(); set && g.Trend.Age.Value > limit {
		e.age, e.maxAge = g.Trend.Age, g.Limits.MaxAge
	}
	if limit, set := g.Limits.MinMembers.Get(); set && g.MembersKnown() && int64(len(g.Members)) < limit {
		e.members, e.minMembers = len(g.Members), g.Limits.MinMembers
	}
	lags := e.maxLag.Known || e.maxAge.Known
	if !lags && !e.minMembers.Known {
		return nil
	}
	f := &Finding{Kind: Threshold, Severity: Critical}
	if lagging := g.rows(func(r row) bool { return lags && r.lag() > 0 }); len(lagging) > 0 {
		worst := most(lagging, row.lag)
		if e.maxAge.Known {
			worst = most(lagging, func(r row) time.Duration { return r.Age.Value })
		}
		f.Scope, e.worst = lagging.withWorst(worst), model.Some(worst.TopicPartition)
	}
	f.Evidence = e
	return f
}

// limitIsUnchecked reports whether a limit is set on a figure that is not wholly known.
func (g *Group) limitIsUnchecked() bool {
	lagUnknown, membersUnknown := g.Limits.MaxLag.Known && g.Total().Partial, g.Limits.MinMembers.Known && !g.MembersKnown()
	return lagUnknown || membersUnknown || g.ageLimitIsUnchecked() || g.uncheckedSilence() != ""
}

func (g *Group) ageLimitIsUnchecked() bool {
	return g.Limits.MaxAge.Known && len(g.Group.Rows) > 0 && !g.Trend.Age.Known
}

// excess is the evidence of overLimit. It has only the limits that are exceeded.
type excess struct {
	lag        int64
	maxLag     model.Maybe[int64]
	age        model.Age
	maxAge     model.Maybe[time.Duration]
	members    int
	minMembers model.Maybe[int64]
	worst      model.Maybe[model.TopicPartition]
}

func (e excess) Sentence() string {
	var sentences []string
	if limit, under := e.minMembers.Get(); under {
		sentences = append(sentences, fmt.Sprintf("The group has %s, and should have at least %d.", format.Count(e.members, "member"), limit))
	}
	if limit, over := e.maxLag.Get(); over {
		sentences = append(sentences, fmt.Sprintf("The lag is %s, over the limit of %s.", format.Number(e.lag), format.Number(limit)))
	}
	if limit, over := e.maxAge.Get(); over {
		waited := e.age.String()
		if format.Duration(e.age.Value) == format.Duration(limit) { // one unit would not show the excess
			waited = strings.TrimSuffix(waited, format.Duration(limit)) + format.Exact(e.age.Value.Truncate(time.Second)+time.Second)
		}
		sentences = append(sentences, fmt.Sprintf("The oldest unread record has waited %s, over the limit of %s.", waited, format.Exact(limit)))
	}
	return strings.Join(sentences, " ")
}

func (e excess) Step() Step {
	if e.minMembers.Known {
		return Step{Advice: "Start the members that are missing.", Action: ShowEvents, Does: "shows who left, and when"}
	}
	step := Step{Action: ShowPartitions, Does: "shows where it lies"}
	if worst, known := e.worst.Get(); known {
		step.Advice = "Look first at " + worst.String() + "."
	}
	return step
}
