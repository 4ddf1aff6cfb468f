package report

import (
	"lagtop/internal/monitor"
	"lagtop/model/diagnose"
	"lagtop/model/format"
)

func muteFields(j *jsonStream, g *monitor.Group) {
	j.flagIfSet("muted", g.Muted)
	if len(g.Mutes) == 0 {
		return
	}
	objects(j.key("mutes"), g.Mutes, func(_ int, m *diagnose.Mute) {
		j.key("kind").textOrNull(string(m.Kind))
		j.key("since").time(m.Since)
		j.key("until").time(m.Until)
		j.key("until_changed").flag(m.While.Known)
	})
}

// mutedPhrase ends a summary of several groups, if any has a mute from the keyboard: ", 2 muted".
func mutedPhrase(groups []*monitor.Group) string {
	muted := 0
	for _, g := range groups {
		muted += min(len(g.Mutes), 1)
	}
	if muted == 0 {
		return ""
	}
	return ", " + format.Number(muted) + " muted"
}

// severityOf says so if a mute has lowered it.
func severityOf(f *diagnose.Finding) string {
	if f.MutedFrom != 0 {
		return "muted " + f.MutedFrom.String()
	}
	return f.Severity.String()
}
