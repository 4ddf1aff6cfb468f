package simulation

import (
	"slices"
	"strings"
	"time"

	"lagtop/model"
)

// Estate is several groups on one cluster, each seen through its own observer.
type Estate struct {
	Observers []*Observer
	// Topics are those that no group reads.
	Topics []string
}

// Run lets time pass in every world.
func (e *Estate) Run(d time.Duration) {
	for _, o := range e.Observers {
		o.World.Run(d)
	}
}

// Snapshot joins the observers' snapshots. A group that does not exist yet is left out.
func (e *Estate) Snapshot() *model.Snapshot {
	var all model.Snapshot
	for _, o := range e.Observers {
		if len(o.World.entries) == 0 {
			continue
		}
		s := o.Snapshot()
		log := s.OffsetLog
		log.Records, log.Commits = append(all.OffsetLog.Records, log.Records...), append(all.OffsetLog.Commits, log.Commits...)
		log.Newest = slices.MaxFunc([]time.Time{log.Newest, all.OffsetLog.Newest}, time.Time.Compare)
		all.Time, all.OffsetLog = s.Time, log
		all.Topics, all.Groups, all.Past = append(all.Topics, s.Topics...), append(all.Groups, s.Groups...), append(all.Past, s.Past...)
	}
	for _, name := range e.Topics {
		all.Topics = append(all.Topics, model.Topic{Name: name, Leaders: []int32{1}})
	}
	slices.SortFunc(all.Topics, func(a, b model.Topic) int { return strings.Compare(a.Name, b.Name) })
	all.Topics = slices.CompactFunc(all.Topics, func(a, b model.Topic) bool { return a.Name == b.Name })
	slices.SortFunc(all.Groups, func(a, b model.Group) int { return strings.Compare(a.Name, b.Name) })
	slices.SortFunc(all.Past, func(a, b model.GroupPast) int { return strings.Compare(a.Group, b.Group) })
	slices.SortFunc(all.OffsetLog.Commits, func(a, b model.GroupCommits) int { return strings.Compare(a.Group, b.Group) })
	return &all
}
