package journal

import (
	"slices"
	"time"

	"lagtop/model"
)

// Skipped is the offsets of one partition that a skip or a reset moved a group's commit over, and that it has not been moved back to.
type Skipped struct {
	// ID, Time and Kind are the entry's.
	ID    int
	Time  time.Time
	Kind  Kind
	Group string
	model.TopicPartition
	// The offsets are those from From up to Until. From is 0 if the group had no commit.
	From, Until int64
	// BadRecord is the offset of the record that a skip was for.
	BadRecord model.Maybe[int64]
}

// Contains reports whether a record was skipped. One that is well younger than the change is of a topic that was created again.
func (s *Skipped) Contains(id model.RecordID) bool {
	const clockSkew = time.Minute
	atOffset := s.TopicPartition == id.TopicPartition && s.From <= id.Offset && id.Offset < s.Until
	return atOffset && id.Timestamp < s.Time.Add(clockSkew).UnixMilli()
}

// SkippedBy goes through entries, oldest first, for what they leave skipped.
func SkippedBy(entries []Entry) []Skipped {
	type groupPartition struct {
		group string
		model.TopicPartition
	}
	var skipped []Skipped
	// An undo that moves forward returns to where the group had been, so it skips only what an earlier change had.
	ever, standing := map[groupPartition][]Skipped{}, map[groupPartition][]int{}
	for _, entry := range entries {
		for _, change := range entry.Changes {
			if !change.Stored.Known || change.Stored == change.Before {
				continue
			}
			key, from, to := groupPartition{entry.Group, change.TopicPartition}, change.Before.Value.Offset, change.Stored.Value.Offset
			for _, i := range standing[key] {
				skipped[i].cutAt(to)
			}
			var added []Skipped
			switch {
			case from >= to:
			case entry.Kind == Skip, entry.Kind == Reset:
				added = []Skipped{{
					ID: entry.ID, Time: entry.Time, Kind: entry.Kind, Group: entry.Group, TopicPartition: change.TopicPartition,
					From: from, Until: to, BadRecord: model.Maybe[int64]{Value: to - 1, Known: entry.Kind == Skip},
				}}
				ever[key] = append(ever[key], added...)
			case entry.Kind == Undo && change.Before.Known:
				added = slices.DeleteFunc(slices.Clone(ever[key]), func(s Skipped) bool { return s.Until <= from || s.Until > to })
			}
			for _, s := range added {
				s.From = max(s.From, from)
				standing[key], skipped = append(standing[key], len(skipped)), append(skipped, s)
			}
		}
	}
	return slices.DeleteFunc(skipped, func(s Skipped) bool { return s.From >= s.Until })
}

func (s *Skipped) cutAt(commit int64) {
	if commit < s.Until {
		s.Until, s.BadRecord = commit, model.Maybe[int64]{}
	}
}
