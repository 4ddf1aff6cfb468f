package rebalance

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"lagtop/model"
)

// A storm is rebalancing that gets nowhere. A rolling deploy also rebalances
// often, but each member that it starts stays. So the rule counts memberships
// that both began and ended lately, one after another: a deploy has none, and a
// deploy that is rolled back has one.
const (
	stormWindow      = 10 * time.Minute
	stormMemberships = 3
	// timeoutWindow is longer because timeouts are slow to recur, and are never routine.
	timeoutWindow = time.Hour
	// stormRepeats is how many rebalances with the same members make a storm.
	stormRepeats = 6
	// minQuiet is the least time without a rebalance after which a storm is over.
	minQuiet = 2 * time.Minute

	severeShare      = 0.1
	severeRebalances = 10
)

// Storm describes a group that keeps rebalancing. It has either Leavers or Repeats.
type Storm struct {
	// Count is the rebalances within Span, which ends now.
	Count Count
	Span  time.Duration
	// StoppedShare is the least share of that time, from 0 to 1, in which partitions went unread.
	StoppedShare float64
	// Leavers keep joining and leaving; the most frequent is first.
	Leavers []Leaver
	// Repeats are rebalances in which no member came or went.
	Repeats []*Event
	// Coordinator is the broker whose log has the reasons.
	Coordinator model.Maybe[int32]
}

// Leaver is whoever keeps leaving: a client, a host whose clients change their names, or nobody in particular.
type Leaver struct {
	// Subject names it at the start of a sentence.
	Subject     string
	memberships []membership
}

// membership is a member's time in the group, from the event that it joined in to the one that it left in.
type membership struct {
	member       *Member
	joined, left *Event
}

func (m membership) timedOut() bool { return m.left.silence > 0 }

// FindStorm returns nil unless the group keeps rebalancing.
func FindStorm(h *History, now time.Time) *Storm {
	if len(h.Events) < stormMemberships {
		return nil
	}
	rebalances := h.Rebalances(now.Add(-timeoutWindow - stormWindow))
	storm := &Storm{Leavers: findLeavers(disruptiveMemberships(rebalances), now)}
	if len(storm.Leavers) == 0 {
		storm.Repeats = findRepeats(rebalances, now)
	}
	from, found := storm.began()
	if !found {
		return nil
	}
	storm.Count, storm.Span = h.Count(from), now.Sub(from)
	storm.StoppedShare = stoppedShare(h.Rebalances(from), storm.Span)
	storm.Coordinator = rebalances[len(rebalances)-1].Coordinator
	return storm
}

// Severe reports whether the storm is long or costly enough to wake somebody.
func (s *Storm) Severe() bool {
	return s.StoppedShare >= severeShare || s.Count.N >= severeRebalances
}

func (s *Storm) began() (from time.Time, found bool) {
	if len(s.Repeats) > 0 {
		return s.Repeats[0].Time, true
	}
	for _, leaver := range s.Leavers {
		if joined := leaver.memberships[0].joined.Time; !found || joined.Before(from) {
			from, found = joined, true
		}
	}
	return from, found
}

// disruptiveMemberships leaves out a consumer that comes and goes alone, like a batch job, unless it timed out.
func disruptiveMemberships(rebalances []*Event) []membership {
	var memberships []membership
	joined := map[string]*Event{}
	for _, e := range rebalances {
		for _, member := range e.Left {
			m := membership{member, joined[member.stableID()], e}
			othersStayed := len(e.After.Members) > len(e.Joined)
			if m.joined != nil && (othersStayed || m.timedOut()) {
				memberships = append(memberships, m)
			}
			delete(joined, member.stableID())
		}
		for _, member := range e.Joined {
			joined[member.stableID()] = e
		}
	}
	return memberships
}

