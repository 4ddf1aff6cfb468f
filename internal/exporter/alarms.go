package exporter

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"lagtop/internal/monitor"
	"lagtop/model"
	"lagtop/model/diagnose"
	"lagtop/model/history"
)

// After a restart or an outage, the rules need time before they can make a finding again. An
// alert that ended meanwhile would page twice, so the alarms from before are held until then.
const (
	// maxHold is longer than any rule needs.
	maxHold = 12 * time.Minute
	// maxBreak is the longest break in the watch after which the alarms from before it still say anything.
	maxBreak = time.Hour
)

// Alarms are a cluster's warnings and critical findings at one time. They are never changed.
type Alarms struct {
	ClusterID string    `json:"cluster_id"`
	Time      time.Time `json:"time"`
	// Standing is by group.
	Standing []Alarm `json:"alarms"`
}

// Alarm is a warning or a critical finding.
type Alarm struct {
	Group    string        `json:"group"`
	Kind     diagnose.Kind `json:"kind"`
	Critical bool          `json:"critical"`
	// HadBacklog means that the group was not keeping up, so that its catching up shows the trouble to be over.
	HadBacklog bool `json:"had_backlog"`
	// HeldUntil is zero while the monitor itself has the finding.
	HeldUntil time.Time `json:"held_until,omitzero"`
}

func (a Alarm) isHeld() bool { return !a.HeldUntil.IsZero() }

func (a Alarm) severity() diagnose.Severity {
	if a.Critical {
		return diagnose.Critical
	}
	return diagnose.Warning
}

// resumed holds the alarms, for a watch that goes on at that time after a break.
func (as Alarms) resumed(now time.Time) Alarms {
	if now.Sub(as.Time).Abs() > maxBreak {
		return Alarms{}
	}
	as.Standing = slices.Clone(as.Standing)
	for i, a := range as.Standing {
		if !a.isHeld() {
			as.Standing[i].HeldUntil = now.Add(maxHold)
		}
	}
	return as
}

// next is the state's own alarms, and those that are still held.
func (as Alarms) next(state *monitor.State, afterOutage bool) Alarms {
	if afterOutage {
		as = as.resumed(state.Snapshot.Time)
	}
	next := Alarms{ClusterID: state.Snapshot.ClusterID, Time: state.Snapshot.Time}
	for _, a := range as.Standing {
		if as.ClusterID == next.ClusterID && next.Time.Before(a.HeldUntil) && !a.isSettledBy(state) {
			next.Standing = append(next.Standing, a)
		}
	}
	for i := range state.Groups {
		if !state.Groups[i].Alarming() {
			continue
		}
		g := state.Groups[i].Current()
		for j := range g.Findings {
			if f := &g.Findings[j]; f.Severity >= diagnose.Warning {
				next.Standing = append(next.Standing, Alarm{Group: g.Name, Kind: f.Kind, Critical: f.Severity == diagnose.Critical, HadBacklog: hasBacklog(g)})
			}
		}
	}
	slices.SortFunc(next.Standing, compareAlarms)
	return next
}

func compareAlarms(a, b Alarm) int {
	return cmp.Or(strings.Compare(a.Group, b.Group), cmp.Compare(a.Kind, b.Kind))
}

// isSettledBy reports whether a state has its own answer to a held alarm.
func (a Alarm) isSettledBy(state *monitor.State) bool {
	g := state.Group(a.Group)
	if g == nil {
		return len(state.Snapshot.Problems) == 0 // or its coordinator may be the broker that is silent
	}
	isGone, isMuted, isOver := g.Status == model.GroupNotFound, g.Muted && !a.Kind.IsLimit(), a.HadBacklog && hasRecovered(g)
	return g.Has(a.Kind) || isGone || isMuted || isOver
}

func hasBacklog(g *monitor.Group) bool {
	return g.Total().Lag.Value > 0 && g.Trend.ETA.Outlook != history.KeepingUp
}

func hasRecovered(g *monitor.Group) bool {
	judged := g.Health == diagnose.HealthOK || g.Alarming()
	return judged && (!hasBacklog(g) || g.Trend.ETA.Outlook == history.CatchingUp)
}

// health is the group's own, unless an alarm that is held is worse.
func (as Alarms) health(g *monitor.Group) diagnose.Health {
	health := g.Health
	first, _ := slices.BinarySearchFunc(as.Standing, Alarm{Group: g.Name}, compareAlarms)
	for _, a := range as.Standing[first:] {
		switch {
		case a.Group != g.Name:
			return health
		case a.Critical:
			return diagnose.HealthCritical
		}
		health = diagnose.HealthWarning
	}
	return health
}
