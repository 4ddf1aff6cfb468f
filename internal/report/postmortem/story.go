package postmortem

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"lagtop/model/format"
	"lagtop/model/incident"
	"lagtop/model/rebalance"
)

// maxLead is how long before the lag rose something may have happened that is worth naming with it.
const maxLead = 5 * time.Minute

// story is three sentences: what happened, what went with it, and how it ended. The first follows the group's name.
func (a *account) story() []string {
	if a.episode == nil {
		return []string{a.calm() + ".", sentence(a.tally()), sentence("at " + a.clock(a.To) + " " + a.present())}
	}
	return []string{a.rise() + ".", sentence(a.course()), sentence(a.ending())}
}

func (a *account) calm() string {
	highest := incident.Highest(a.curve.Samples)
	switch {
	case len(a.curve.Samples) < 2:
		return "has no known lag before " + a.clock(a.To)
	case len(a.episodes) > 0:
		return fmt.Sprintf("fell behind %d times by much the same, at most by %s at %s, so no one time stands out", len(a.episodes), records(highest.Total), a.when(highest))
	}
	verdict := "kept up"
	if last := a.curve.Samples[len(a.curve.Samples)-1]; last.MayBeSlower && highest.Lag.Value < 2*a.curve.Samples[0].Lag.Value {
		verdict = "shows no rise in its lag" // which may have been high all along
	}
	if slices.ContainsFunc(a.events, func(e *rebalance.Event) bool { return e.Kind == rebalance.KindFindingRaised }) {
		verdict = "shows no lasting rise in its lag"
	}
	if len(a.curve.Gaps()) > 0 {
		verdict += " in the " + length(a.knownFor()) + " that its lag is known for"
	}
	return verdict + ", with " + records(highest.Total) + " waiting at the most"
}

func (a *account) knownFor() time.Duration {
	known := a.To.Sub(a.From)
	for _, gap := range a.curve.Gaps() {
		known -= gap.To.Sub(gap.From)
	}
	return known
}

// tally counts the rows of the timeline by what they are.
func (a *account) tally() string {
	var counts []string
	for _, c := range []struct {
		noun, plural string
		kinds        []rebalance.Kind
	}{
		{"finding", "findings", []rebalance.Kind{rebalance.KindFindingRaised}},
		{"rolling deploy", "rolling deploys", []rebalance.Kind{rebalance.KindDeploy}},
		{"rebalance", "rebalances", []rebalance.Kind{rebalance.KindRebalance}},
		{"change of offsets", "changes of offsets", offsetKinds},
		{"recreated topic", "recreated topics", []rebalance.Kind{rebalance.KindTopicRecreated}},
	} {
		if n := len(a.between(a.From, a.To, c.kinds...)); n > 0 {
			counts = append(counts, format.Number(n)+" "+format.Agree(n, c.noun, c.plural))
		}
	}
	if len(counts) == 0 {
		return "no rebalance or change of offsets was seen"
	}
	return "the timeline has " + format.List(counts, len(counts))
}

var offsetKinds = []rebalance.Kind{
	rebalance.KindChange, rebalance.KindOffsetsReset, rebalance.KindOffsetsDeleted, rebalance.KindOffsetsExpired, rebalance.KindOffsetsRemoved,
}

// present is the group in the last state: "it had 2 members and 12 records waiting".
func (a *account) present() string {
	g := a.g
	if !g.Described() {
		return "it could not be read (" + string(g.Status) + ")"
	}
	var facts []string
	if g.MembersKnown() {
		facts = append(facts, strings.Replace(" "+format.Count(len(g.Members), "member"), " 0 ", " no ", 1)[1:])
	}
	if total := g.Total(); total.Lag.Known {
		facts = append(facts, records(total)+" waiting")
	} else {
		facts = append(facts, "an unknown lag")
	}
	text := "it had " + strings.Join(facts, " and ")
	if g.Alarming() {
		text += fmt.Sprintf(", and lagtop's finding was %q", g.Findings[0].Kind.Label())
	}
	return text
}

func (a *account) rise() string {
	e := a.episode
	text := "was already behind at " + a.when(e.First())
	if e.Start != nil {
		text = "fell behind " + a.startPhrase() + a.afterDeploy()
	}
	switch {
	case e.Peak == e.First():
		text += ", by " + records(e.Peak.Total)
	case e.End == nil && e.Peak == e.Last():
		text += ", and by " + a.when(e.Peak) + " its lag had grown to " + records(e.Peak.Total)
	default:
		text += ", and its lag peaked at " + records(e.Peak.Total) + " at " + a.when(e.Peak)
	}
	if e.Slowest != nil && delayOf(e.Slowest.Slowest.Delay) != unknown {
		text += ", with the oldest waiting " + delayOf(e.Slowest.Slowest.Delay)
	}
	return text
}

// startPhrase is "at 02:41", or "between 02:10 and 02:41" if the lag is not known in between.
func (a *account) startPhrase() string {
	return a.atOrBetween(a.episode.Start, &a.episode.Samples[1], a.episode.Start)
}

func (a *account) endPhrase() string {
	return a.atOrBetween(&a.episode.Samples[len(a.episode.Samples)-2], a.episode.End, a.episode.End)
}

func (a *account) atOrBetween(earlier, later, at *incident.Sample) string {
	if later.Time.Sub(earlier.Time) > a.curve.Step() {
		return "between " + a.when(earlier) + " and " + a.when(later)
	}
	if at.Step >= coarseStep {
		return "at about " + a.when(at)
	}
	return "at " + a.when(at)
}

