package diagnose

import (
	"fmt"
	"time"

	"lagtop/model"
	"lagtop/model/format"
	"lagtop/model/role"
)

// stop is the evidence of stopped. Its backlog is empty if a reset has taken that away.
type stop struct {
	backlog
	age           model.Age
	standalone    bool
	sinceConsumed model.Maybe[time.Duration]
	expiry        expiry
	role          role.Inference
	connector     connector
	// unsure means that nothing shows whether the group should be running, and pastClosed that the offsets topic cannot be read.
	unsure, pastClosed bool
}

func (g *Group) stopOf(waiting rows) *stop {
	return &stop{
		backlog: waiting.backlog(), age: g.Trend.Age, standalone: g.Standalone, sinceConsumed: g.sinceConsumed(), expiry: g.expiry(),
		role: *g.Role, connector: g.connector(), unsure: !g.runsAllTheTime(), pastClosed: g.Snapshot.OffsetLog.Closed != "",
	}
}

func (s *stop) Sentence() string {
	facts := "Nothing waits, since its offsets were reset, but"
	if s.lag > 0 {
		facts = capital(s.String()) + s.oldest() + " and"
	}
	return fmt.Sprintf("%s nobody is consuming: %s.%s%s", facts, s.absence(), s.doubt(), s.expiry)
}

func (s *stop) oldest() string {
	if s.age.Value < time.Second {
		return ""
	}
	return ", the oldest for " + s.age.String() + ","
}

func (s *stop) absence() string {
	who, what := "the group", "members"
	if s.connector != "" {
		who, what = "the connector "+string(s.connector), "running tasks"
	}
	switch since, known := s.sinceConsumed.Get(); {
	case s.standalone && known:
		return fmt.Sprintf("%s has no %s, and its last commit was %s ago", who, what, format.Duration(since))
	case s.standalone:
		return fmt.Sprintf("%s has no %s, and its commits stand still", who, what)
	case known:
		return fmt.Sprintf("%s has had no %s for %s", who, what, format.Duration(since))
	}
	return fmt.Sprintf("%s has no %s", who, what)
}

// doubt is a further sentence on what is not known, or empty.
func (s *stop) doubt() string {
	if !s.unsure {
		return ""
	}
	why := s.role.Reason()
	if s.role.Runs == 0 {
		why = "nothing that is left in the offsets topic shows it running"
	}
	if s.role.Runs == 0 && s.pastClosed {
		why = "it has not been seen to run, and the offsets topic cannot be read"
	}
	return " It is not known whether this is an outage, a batch job or a leftover: " + why + "."
}

func (s *stop) Step() Step {
	step := Step{Advice: "Start the consumer, or delete the group if it is retired.", Action: ShowEvents, Does: "shows who left, and when"}
	switch {
	case s.connector != "":
		step.Advice = s.connector.advice("restart a task that has FAILED, or resume the connector if it is STOPPED")
	case s.unsure:
		step.Advice = "Start the consumer if it should run. A role for the group in the config settles it."
	}
	return step
}
