package offsetlog

import (
	"maps"
	"slices"

	"lagtop/model"
)

// commitList is every group's commits, in the order that snapshots have them. The zero commitList is empty.
type commitList struct {
	// sorted is replaced and never changed. partitions has the partition of the offsets topic that each of its entries came from.
	sorted     []model.GroupCommits
	partitions []int32
	// These are the changes since sorted was made: the groups that have new commits, and the partitions whose old ones are void.
	changed map[string]changedCommits
	void    map[int32]bool
}

type changedCommits struct {
	*model.GroupCommits
	partition int32
}

func (l *commitList) apply(u *update) {
	if l.changed == nil {
		l.changed, l.void = map[string]changedCommits{}, map[int32]bool{}
	}
	if u.replace {
		l.void[u.partition] = true
		maps.DeleteFunc(l.changed, func(_ string, c changedCommits) bool { return c.partition == u.partition })
	}
	for i := range u.commits {
		l.changed[u.commits[i].Group] = changedCommits{&u.commits[i], u.partition}
	}
}

// share merges the changes into the list, and returns it. It is the same slice while there are none.
func (l *commitList) share() []model.GroupCommits {
	if len(l.changed)+len(l.void) == 0 {
		return l.sorted
	}
	old, names := *l, slices.Sorted(maps.Keys(l.changed))
	most := len(old.sorted) + len(names)
	*l = commitList{sorted: make([]model.GroupCommits, 0, most), partitions: make([]int32, 0, most)}
	for i := range old.sorted {
		name := old.sorted[i].Group
		for ; len(names) > 0 && names[0] <= name; names = names[1:] {
			l.add(old.changed[names[0]])
		}
		if _, replaced := old.changed[name]; !replaced && !old.void[old.partitions[i]] {
			l.add(changedCommits{&old.sorted[i], old.partitions[i]})
		}
	}
	for _, name := range names {
		l.add(old.changed[name])
	}
	return l.sorted
}

// add leaves out a group of which nothing is left.
func (l *commitList) add(c changedCommits) {
	if len(c.Trails) > 0 || c.EmptySince.Known {
		l.sorted, l.partitions = append(l.sorted, *c.GroupCommits), append(l.partitions, c.partition)
	}
}
