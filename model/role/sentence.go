package role

import (
	"fmt"
	"time"

	"lagtop/model/format"
)

// Reason is the evidence for the role or for having none, as a clause: "runs about every hour, last 20m ago".
// It quotes the cluster as it is, so make it printable before showing it.
func (i *Inference) Reason() string {
	switch i.Basis {
	case NeverSeenRunning:
		return "it has not been seen to run"
	case TooFewRuns:
		return fmt.Sprintf("it was seen to run %s, which is too little to tell", i.runsSeen())
	case NoConsumer:
		return "its members share out something other than partitions"
	case ByUser:
		if i.Role == Batch {
			return "the configuration says so" + i.scheduleAfter(": it ")
		}
		return "the configuration says so"
	}
	switch i.Role {
	case Batch:
		return i.scheduleAfter("it ")
	case Throwaway:
		return i.throwawayReason()
	case Superseded:
		return i.supersededReason()
	case Standby:
		return i.standbyReason()
	case Connector:
		if i.Basis == ByName {
			return "it is named like the Connect sink " + i.Other
		}
		return "its clients are tasks of the Connect sink " + i.Other
	}
	if !i.Joined {
		return "it was seen to commit steadily for " + format.Duration(i.Active) + ", without members"
	}
	return "it was seen to consume steadily for " + format.Duration(i.Active)
}

// Sentence gives the role, marked as inferred where it is, and its reason.
func (i *Inference) Sentence() string {
	nouns := map[Role]string{
		Service: "a service", Batch: "a batch job", Throwaway: "a throwaway", Superseded: "superseded", Standby: "a standby", Connector: "a connector",
	}
	switch {
	case i.Basis == NoConsumer:
		return ""
	case i.Role == "":
		return "Its role is unknown: " + i.Reason() + "."
	case i.Inferred():
		return "Inferred to be " + nouns[i.Role] + ": " + i.Reason() + "."
	}
	return "It is " + nouns[i.Role] + ": " + i.Reason() + "."
}

func (i *Inference) runsSeen() string {
	times := "once"
	if i.Runs > 1 {
		times = fmt.Sprint(i.Runs, " times")
	}
	if i.Active < time.Second {
		return times + ", briefly"
	}
	return times + ", for " + format.Duration(i.Active)
}

// scheduleAfter gives "runs about every hour, last 20m ago" after a prefix, or nothing.
func (i *Inference) scheduleAfter(prefix string) string {
	schedule, known := i.Schedule.Get()
	if !known {
		return ""
	}
	text := prefix + "runs about every " + schedule.String()
	switch idle, known := i.Idle.Get(); {
	case !known:
		return text
	case idle == 0:
		return text + ", and is running now"
	default:
		return text + ", last " + format.Duration(idle) + " ago"
	}
}

// String completes "every" with the period, rounded to what the scheduler was likely told: "hour", "15 minutes".
func (s Schedule) String() string {
	period := s.Every
	for _, unit := range [...]struct {
		length time.Duration
		name   string
	}{{24 * time.Hour, "day"}, {time.Hour, "hour"}, {time.Minute, "minute"}} {
		switch rounded := period.Round(unit.length); {
		case rounded == 0 || (period-rounded).Abs() > period/10:
		case rounded == unit.length:
			return unit.name
		default:
			return format.Count(int64(rounded/unit.length), unit.name)
		}
	}
	return format.Duration(period)
}

func (i *Inference) throwawayReason() string {
	reason := "it has a tool's or a generated name"
	if i.Basis == ByRuns {
		return "in its whole life it ran " + i.runsSeen()
	}
	if i.Basis == ByClientID {
		reason = "its client is a command-line tool"
	}
	if i.Runs == 0 {
		return reason
	}
	return reason + ", and was seen to run " + i.runsSeen()
}

func (i *Inference) supersededReason() string {
	if i.Basis == ByName {
		return i.Other + " is named like a later version, and reads its topics"
	}
	return fmt.Sprintf("it ended %s ago, and %s has taken over its topics", format.Duration(i.Idle.Value), i.Other)
}

func (i *Inference) standbyReason() string {
	switch i.Basis {
	case ByCheckpoints:
		return "it has never had a member, and MirrorMaker copies its commits from " + i.Other
	case ByTopicNames:
		return "it has never had a member, and its topics are MirrorMaker's copies from " + i.Other
	}
	return "it has never had a member, and its offsets were only set from outside"
}
