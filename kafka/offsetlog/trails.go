package offsetlog

import (
	"slices"

	"lagtop/model"
)

// trails follows one group's commits.
type trails struct {
	// all is by partition. stretch is that of the last commit, and inStretch says of each trail whether its own last was in it too.
	all        []model.CommitTrail
	inStretch  []bool
	stretch    int64
	emptySince model.Timestamp
	// shared means that a snapshot has all, so that it must be copied before it is changed.
	shared bool
	// next is where the next commit probably belongs, since a group commits its partitions in the same order each time.
	next int
	// jumps is nil until there has been one.
	jumps *jumps
}

// reserve makes room for the commits on that many partitions.
func (t *trails) reserve(partitions int) {
	if len(t.all) == 0 {
		t.all, t.inStretch = make([]model.CommitTrail, 0, partitions), make([]bool, 0, partitions)
	}
}

func (t *trails) find(p model.TopicPartition) (int, bool) {
	if t.next < len(t.all) && t.all[t.next].TopicPartition == p {
		return t.next, true
	}
	return slices.BinarySearchFunc(t.all, p, model.CommitTrail.Compare)
}

func (t *trails) commit(p model.TopicPartition, offset int64, at model.Timestamp, stretch int64) {
	t.unshare()
	if stretch != t.stretch {
		clear(t.inStretch)
		t.stretch = stretch
	}
	i, found := t.find(p)
	if !found {
		t.all = slices.Insert(t.all, i, model.CommitTrail{TopicPartition: p})
		t.inStretch = slices.Insert(t.inStretch, i, false)
	}
	trail := &t.all[i]
	t.noteJump(trail, offset, at.Time())
	if nothingLostBetween := t.inStretch[i]; nothingLostBetween {
		trail.Add(offset, at)
	} else {
		*trail = model.CommitTrail{TopicPartition: p, Offset: offset, Since: at, At: at}
	}
	t.inStretch[i], t.next = true, (i+1)%len(t.all)
}

func (t *trails) remove(p model.TopicPartition) {
	if t.jumps != nil {
		t.jumps.remove(p)
	}
	if i, found := t.find(p); found {
		t.unshare()
		t.all, t.inStretch = slices.Delete(t.all, i, i+1), slices.Delete(t.inStretch, i, i+1)
	}
}

func (t *trails) share() []model.CommitTrail {
	if hasSpareRoom := cap(t.all) > len(t.all)+len(t.all)/8; hasSpareRoom && !t.shared {
		t.all = slices.Clone(t.all)
	}
	t.shared = true
	return t.all
}

func (t *trails) unshare() {
	if t.shared {
		t.all, t.shared = slices.Clone(t.all), false
	}
}

// within leaves out the trails whose partitions may have had commits that were not read.
func (t *trails) within(stretch int64) []model.CommitTrail {
	if stretch != t.stretch {
		return nil
	}
	if !slices.Contains(t.inStretch, false) {
		return t.share()
	}
	var sure []model.CommitTrail
	for i, trail := range t.all {
		if t.inStretch[i] {
			sure = append(sure, trail)
		}
	}
	return sure
}
