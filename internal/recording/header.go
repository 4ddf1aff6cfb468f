package recording

import (
	"time"

	"lagtop/model/diagnose"
)

// Header is what a recording holds beside its refreshes.
type Header struct {
	// Cluster is the name that the screens showed.
	Cluster  string
	Interval time.Duration
	// Policy is the limits that were in force, since findings depend on them.
	Policy diagnose.Policy
	// Midway means that the monitor had seen more before the first refresh here.
	Midway bool
}

func (c *coder) header(h *Header) {
	text(c, colCluster, &h.Cluster, "")
	c.duration(colInterval, &h.Interval, 0)
	c.flag(colMidway, &h.Midway, false)
	list(c, colPolicy, (*[]diagnose.Limits)(&h.Policy), nil, nil, func(l, was *diagnose.Limits) {
		text(c, colLimitsPattern, &l.Pattern, was.Pattern)
		maybeNumber(c, colMaxLag, &l.MaxLag, was.MaxLag)
		maybe(c, colMaxAge, &l.MaxAge, was.MaxAge, c.duration)
		maybe(c, colMute, &l.Mute, was.Mute, c.flag)
		text(c, colStatedRole, &l.Stated.Role, was.Stated.Role)
		c.duration(colRunsEvery, &l.Stated.RunsEvery, was.Stated.RunsEvery)
		c.flag(colMustRun, &l.MustRun, was.MustRun)
		maybeNumber(c, colMinMembers, &l.MinMembers, was.MinMembers)
		maybe(c, colMaxSilence, &l.MaxSilence, was.MaxSilence, c.duration)
	})
}