// findLeavers groups the memberships by client, else by host, else not at all.
func findLeavers(memberships []membership, now time.Time) []Leaver {
	for _, subject := range []func(*Member) string{
		(*Member).Label,
		func(m *Member) string { return "A member on " + cmp.Or(m.Host, "an unknown host") },
		func(*Member) string { return "One new member after another" },
	} {
		bySubject := map[string][]membership{}
		for _, m := range memberships {
			bySubject[subject(m.member)] = append(bySubject[subject(m.member)], m)
		}
		var leavers []Leaver
		for _, subject := range slices.Sorted(maps.Keys(bySubject)) {
			if series := stormSeries(bySubject[subject], now); series != nil {
				leavers = append(leavers, Leaver{subject, series})
			}
		}
		if len(leavers) > 0 {
			slices.SortStableFunc(leavers, func(a, b Leaver) int { return len(b.memberships) - len(a.memberships) })
			return leavers
		}
	}
	return nil
}

// stormSeries returns the memberships that follow one another, if they make a storm that
// is not over. The window ends at the last, so the answer does not change between events.
func stormSeries(memberships []membership, now time.Time) []membership {
	last := memberships[len(memberships)-1].left.Time
	for _, window := range []time.Duration{stormWindow, timeoutWindow} {
		var series []membership
		for _, m := range memberships {
			counts := last.Sub(m.joined.Time) <= window && (window == stormWindow || m.timedOut())
			overlaps := series != nil && m.joined.Time.Before(series[len(series)-1].left.Time)
			if counts && !overlaps {
				series = append(series, m)
			}
		}
		if len(series) >= stormMemberships && !isOver(series[len(series)-1].left.Time, departurePeriod(series), now) {
			return series
		}
	}
	return nil
}

// isOver reports whether a storm has missed three of its periods.
func isOver(last time.Time, period time.Duration, now time.Time) bool {
	return now.Sub(last) > max(minQuiet, min(3*period, stormWindow+period))
}

// departurePeriod is the median time from one departure to the next.
func departurePeriod(series []membership) time.Duration {
	gaps := make([]time.Duration, len(series)-1)
	for i := range gaps {
		gaps[i] = series[i+1].left.Time.Sub(series[i].left.Time)
	}
	slices.Sort(gaps)
	return gaps[len(gaps)/2]
}

// findRepeats returns the latest rebalances in which no member came or went, if they make a storm that is not over.
func findRepeats(rebalances []*Event, now time.Time) []*Event {
	repeats := slices.DeleteFunc(slices.Clone(rebalances), func(e *Event) bool {
		return e.Before == nil || len(e.Joined)+len(e.Left)+len(e.Restarted) > 0
	})
	if len(repeats) < stormRepeats {
		return nil
	}
	last := repeats[len(repeats)-1].Time
	repeats = slices.DeleteFunc(repeats, func(e *Event) bool { return last.Sub(e.Time) > stormWindow })
	// Where members came and went as well, as in a deploy, assignors take extra rounds of their own.
	all := slices.DeleteFunc(slices.Clone(rebalances), func(e *Event) bool { return e.Time.Before(repeats[0].Time) })
	mostlyRepeats := 4*len(repeats) >= 3*len(all)
	if len(repeats) < stormRepeats || !mostlyRepeats || isOver(last, meanPeriod(repeats), now) {
		return nil
	}
	return repeats
}

func meanPeriod(events []*Event) time.Duration {
	return events[len(events)-1].Time.Sub(events[0].Time) / time.Duration(len(events)-1)
}

// stoppedShare is the least part of its time that the group's partitions spent unread, going by what could be timed.
func stoppedShare(rebalances []*Event, span time.Duration) float64 {
	stopped := 0.0
	for _, e := range rebalances {
		if e.Before == nil {
			continue
		}
		partitions := float64(max(1, countAssigned(e.Before.Members), countAssigned(e.After.Members)))
		paused := 1.0
		if e.Mode != ModeEager {
			paused = min(1, float64(len(e.Moved))/partitions)
		}
		abandoned := 0
		for _, member := range e.Left {
			abandoned += len(member.Assigned)
		}
		stopped += e.Took.Value.Seconds()*paused + max(0, e.silence-e.Took.Value).Seconds()*float64(abandoned)/partitions
	}
	return min(1, stopped/max(1, span.Seconds()))
}

func countAssigned(members []Member) (n int) {
	for i := range members {
		n += len(members[i].Assigned)
	}
	return n
}
