package role

import (
	"slices"
	"time"

	"lagtop/model"
)

// runs are a group's, oldest first.
type runs []model.Run

func (rs runs) last() model.Run { return rs[len(rs)-1] }

func (rs runs) active() (total time.Duration) {
	for _, run := range rs {
		total += run.Length()
	}
	return total
}

func (rs runs) moves() (total int) {
	for _, run := range rs {
		total += run.Moves
	}
	return total
}

func (rs runs) joined() bool {
	return slices.ContainsFunc(rs, func(run model.Run) bool { return run.Joined })
}

// isSingleCommit reports whether a run is no more than a person or a tool would do, with a correction.
func isSingleCommit(run model.Run) bool { return !run.Joined && run.Moves <= 2 }

// stays joins the runs between which the group was not seen to be away, since we may only have looked away ourselves.
func (rs runs) stays() runs {
	if len(rs) < 2 {
		return rs
	}
	var stays runs
	for _, run := range rs {
		if len(stays) > 0 && run.IdleBefore == 0 {
			stays[len(stays)-1].To = run.To
		} else {
			stays = append(stays, run)
		}
	}
	return stays
}

// Schedule is how a batch job comes and goes.
type Schedule struct {
	// Every is the usual time from the start of one run to the next, and LongestGap the longest usual absence.
	Every, LongestGap time.Duration
}

// OverdueAfter is the absence that is well past the longest usual one.
func (s Schedule) OverdueAfter() time.Duration {
	lateness := max(s.LongestGap/2, min(s.LongestGap, fullLatenessUpTo), minLateness)
	return s.LongestGap + lateness
}

// schedule is known if the group has come back again and again, and is away for much of its time.
func (rs runs) schedule() model.Maybe[Schedule] {
	if len(rs) <= minReturns {
		return model.Maybe[Schedule]{}
	}
	stays := rs.stays()
	if len(stays) <= minReturns || stays.idleShare() < minIdleShare || stays.endsInStay() {
		return model.Maybe[Schedule]{}
	}
	var periods, gaps []time.Duration
	for i, stay := range stays[1:] {
		periods, gaps = append(periods, stay.From.Sub(stays[i].From)), append(gaps, stay.From.Sub(stays[i].To))
	}
	slices.Sort(periods)
	slices.Sort(gaps)
	longest, next := gaps[len(gaps)-1], gaps[len(gaps)-2]
	if len(gaps) >= minGapsForOutlier && longest > outlierFactor*next {
		longest = next
	}
	return model.Some(Schedule{Every: periods[(len(periods)-1)/2], LongestGap: longest})
}

// idleShare is the part of the time from the first stay to the end of the last in which the group was away.
func (rs runs) idleShare() float64 {
	return 1 - rs.active().Seconds()/max(1, rs.last().To.Sub(rs[0].From).Seconds())
}

// endsInStay reports whether the last stay is long, and much longer than any before, as when a job became a service.
func (rs runs) endsInStay() bool {
	length := rs.last().Length()
	return length >= maxBatchRun && !slices.ContainsFunc(rs[:len(rs)-1], func(run model.Run) bool { return outgrowFactor*run.Length() > length })
}

// mayBeBatch reports whether the group was away for longer than it then stayed, and has never stayed long.
func (rs runs) mayBeBatch() bool {
	stays := rs.stays()
	if slices.ContainsFunc(stays, func(stay model.Run) bool { return stay.Length() >= maxBatchRun }) {
		return false
	}
	if len(stays) > 1 {
		return stays.last().From.Sub(stays[len(stays)-2].To) > stays.active()
	}
	// Before the first stay, only a part of the absence is known.
	away := stays.last().IdleBefore
	return away > stays.active() || away > minAbsence && stays.active() < longLife
}
