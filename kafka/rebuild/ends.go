package rebuild

import (
	"context"
	"slices"
	"time"

	"lagtop/kafka/admin"
	"lagtop/model"
)

// maxClockError is how far a record's time stamp may be from our clock without being odd.
const maxClockError = time.Minute

// listing is a partition's first offset at or after each point. An entry is nil until it has been asked for.
type listing struct {
	model.TopicPartition
	points []*admin.Listed
}

// list asks for those of the points that are missing. One between two coarse points with the same answer has it too.
func list(ctx context.Context, client *admin.Client, g grid, listings []listing, points []int) {
	var moments []admin.Moment
	var slots []**admin.Listed
	for _, l := range listings {
		for _, i := range points {
			switch {
			case l.points[i] != nil:
			case l.isQuietAround(i):
				l.points[i] = l.points[i-i%coarseStride]
			default:
				moments, slots = append(moments, admin.Moment{TopicPartition: l.TopicPartition, At: g.time(i)}), append(slots, &l.points[i])
			}
		}
	}
	answers := client.ListOffsetsByTime(ctx, moments)
	for i := range answers {
		*slots[i] = &answers[i]
	}
}

// isQuietAround also holds if both coarse points were refused.
func (l listing) isQuietAround(point int) bool {
	if point%coarseStride == 0 {
		return false
	}
	before, after := l.points[point-point%coarseStride], l.points[point-point%coarseStride+coarseStride]
	sameEnd := before.Err == nil && after.Err == nil && before.Offset == after.Offset
	return sameEnd || admin.Denied(before.Err)
}

// end is where a row's log ended at a point, given the commit there, or else why that is unknown.
func (l listing) end(point int, row *model.Row, commit commit, now time.Time) (int64, model.GapReason) {
	listed := l.points[point]
	if listed.Err != nil || !row.End.Known() {
		return 0, model.GapFailed
	}
	end := l.offset(point, row)
	switch {
	case listed.Offset.Known() && time.UnixMilli(listed.Timestamp).After(now.Add(maxClockError)):
		return 0, model.GapTimestamps // this record would answer for every later time too
	case end > 0 && end <= row.Start.Value() && commit.offset < row.Start.Value():
		return 0, model.GapRetention
	case commit.basis == read && commit.offset > l.offsetSoonAfter(point, row):
		return 0, model.GapTimestamps
	}
	return end, 0
}

func (l listing) offset(point int, row *model.Row) int64 {
	if offset, found := l.points[point].Offset.Get(); found {
		return min(offset, row.End.Value())
	}
	return row.End.Value()
}

// offsetSoonAfter is the end at the next point that has been listed. It allows for a producer's clock being a little ahead.
func (l listing) offsetSoonAfter(point int, row *model.Row) int64 {
	for next := point + 1; next < len(l.points); next++ {
		if l.points[next] != nil && l.points[next].Err == nil {
			return l.offset(next, row)
		}
	}
	return row.End.Value()
}

// hasStoppedBeingQuiet reports whether a log has grown that had no record for the last minutes of a past.
// Its producer may be setting old time stamps, with which lag seems to have been there before it was.
func hasStoppedBeingQuiet(rebuilt *model.Rebuilt, then, now []model.Row) bool {
	point := max(0, rebuilt.Len()-2-int(maxClockError/rebuilt.Step))
	was, is := model.Group{Rows: then}, model.Group{Rows: now}
	return slices.ContainsFunc(rebuilt.Partitions, func(p model.RebuiltPartition) bool {
		before, after := was.Row(p.TopicPartition), is.Row(p.TopicPartition)
		if before == nil || after == nil {
			return false
		}
		return p.End[point] == before.End && after.End.Value() > before.End.Value()
	})
}

// withOldTimestamps finds the partitions that have had records since an earlier request, all dated well before it.
func withOldTimestamps(ctx context.Context, client *admin.Client, earlier, now request) map[model.TopicPartition]bool {
	var grown []model.TopicPartition
	was := model.Group{Rows: earlier.rows}
	for _, row := range now.rows {
		if before := was.Row(row.TopicPartition); before != nil && before.End.Known() && row.End.Value() > before.End.Value() {
			grown = append(grown, row.TopicPartition)
		}
	}
	old := map[model.TopicPartition]bool{}
	for partition, listed := range client.ListOffsets(ctx, grown, admin.At(earlier.at.Add(-maxClockError))) {
		old[partition] = listed.Err == nil && !listed.Offset.Known()
	}
	return old
}
