package diagnose

import (
	"time"

	"lagtop/model/format"
)

const inactiveAfter = 24 * time.Hour

// inactive finds a leftover: no members, and no sign of life for over a day.
func inactive(e *Evidence) *Finding {
	idle, leftover := e.idleFor()
	if !leftover || e.Limits.MustRun {
		return nil
	}
	summary := "No members and no sign of life for " + format.Duration(idle) + ", so this is likely a leftover."
	if lag := e.Group.Total().Lag.Value; lag > 0 {
		summary += " " + recordsWait(lag) + "."
	}
	return &Finding{
		Kind: Inactive, Severity: Info, Summary: summary + e.expiry(),
		Next: Step{Advice: "If nothing needs its offsets, it can be deleted.", Key: "D", Does: "deletes it"},
	}
}

// expiry is a further sentence on when a group without members loses its offsets, if that is known.
func (e *Evidence) expiry() string {
	expiry, known := e.Snapshot.OffsetLog.Expiry(e.Group).Get()
	if !known || !expiry.After(e.Watch.Now) {
		return ""
	}
	return " Kafka will drop its offsets in " + about(expiry.Sub(e.Watch.Now)) + "."
}

// idleFor says whether a group has been without life for over a day, and for how long. Where no
// commit's time is known, the records tell: most of its backlogs must be that old, since a group
// that stopped a moment ago may well have an old commit on a topic that it gave up.
func (e *Evidence) idleFor() (idle time.Duration, leftover bool) {
	if !e.deserted() {
		return 0, false
	}
	if lifeless, known := e.Watch.Lifeless.Get(); known {
		return lifeless, lifeless > inactiveAfter
	}
	dated, old := 0, 0
	idle = e.Watch.Watched
	for i := range e.Group.Rows {
		if age := e.Group.Rows[i].Age(e.Watch.Now).Value; age > 0 {
			dated++
			if idle = max(idle, age); age > inactiveAfter {
				old++
			}
		}
	}
	return idle, 2*old > dated || e.Watch.Watched > inactiveAfter
}
