package diagnose

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"lagtop/model"
	"lagtop/model/format"
	"lagtop/model/history"
)

// noInput: a topic that had steady input gets none. Many topics rest, so that is information unless the user has set a limit.
func noInput(g *Group) *Finding {
	var silent []silence
	for i := range g.Inputs {
		if s := g.silenceOf(&g.Inputs[i]); s.overLimit || g.isWorthTelling(&g.Inputs[i], s.length) && !s.cameAtOnce {
			silent = append(silent, s)
		}
	}
	if len(silent) == 0 {
		return nil
	}
	worst := slices.MaxFunc(silent, func(a, b silence) int {
		return cmp.Or(cmp.Compare(a.severity(), b.severity()), cmp.Compare(a.rate.Value, b.rate.Value))
	})
	for _, s := range silent {
		if s.topic != worst.topic {
			worst.others = append(worst.others, s.topic)
		}
	}
	return &Finding{Kind: NoInput, Severity: worst.severity(), Scope: Scope{Partitions: g.rows(func(r row) bool { return r.Topic == worst.topic }).partitions()}, Evidence: &worst}
}

// silenceOf prefers an arrival that was watched, then the records' own times, then the commits.
func (g *Group) silenceOf(in *history.Input) silence {
	s := silence{topic: in.Topic, length: in.Silence, atLeast: !in.Watched, rate: in.Rate, limit: g.Limits.MaxSilence.Value}
	if last := g.lastInput(in.Topic); last != nil && !in.Watched {
		s.empty = !last.At.Known && in.Empty
		if last.At.Known {
			s.length, s.atLeast = max(g.WatchedFor, g.Now.Sub(last.At.Value)), false
		}
		s.cameAtOnce = last.At.Known && !last.Rate.Known
		if last.Rate.Known {
			s.rate = model.Some(float64(last.Rate.Value))
		}
	}
	s.overLimit = g.Limits.MaxSilence.Known && (s.length > s.limit || s.empty)
	return s
}

func (g *Group) lastInput(topic string) *model.LastInput {
	if g.details == nil {
		return nil
	}
	if i := slices.IndexFunc(g.details.Inputs, func(in model.LastInput) bool { return in.Topic == topic }); i >= 0 {
		return &g.details.Inputs[i]
	}
	return nil
}

// isWorthTelling reports whether a running consumer has nothing to do because a steady input has ended.
func (g *Group) isWorthTelling(in *history.Input, length time.Duration) bool {
	unusual := in.UsualGap.Known && length >= max(minSilence, silenceFactor*in.UsualGap.Value)
	if !unusual || length > inactiveAfter || g.hasNoConsumer() {
		return false
	}
	return len(g.rows(func(r row) bool { return r.Topic == in.Topic && r.lag() > 0 && !r.isLikelyMarker() })) == 0
}

// uncheckedSilence names a topic of which it is not known whether it is within the user's limit, or is empty.
func (g *Group) uncheckedSilence() string {
	for i := range g.Inputs {
		if g.Limits.MaxSilence.Known && g.silenceOf(&g.Inputs[i]).atLeast {
			return g.Inputs[i].Topic
		}
	}
	return ""
}

// silence is the evidence of noInput.
type silence struct {
	topic  string
	length time.Duration
	// atLeast means that the last input has not been dated, and empty that the topic holds no record.
	atLeast, empty bool
	// cameAtOnce means that the last records came within a second, however steadily they were committed.
	cameAtOnce bool
	rate       model.Maybe[float64]
	limit      time.Duration
	overLimit  bool
	others     []string
}

func (s *silence) severity() Severity {
	if s.overLimit {
		return Warning
	}
	return Info
}

func (s *silence) Sentence() string {
	length := format.Duration(s.length)
	if s.atLeast {
		length = "at least " + length
	}
	sentence := fmt.Sprintf("%s has had no input for %s", s.topic, length)
	switch {
	case s.empty:
		sentence = fmt.Sprintf("%s holds no record, and its input may rest for only %s", s.topic, format.Exact(s.limit))
	case s.overLimit:
		sentence += ", over the limit of " + format.Exact(s.limit)
	}
	if s.rate.Known {
		sentence += "; before that it took " + perSecond(s.rate.Value)
	}
	if len(s.others) > 0 {
		sentence += ". " + format.List(s.others, 3) + format.Agree(len(s.others), " is", " are") + " silent too"
	}
	return sentence + "."
}

func (s *silence) Step() Step {
	return Step{Advice: "If it should not rest, look at its producers; the consumer is not the cause."}
}
