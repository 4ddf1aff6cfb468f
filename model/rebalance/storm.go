package rebalance

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"lagtop/model/diagnose"
	"lagtop/model/format"
)

// A storm is rebalancing that gets nowhere. A rolling deploy also rebalances
// often, but each member that it starts stays. So the rule counts stays that
// both began and ended lately, one after another: a deploy has none, and a
// deploy that is rolled back has one.
const (
	stormWindow = 10 * time.Minute
	stormStays  = 3
	// Timeouts are slow to come round, and are never routine.
	timeoutWindow = time.Hour
	// stormRepeats is how many rebalances with the same members make a storm.
	stormRepeats = 6
	// leastCalm is how long a group must be calm, at the least, for a storm to be over.
	leastCalm = 2 * time.Minute

	criticalShare      = 0.1
	criticalRebalances = 10

	// mostCulprits is how many get a sentence of their own.
	mostCulprits = 3
)

// stay is a member's time in the group, from the event that it joined in to the one that it left in.
type stay struct {
	member      *Member
	from, until *Event
}

func (s stay) timedOut() bool { return s.until.silence > 0 }

// Storm is the finding for a group that keeps rebalancing, if it does.
func Storm(h *History, now time.Time) (diagnose.Finding, bool) {
	if len(h.Events) < stormStays {
		return diagnose.Finding{}, false
	}
	rebalances := h.Rebalances(now.Add(-timeoutWindow - stormWindow))
	stays := disturbingStays(rebalances)
	culprits := findCulprits(stays, now)
	var from time.Time
	for _, c := range culprits {
		if began := c.stays[0].from.Time; from.IsZero() || began.Before(from) {
			from = began
		}
	}
	repeats := pointlessRepeats(rebalances, now)
	if len(culprits) == 0 && len(repeats) == 0 {
		return diagnose.Finding{}, false
	}
	if from.IsZero() {
		from = repeats[0].Time
	}

	count, share := h.Count(from), stoppedShare(h.Rebalances(from), from, now)
	sentences := []string{fmt.Sprintf("%s in %s%s.", capital(count.String()), ago(from, now), sharePhrase(share))}
	for _, c := range culprits[:min(len(culprits), mostCulprits)] {
		sentences = append(sentences, c.sentence())
	}
	if more := len(culprits) - mostCulprits; more > 0 {
		sentences = append(sentences, format.Count(more, "more client")+format.Agree(more, " keeps", " keep")+" leaving too.")
	}
	if len(culprits) == 0 {
		sentences = append(sentences, repeatsSentence(repeats))
	}
	finding := diagnose.Finding{
		Kind: diagnose.RebalanceStorm, Severity: diagnose.Warning, Summary: strings.Join(sentences, " "),
		Next: diagnose.Step{Advice: "The coordinator's log has the reason for each rebalance.", Key: "e", Does: "shows the timeline"},
	}
	if broker, known := rebalances[len(rebalances)-1].Coordinator.Get(); known {
		finding.Next.Advice = fmt.Sprintf("The log of broker %d has the reason for each rebalance.", broker)
	}
	if share >= criticalShare || count.N >= criticalRebalances {
		finding.Severity = diagnose.Critical
	}
	return finding, true
}

// disturbingStays leaves out a consumer that comes and goes alone, like a batch job, unless it timed out.
func disturbingStays(rebalances []*Event) []stay {
	var stays []stay
	joined := map[string]*Event{}
	for _, e := range rebalances {
		for _, member := range e.Left {
			if from := joined[member.seat()]; from != nil && (len(e.After.Members) > len(e.Joined) || e.silence > 0) {
				stays = append(stays, stay{member, from, e})
			}
			delete(joined, member.seat())
		}
		for _, member := range e.Joined {
			joined[member.seat()] = e
		}
	}
	return stays
}

// culprit is whoever keeps leaving: a client, a host whose clients change their names, or nobody in particular.
type culprit struct {
	name  string
	stays []stay
}

func findCulprits(stays []stay, now time.Time) []culprit {
	for _, name := range []func(stay) string{
		func(s stay) string { return s.member.Label() },
		func(s stay) string { return "A member on " + cmp.Or(s.member.Host, "an unknown host") },
		func(stay) string { return "One new member after another" },
	} {
		byName := map[string][]stay{}
		for _, s := range stays {
			byName[name(s)] = append(byName[name(s)], s)
		}
		var culprits []culprit
		for _, name := range slices.Sorted(maps.Keys(byName)) {
			if chain := stormChain(byName[name], now); chain != nil {
				culprits = append(culprits, culprit{name, chain})
			}
		}
		if len(culprits) > 0 {
			slices.SortStableFunc(culprits, func(a, b culprit) int { return len(b.stays) - len(a.stays) })
			return culprits
		}
	}
	return nil
}

