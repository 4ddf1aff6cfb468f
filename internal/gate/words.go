package gate

import (
	"fmt"
	"time"

	"lagtop/model/format"
)

// Line says on one line what is being waited for, and for how much longer.
func (r *Report) Line(now time.Time) string {
	line := "at most " + format.Duration(max(r.Deadline.Sub(now), time.Second)) + " more: "
	if r.Err != nil {
		return line + r.Err.Error()
	}
	first := r.Waiting[0]
	if len(r.Waiting) > 1 {
		line += fmt.Sprintf("%d groups; ", len(r.Waiting))
	}
	line += first.Name
	if remaining, known := first.Remaining.Get(); known {
		line += " in ~" + format.Duration(max(remaining, time.Second))
	}
	return line + ": " + first.Left
}

// Reasons says what is left of each group, and what the rules know of why.
func (r *Report) Reasons() (lines []string) {
	if r.Err != nil {
		lines = append(lines, r.Err.Error())
	}
	for _, w := range r.Waiting {
		line := w.Name + ": " + w.Left
		switch remaining, known := w.Remaining.Get(); {
		case r.Err != nil:
			line = w.Name + ", when last seen: " + w.Left
		case known:
			line += "; it needs about " + format.Duration(max(remaining, time.Second)) + " more"
		case w.MembersKnown() && len(w.Members) == 0 && len(w.Findings) == 0:
			line += "; it has no members"
		}
		lines = append(lines, line)
		for _, finding := range w.Findings {
			lines = append(lines, "  "+finding.Sentence())
		}
	}
	return lines
}