func (a *account) afterDeploy() string {
	start := a.episode.Start
	deploys := a.between(start.Time.Add(-maxLead), start.Time.Add(start.Step), rebalance.KindDeploy)
	if len(deploys) == 0 {
		return ""
	}
	if ended := deploys[len(deploys)-1].Time; ended.Before(start.Time) {
		return ", " + length(start.Time.Sub(ended)) + " after a rolling deploy"
	}
	return ", during a rolling deploy"
}

// course says what the group did while its lag rose.
func (a *account) course() string {
	for _, tell := range []func() string{a.rewind, a.absence, a.standstill, a.shortfall} {
		if text := tell(); text != "" {
			return text
		}
	}
	if raised := a.first(a.episode.First().Time, a.episode.Last().Time, rebalance.KindFindingRaised); raised != nil {
		return fmt.Sprintf("the first finding was %q, at %s", raised.Finding.Label, a.clock(raised.Time))
	}
	return "what is known does not show why"
}

// rewind tells of offsets that were moved back by at least half of the peak.
func (a *account) rewind() string {
	e := a.episode
	for _, move := range a.between(e.First().Time.Add(-a.curve.Step()), e.Peak.Time, rebalance.KindChange, rebalance.KindOffsetsReset) {
		if back := incident.CountMoved([]*rebalance.Event{move}).ReadTwice; 2*back >= e.Peak.Lag.Value {
			return fmt.Sprintf("its offsets were moved back by %s at %s%s", format.Number(back), a.clock(move.Time), byWhom(move))
		}
	}
	return ""
}

func byWhom(e *rebalance.Event) string {
	if e.Change == nil {
		return ""
	}
	return ", by " + e.Change.User + " with lagtop " + string(e.Change.Kind)
}

// absence tells of a time without members that fills most of the rise.
func (a *account) absence() string {
	e := a.episode
	rebalances := a.between(a.From, a.To, rebalance.KindRebalance)
	for i, left := range rebalances {
		if len(left.After.Members) > 0 {
			continue
		}
		back, until := a.To, " on"
		if i+1 < len(rebalances) {
			back, until = rebalances[i+1].Time, " to "+a.clock(rebalances[i+1].Time)
		}
		overlap := earliest(back, e.Peak.Time).Sub(latest(left.Time, e.First().Time))
		if overlap > 0 && overlap >= e.Peak.Time.Sub(e.First().Time)/2 {
			return "it had no members from " + a.clock(left.Time) + until + timedOutNote(left) + a.input()
		}
	}
	return ""
}

func timedOutNote(e *rebalance.Event) string {
	if !e.TimedOut() {
		return ""
	}
	return " (" + e.Why() + ")"
}

func (a *account) standstill() string {
	still := a.episode.Standstill()
	if still == nil {
		return ""
	}
	span := " from " + a.when(still.From) + " to " + a.when(still.To)
	if partition, one := still.Partition.Get(); one {
		return fmt.Sprintf("the commit of %s stood at offset %d%s, while the group went on with other partitions", partition, still.Offset, span)
	}
	return "none of its commits moved" + span + a.input()
}

func (a *account) input() string {
	rates, known := incident.RatesBetween(a.episode.First(), a.episode.Peak).Get()
	if !known || rates.In == 0 {
		return ""
	}
	return ", while records came in at " + perSecond(rates.In)
}

// shortfall sets the rates of the rise beside those before it.
func (a *account) shortfall() string {
	e := a.episode
	during, known := incident.RatesBetween(e.First(), e.Peak).Get()
	if !known {
		return ""
	}
	text := "up to the peak, records came in at " + perSecond(during.In) + " and it read " + perSecond(during.Out)
	const lookBack = 15 * time.Minute
	earlier := slices.IndexFunc(a.curve.Samples, func(s incident.Sample) bool { return e.First().Time.Sub(s.Time) <= lookBack })
	if before, known := incident.RatesBetween(&a.curve.Samples[earlier], e.First()).Get(); known && e.Start != nil {
		text += ", against " + perSecond(before.In) + " and " + perSecond(before.Out) + " before"
	}
	return text
}

func (a *account) ending() string {
	e := a.episode
	if e.End == nil {
		text := "it had not caught up by " + a.when(e.Last())
		if e.Last().Time.Equal(a.To) {
			return text + ", when " + a.present()
		}
		return text + ", after which its lag is not known"
	}
	text := "it caught up " + a.endPhrase()
	if e.Start != nil {
		text += ", " + length(e.End.Time.Sub(e.Start.Time)) + " after the start"
	}
	moves := a.between(e.First().Time, e.End.Time, rebalance.KindChange, rebalance.KindOffsetsReset)
	skipped := incident.CountMoved(moves).Skipped
	var means []string
	if skipped > 0 {
		means = append(means, "skipped "+upTo(skipped))
	}
	// A skip moves the commits as reading does.
	if rates, known := incident.RatesBetween(e.Peak, e.End).Get(); known && rates.Out > 0 && skipped < e.Peak.Lag.Value/10 {
		means = append(means, "read "+perSecond(rates.Out)+" from the peak on")
	}
	if len(means) == 0 {
		return text
	}
	return text + ", having " + strings.Join(means, " and ")
}

func earliest(a, b time.Time) time.Time {
	return slices.MinFunc([]time.Time{a, b}, time.Time.Compare)
}

func latest(a, b time.Time) time.Time {
	return slices.MaxFunc([]time.Time{a, b}, time.Time.Compare)
}