// stormChain returns the stays that follow one another, if they make a storm that
// is not over. The window ends at the last, so the answer does not change between events.
func stormChain(stays []stay, now time.Time) []stay {
	last := stays[len(stays)-1].until.Time
	for _, window := range []time.Duration{stormWindow, timeoutWindow} {
		var chain []stay
		for _, s := range stays {
			if last.Sub(s.from.Time) <= window && (window == stormWindow || s.timedOut()) &&
				(chain == nil || !s.from.Time.Before(chain[len(chain)-1].until.Time)) {
				chain = append(chain, s)
			}
		}
		if len(chain) >= stormStays && !calm(chain[len(chain)-1].until.Time, period(chain), now) {
			return chain
		}
	}
	return nil
}

func calm(last time.Time, period time.Duration, now time.Time) bool {
	return now.Sub(last) > max(leastCalm, min(3*period, stormWindow+period))
}

// period is the usual time from one departure to the next.
func period(chain []stay) time.Duration {
	gaps := make([]time.Duration, len(chain)-1)
	for i := range gaps {
		gaps[i] = chain[i+1].until.Time.Sub(chain[i].until.Time)
	}
	slices.Sort(gaps)
	return gaps[len(gaps)/2]
}

func (c *culprit) sentence() string {
	causes := map[Cause]int{}
	for _, s := range c.stays {
		causes[s.until.Cause]++
	}
	member := c.stays[len(c.stays)-1].member
	pointer := "if it is restarting, static membership (group.instance.id) would spare the group; if not, check max.poll.interval.ms and session.timeout.ms"
	switch hung, silent := causes[CausePollIntervalExceeded], causes[CauseMemberTimedOut]; {
	case 2*hung >= len(c.stays) && hung > silent:
		pointer = "it likely exceeds max.poll.interval.ms" + valueOf(member.RebalanceTimeout) + ", so raise that or lower max.poll.records"
	case 2*silent >= len(c.stays):
		pointer = "it likely times out, so look for crashes or long pauses, or raise session.timeout.ms" + valueOf(member.SessionTimeout)
	case member.InstanceID.Known:
		pointer = "it is static, so it is likely away for longer than session.timeout.ms" + valueOf(member.SessionTimeout)
	}
	return fmt.Sprintf("%s left %d times, %s; %s.", c.name, len(c.stays), about(period(c.stays)), pointer)
}

func about(period time.Duration) string {
	if period < time.Second {
		return "less than a second apart"
	}
	return "about every " + format.Duration(period.Round(time.Second))
}

func valueOf(setting time.Duration) string {
	if setting == 0 {
		return ""
	}
	return " (" + format.Duration(setting) + ")"
}

// pointlessRepeats returns the latest rebalances in which no member came or went, if they make a storm that is not over.
func pointlessRepeats(rebalances []*Event, now time.Time) []*Event {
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
	if len(repeats) < stormRepeats || 4*len(repeats) < 3*len(all) || calm(last, last.Sub(repeats[0].Time)/time.Duration(len(repeats)-1), now) {
		return nil
	}
	return repeats
}

func repeatsSentence(repeats []*Event) string {
	rhythm := about(repeats[len(repeats)-1].Time.Sub(repeats[0].Time) / time.Duration(len(repeats)-1))
	if !slices.ContainsFunc(repeats, func(e *Event) bool { return e.Cause == CauseUnknown }) {
		return "The members stay, but what they read keeps changing, " + rhythm + "."
	}
	return "They come " + rhythm + ", and no member is seen to leave; one may be asking for them, or joining only briefly."
}

// stoppedShare is the least part of its time that the group's partitions spent unread, going by what could be timed.
func stoppedShare(rebalances []*Event, from, now time.Time) float64 {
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
	return min(1, stopped/max(1, now.Sub(from).Seconds()))
}

func countAssigned(members []Member) (n int) {
	for i := range members {
		n += len(members[i].Assigned)
	}
	return n
}

func sharePhrase(share float64) string {
	if share < 0.01 {
		return "; the pauses that could be timed add up to under 1% of that"
	}
	return fmt.Sprintf(", with at least %d%% of the time spent not consuming", int(100*share))
}

func capital(sentence string) string { return strings.ToUpper(sentence[:1]) + sentence[1:] }
