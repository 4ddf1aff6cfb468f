package stream

import (
	"fmt"
	"strings"
	"time"

	"lagtop/internal/consume/feed"
	"lagtop/model/format"
)

const progressInterval = 250 * time.Millisecond

// progressLine describes a run's progress.
type progressLine struct {
	began time.Time
	// total is the most offsets that were ever left, with those read by then.
	total int64
}

// text is empty for a run that may be over in a moment.
func (m *progressLine) text(now time.Time, summary Summary, progress feed.Progress, filtering bool) string {
	took := now.Sub(m.began)
	left, bounded := progress.Left.Get()
	if bounded && m.total == 0 {
		m.total = left + summary.Read()
	}
	switch {
	case took < time.Second:
		return ""
	case progress.Waiting:
		return "waiting for partitions, " + format.Duration(took)
	}
	parts := []string{"read " + format.Number(summary.Read())}
	if filtering {
		parts = append(parts, "matched "+format.Number(summary.Done+summary.Failed))
	}
	if summary.Failed > 0 {
		parts = append(parts, "failed "+format.Number(summary.Failed))
	}
	if !bounded {
		return strings.Join(append(parts, "following"), ", ")
	}
	m.total = max(m.total, left, 1)
	parts = append(parts, fmt.Sprintf("%d%%", 100*(m.total-left)/m.total), format.Compact(float64(summary.Read())/took.Seconds())+"/s")
	if passed := m.total - left; passed > 0 {
		parts = append(parts, "about "+format.Duration(time.Duration(float64(took)*float64(left)/float64(passed)))+" left")
	}
	return strings.Join(parts, ", ")
}
