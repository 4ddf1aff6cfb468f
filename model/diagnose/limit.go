package diagnose

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"lagtop/model/format"
)

// threshold finds a lag or an age beyond the user's own limit.
func threshold(e *Evidence) *Finding {
	var over []string
	order := func(a, b row) int { return cmp.Compare(a.Lag().Value, b.Lag().Value) }
	if limit, set := e.Limits.MaxLag.Get(); set {
		if lag := e.Group.Total().Lag.Value; lag > limit {
			over = append(over, fmt.Sprintf("The lag is %s, over the limit of %s.", format.Number(lag), format.Number(limit)))
		}
	}
	if limit, set := e.Limits.MaxAge.Get(); set && e.Trend.Age.Value > limit {
		waited := e.Trend.Age.String()
		if format.Duration(e.Trend.Age.Value) == format.Duration(limit) { // one unit would not show the excess
			waited = strings.TrimSuffix(waited, format.Duration(limit)) + exactly(e.Trend.Age.Value.Truncate(time.Second)+time.Second)
		}
		over = append(over, fmt.Sprintf("The oldest unread record has waited %s, over the limit of %s.", waited, exactly(limit)))
		order = func(a, b row) int { return cmp.Compare(a.Age.Value, b.Age.Value) }
	}
	if len(over) == 0 {
		return nil
	}
	f := &Finding{Kind: Threshold, Severity: Critical, Summary: strings.Join(over, " "), Next: Step{Key: "enter", Does: "shows where it lies"}}
	if lagging := e.rows(func(r row) bool { return r.Lag().Value > 0 }); len(lagging) > 0 {
		worst := slices.MaxFunc(lagging, order)
		f.Partitions = lagging.headedBy(worst)
		f.Next.Advice = "Look first at " + worst.String() + "."
	}
	return f
}

// exactly writes a duration as the user would have: "2m30s", "5m".
func exactly(d time.Duration) string {
	text := d.String()
	if strings.HasSuffix(text, "m0s") {
		text = strings.TrimSuffix(text, "0s")
	}
	if strings.HasSuffix(text, "h0m") {
		text = strings.TrimSuffix(text, "0m")
	}
	return text
}
