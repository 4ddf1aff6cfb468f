package report

import (
	"bytes"
	"io"

	"lagtop/internal/monitor"
	"lagtop/model/incident"
	"lagtop/model/rebalance"
)

// DescribeWithPast writes describe's JSON document, each group with the lag and the events that past gives for it.
func DescribeWithPast(w io.Writer, state *monitor.State, past func(*monitor.Group) (*incident.Curve, []*rebalance.Event)) error {
	return writeDocument(w, state, func(j *jsonStream, g *monitor.Group) {
		describedGroupFields(j, g)
		curve, events := past(g)
		objects(j.key("history"), curve.WithGaps(), func(_ int, s *incident.Sample) {
			j.key("time").time(s.Time)
			integer(j.key("lag"), s.Lag)
			j.flagIfSet("lag_partial", s.Lag.Known && s.Partial)
			j.key("age_seconds").float(s.Slowest.Delay.Seconds())
			j.flagIfSet("age_at_least", s.Slowest.Delay.Known && s.MayBeSlower)
			j.flagIfSet("rebuilt", s.Step > 0)
		})
		encoded(j.key("events"), each(events, func(e **rebalance.Event) eventJSON { return eventDocument(*e) }))
	})
}

// encoded writes a value as [WriteJSON] does.
func encoded[T any](j *jsonStream, value T) {
	var line bytes.Buffer
	if err := WriteJSON(&line, value); err != nil && j.err == nil {
		j.err = err
	}
	j.buffer = append(j.buffer, bytes.TrimSpace(line.Bytes())...)
}
