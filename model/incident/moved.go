package incident

import (
	"lagtop/model"
	"lagtop/model/rebalance"
)

// Moved counts offsets, which are at least as many as records.
type Moved struct{ Skipped, ReadTwice int64 }

// CountMoved adds up what one group's moves of offsets had it skip and read twice. A move that
// takes back part of an earlier one the other way, as an undo does, cancels that part.
func CountMoved(events []*rebalance.Event) (moved Moved) {
	skipped, rewound := map[model.TopicPartition][]offsetRange{}, map[model.TopicPartition][]offsetRange{}
	for _, e := range rebalance.WithoutOwnChanges(events) {
		wereRead := e.Change != nil && e.Change.Kind == model.ChangeCommit
		for _, move := range e.Offsets {
			p := move.TopicPartition
			switch to, known := move.To.Get(); {
			case known && to < move.From:
				rewound[p], skipped[p] = cross(offsetRange{to, move.From}, rewound[p], skipped[p])
			case known && !wereRead:
				skipped[p], rewound[p] = cross(offsetRange{move.From, to}, skipped[p], rewound[p])
			}
		}
	}
	return Moved{Skipped: count(skipped), ReadTwice: count(rewound)}
}

// offsetRange is the offsets from one up to, and without, another.
type offsetRange struct{ from, until int64 }

// cross takes a move's offsets out of those crossed the opposite way, and adds the rest to those crossed the same way.
func cross(move offsetRange, same, opposite []offsetRange) (newSame, newOpposite []offsetRange) {
	rest := []offsetRange{move}
	for _, earlier := range opposite {
		rest = without(rest, earlier)
	}
	return append(without(same, move), rest...), without(opposite, move)
}

func without(ranges []offsetRange, cut offsetRange) (left []offsetRange) {
	for _, r := range ranges {
		for _, part := range []offsetRange{{r.from, min(r.until, cut.from)}, {max(r.from, cut.until), r.until}} {
			if part.from < part.until {
				left = append(left, part)
			}
		}
	}
	return left
}

func count(byPartition map[model.TopicPartition][]offsetRange) (n int64) {
	for _, ranges := range byPartition {
		for _, r := range ranges {
			n += r.until - r.from
		}
	}
	return n
}
