package postmortem

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"lagtop/internal/report/markdown"
	"lagtop/model/format"
	"lagtop/model/rebalance"
)

// A report is a page or two, so its lists end at these lengths.
const maxTimelineRows, maxActions = 16, 6

type moment struct {
	at         time.Time
	when, what string
}

func (a *account) timeline() (items []markdown.Words) {
	shown := a.mostTelling(a.rows, maxTimelineRows)
	var moments []moment
	for _, e := range shown {
		moments = append(moments, moment{e.Time, a.clock(e.Time), happened(e)})
	}
	if e := a.episode; e != nil && len(e.Samples) > 1 {
		if e.Start != nil {
			moments = append(moments, moment{e.Start.Time, a.when(e.Start), "the lag begins to rise, from " + records(e.Start.Total)})
		}
		if e.Peak != e.Last() && e.Peak != e.First() {
			moments = append(moments, moment{e.Peak.Time, a.when(e.Peak), "the lag peaks at " + records(e.Peak.Total)})
		}
		if e.End != nil {
			moments = append(moments, moment{e.End.Time, a.when(e.End), "the lag is down to " + records(e.End.Total)})
		}
	}
	slices.SortStableFunc(moments, func(x, y moment) int { return x.at.Compare(y.at) })
	for _, m := range moments {
		items = append(items, slices.Concat(markdown.Code(m.when), markdown.Text(m.what)))
	}
	return withRest(items, len(a.rows)-len(shown), "event")
}

func withRest(items []markdown.Words, rest int, noun string) []markdown.Words {
	if rest == 0 {
		return items
	}
	return append(items, slices.Concat(markdown.Text("and "+format.Count(rest, "more "+noun)+", which"), markdown.Code("-o json"), markdown.Text("lists")))
}

func happened(e *rebalance.Event) string {
	switch e.Cause {
	case rebalance.CauseMemberTimedOut, rebalance.CausePollIntervalExceeded, rebalance.CauseRollingDeploy,
		rebalance.CausePartitionsAdded, rebalance.CauseSubscriptionChanged:
		return e.Summary() + " (" + e.Why() + ")"
	}
	if e.Kind == rebalance.KindFindingRaised && e.Finding.AtFirstLook && e.Time.Equal(e.Finding.RaisedAt) {
		return "when lagtop first looked, " + e.Summary()
	}
	return e.Summary()
}

// mostTelling keeps at most limit events, in their order: plain rebalances go first, and those far from where the lag turned.
func (a *account) mostTelling(events []*rebalance.Event, limit int) []*rebalance.Event {
	if len(events) <= limit {
		return events
	}
	turns := []time.Time{a.To}
	if e := a.episode; e != nil {
		turns = []time.Time{e.First().Time, e.Peak.Time, e.Last().Time}
	}
	cost := func(e *rebalance.Event) time.Duration {
		distance := a.To.Sub(a.From)
		for _, turn := range turns {
			distance = min(distance, e.Time.Sub(turn).Abs())
		}
		if e.Kind == rebalance.KindRebalance && len(e.After.Members) > 0 || e.Kind == rebalance.KindStaticRestart {
			return distance + 2*maxLead
		}
		return min(distance, maxLead)
	}
	kept := slices.Clone(events)
	slices.SortStableFunc(kept, func(x, y *rebalance.Event) int { return cmp.Compare(cost(x), cost(y)) })
	return slices.SortedFunc(slices.Values(kept[:limit]), byTime)
}

// actions are what people did, as far as it shows: changes of offsets, deploys, and consumers that were started again.
func (a *account) actions() (items []markdown.Words) {
	done := slices.DeleteFunc(slices.Clone(a.rows), func(e *rebalance.Event) bool { return a.action(e) == "" })
	shown := a.mostTelling(done, maxActions)
	for _, e := range shown {
		items = append(items, slices.Concat(markdown.Code(a.clock(e.Time)), markdown.Text(a.action(e))))
	}
	items = withRest(items, len(done)-len(shown), "action")
	if a.first(a.From, a.To, rebalance.KindChange) == nil {
		items = append(items, markdown.Text("No change by lagtop is on record."))
	}
	return items
}

func (a *account) action(e *rebalance.Event) string {
	whileBehind := a.episode != nil && e.Time.After(a.episode.First().Time) && !e.Time.After(a.episode.Last().Time)
	switch {
	case e.Kind == rebalance.KindChange:
		return e.Summary() + ". " + strings.Join(e.Evidence, " ")
	case e.Kind == rebalance.KindOffsetsReset:
		return sentence(e.Summary()) + " Kafka does not record by whom."
	case !whileBehind:
		return ""
	case e.Kind == rebalance.KindDeploy:
		return sentence(e.Summary())
	case e.Kind == rebalance.KindRebalance && e.Before != nil && len(e.Before.Members) == 0:
		return fmt.Sprintf("The group was running again, starting with %s.", format.List(memberNames(e.Joined), 3))
	}
	return ""
}

func memberNames(members []*rebalance.Member) (names []string) {
	for _, m := range members {
		names = append(names, m.Name())
	}
	return names
}
