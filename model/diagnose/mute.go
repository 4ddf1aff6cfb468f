package diagnose

import (
	"slices"
	"time"

	"lagtop/model"
	"lagtop/model/format"
)

const (
	// MaxMuteUntilChanged ends a mute that has no time, since a finding can end and come back while nobody watches.
	MaxMuteUntilChanged = 7 * 24 * time.Hour
	// maxRediscovery is how long the rules may take, from the start of a watch, to make a finding that was there before.
	maxRediscovery = 6 * time.Minute
)

// Mute turns findings about one group into information for a while. It never applies to a limit that the user set.
type Mute struct {
	Group string
	// Kind is the one finding that is muted. Without it all are, also those yet to come.
	Kind         Kind
	Since, Until time.Time
	// While, if known, is the finding as it was. The mute ends when that changes.
	While model.Maybe[Condition]
}

// Condition is what tells one occurrence of a finding from a worse or a later one.
type Condition struct {
	Severity Severity
	// Stalled counts the partitions of a stall.
	Stalled int
	// Offset, if known, is the commit that stands still on Partition.
	Partition model.TopicPartition
	Offset    model.Offset
}

// IsLimit reports whether an alarm of this kind is about a limit that the user set, which nothing silences.
func (k Kind) IsLimit() bool { return k == Threshold || k == NoInput }

// restsOnCommit reports whether the finding is about a commit that does not move.
func (k Kind) restsOnCommit() bool {
	return slices.Contains([]Kind{Stalled, Stopped, Overdue, DataLost, PastEnd, Unassigned, Misassigned, OpenTransaction}, k)
}

// CanBeMuted reports whether the finding alarms, or would but for a [Mute], and is not about a limit.
func (f *Finding) CanBeMuted() bool { return f.unmutedSeverity() > Info && !f.Kind.IsLimit() }

func (f *Finding) unmutedSeverity() Severity { return max(f.Severity, f.MutedFrom) }

// MuteUntilChanged mutes one of the group's findings for as long as it stays as it is.
func MuteUntilChanged(g *model.Group, f *Finding, now time.Time) Mute {
	condition := Condition{Severity: f.unmutedSeverity()}
	if f.Kind == Stalled {
		condition.Stalled = len(f.Partitions)
	}
	if worst, known := f.WorstPartition().Get(); known && f.Kind.restsOnCommit() {
		if r := g.Row(worst); r != nil {
			condition.Partition, condition.Offset = r.TopicPartition, r.Committed
		}
	}
	return Mute{Group: g.Name, Kind: f.Kind, Since: now, Until: now.Add(MaxMuteUntilChanged), While: model.Some(condition)}
}

// Sentence says what is muted, since when, and for how long.
func (m Mute) Sentence(now time.Time) string {
	what, when := "The group", "just now"
	if m.Kind != "" {
		what = `The finding "` + m.Kind.Label() + `"`
	}
	if age := now.Sub(m.Since); age >= time.Minute {
		when = format.Duration(age) + " ago"
	}
	if m.While.Known {
		return what + " was muted " + when + ", until it changes."
	}
	return what + " was muted " + when + ", and stays so for " + format.Duration(max(0, m.Until.Sub(now))) + "."
}

// HasMute reports whether any mute is in force, whether or not there is a finding for it to apply to.
func (v *Verdict) HasMute() bool { return v.Muted || len(v.Mutes) > 0 }

// applyMutes lowers the findings that are muted, and sorts the group's mutes into those in force and those that have ended.
func (v *Verdict) applyMutes(g *Group) {
	for _, m := range g.Mutes {
		if m.hasEnded(g, findKind(v.Findings, m.Kind)) {
			v.EndedMutes = append(v.EndedMutes, m)
		} else {
			v.Mutes = append(v.Mutes, m)
		}
	}
	v.Muted = v.MutedByConfig
	for _, m := range v.Mutes {
		v.Muted = v.Muted || m.Kind == ""
		for i := range v.Findings {
			if f := &v.Findings[i]; f.CanBeMuted() && (m.Kind == "" || m.Kind == f.Kind) {
				f.MutedFrom, f.Severity, v.Muted = f.unmutedSeverity(), Info, true
			}
		}
	}
}

// hasEnded takes the finding that the mute is about, or nil if the group does not have it now.
func (m Mute) hasEnded(g *Group, f *Finding) bool {
	was, untilChanged := m.While.Get()
	switch {
	case !g.Now.Before(m.Until):
		return true
	case !untilChanged || g.Status != model.GroupOK || g.Now.Before(m.Since):
		return false
	case was.commitHasMoved(g):
		return true
	case f == nil:
		return g.had(m.Kind) || g.WatchedFor > maxRediscovery
	}
	stallHasSpread := f.Kind == Stalled && len(f.Partitions) > was.Stalled
	return f.Severity > was.Severity || stallHasSpread
}

func (c Condition) commitHasMoved(g *Group) bool {
	r := g.Row(c.Partition)
	return c.Offset.Known() && (r == nil || r.Committed != c.Offset)
}
