package offsetlog

import (
	"cmp"
	"slices"
	"strings"

	"lagtop/model"
)

// commitList is every group's commits, in the order that snapshots have them. The zero commitList is empty.
type commitList struct {
	// sorted is replaced and never changed. partitions has the partition of the offsets topic that each of its entries came from.
	sorted     []model.GroupCommits
	partitions []int32
	// changed has each partition's changes since sorted was made, oldest first, and void the partitions whose old entries no longer hold.
	changed map[int32][]model.GroupCommits
	void    map[int32]bool
}

type placedCommits struct {
	*model.GroupCommits
	partition int32
	// index is among the partition's changes.
	index int
}

func (l *commitList) apply(u *update) {
	if l.changed == nil {
		l.changed, l.void = map[int32][]model.GroupCommits{}, map[int32]bool{}
	}
	if u.replace {
		l.void[u.partition] = true
		delete(l.changed, u.partition)
	}
	if len(u.commits) > 0 {
		l.changed[u.partition] = append(l.changed[u.partition], u.commits...)
	}
}

// latestChanges has one for each group that has any, by group.
func (l *commitList) latestChanges() (changes []placedCommits) {
	for partition, commits := range l.changed {
		for i := range commits {
			changes = append(changes, placedCommits{&commits[i], partition, i})
		}
	}
	slices.SortFunc(changes, func(a, b placedCommits) int { return cmp.Or(strings.Compare(a.Group, b.Group), b.index-a.index) })
	return slices.CompactFunc(changes, func(a, b placedCommits) bool { return a.Group == b.Group })
}

// share merges the changes into the list, and returns it. It is the same slice while there are none.
// The entries take their names from the snapshot's groups, since one copy of a name is quicker to compare than two.
func (l *commitList) share(snapshot *model.Snapshot) []model.GroupCommits {
	if len(l.changed)+len(l.void) == 0 {
		return l.sorted
	}
	old, changes, polled := *l, l.latestChanges(), snapshot.WalkGroups()
	most := len(old.sorted) + len(changes)
	*l = commitList{sorted: make([]model.GroupCommits, 0, most), partitions: make([]int32, 0, most)}
	for was, change := range model.Pairs(model.WalkCommits(old.sorted), model.NewWalk(changes, func(c *placedCommits) string { return c.Group })) {
		kept := placedCommits{GroupCommits: was}
		if was != nil {
			kept.partition, old.partitions = old.partitions[0], old.partitions[1:]
		}
		switch {
		case change != nil:
			if g := polled.To(change.Group); g != nil {
				change.Group = g.Name
			}
			l.add(*change)
		case !old.void[kept.partition]:
			l.add(kept)
		}
	}
	return l.sorted
}

// add leaves out a group of which nothing is left.
func (l *commitList) add(c placedCommits) {
	if len(c.Trails) > 0 || c.EmptySince.Known() {
		l.sorted, l.partitions = append(l.sorted, *c.GroupCommits), append(l.partitions, c.partition)
	}
}
