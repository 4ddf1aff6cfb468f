package rebalance

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"lagtop/model/format"
)

// maxLeaverSentences is how many leavers get a sentence of their own.
const maxLeaverSentences = 3

// Sentence says how often the group rebalances, what that costs, and who is behind it.
func (s *Storm) Sentence() string {
	sentences := []string{fmt.Sprintf("%s in %s%s.", capital(s.Count.String()), format.Duration(s.Span), sharePhrase(s.StoppedShare))}
	for _, leaver := range s.Leavers[:min(len(s.Leavers), maxLeaverSentences)] {
		sentences = append(sentences, leaver.sentence())
	}
	if more := len(s.Leavers) - maxLeaverSentences; more > 0 {
		sentences = append(sentences, format.Count(more, "more client")+format.Agree(more, " keeps", " keep")+" leaving too.")
	}
	if len(s.Repeats) > 0 {
		sentences = append(sentences, repeatsSentence(s.Repeats))
	}
	return strings.Join(sentences, " ")
}

// Advice says where to look next.
func (s *Storm) Advice() string {
	if broker, known := s.Coordinator.Get(); known {
		return fmt.Sprintf("The log of broker %d has the reason for each rebalance.", broker)
	}
	return "The coordinator's log has the reason for each rebalance."
}

func (l *Leaver) sentence() string {
	causes := map[Cause]int{}
	for _, m := range l.memberships {
		causes[m.left.Cause]++
	}
	member := l.memberships[len(l.memberships)-1].member
	hint := "if it is restarting, static membership (group.instance.id) would spare the group; if not, check max.poll.interval.ms and session.timeout.ms"
	switch hung, silent := causes[CausePollIntervalExceeded], causes[CauseMemberTimedOut]; {
	case 2*hung >= len(l.memberships) && hung > silent:
		hint = "it likely exceeds max.poll.interval.ms" + valueOf(member.RebalanceTimeout) + ", so raise that or lower max.poll.records"
	case 2*silent >= len(l.memberships):
		hint = "it likely times out, so look for crashes or long pauses, or raise session.timeout.ms" + valueOf(member.SessionTimeout)
	case member.InstanceID.Known:
		hint = "it is static, so it is likely away for longer than session.timeout.ms" + valueOf(member.SessionTimeout)
	}
	return fmt.Sprintf("%s left %d times, %s; %s.", l.Subject, len(l.memberships), about(departurePeriod(l.memberships)), hint)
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

func repeatsSentence(repeats []*Event) string {
	period := about(meanPeriod(repeats))
	if !slices.ContainsFunc(repeats, func(e *Event) bool { return e.Cause == CauseUnknown }) {
		return "The members stay, but what they read keeps changing, " + period + "."
	}
	return "They come " + period + ", and no member is seen to leave; one may be asking for them, or joining only briefly."
}

func sharePhrase(share float64) string {
	if share < 0.01 {
		return "; the pauses that could be timed add up to under 1% of that"
	}
	return fmt.Sprintf(", with at least %d%% of the time spent not consuming", int(100*share))
}

func capital(sentence string) string { return strings.ToUpper(sentence[:1]) + sentence[1:] }
