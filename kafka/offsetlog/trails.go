package offsetlog

import (
	"slices"

	"lagtop/model"
)

// trails follows one group's commits.
type trails struct {
	// all is by partition, and stretches has the stretch of each one's last commit.
	all        []model.CommitTrail
	stretches  []int64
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
		t.all, t.stretches = make([]model.CommitTrail, 0, partitions), make([]int64, 0, partitions)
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
	i, found := t.find(p)
	if !found {
		t.all = slices.Insert(t.all, i, model.CommitTrail{TopicPartition: p})
		t.stretches = slices.Insert(t.stretches, i, -1)
	}
	trail := &t.all[i]
	t.noteJump(trail, offset, at.Time())
	if nothingLostBetween := t.stretches[i] == stretch; nothingLostBetween {
		trail.Add(offset, at)
	} else {
		*trail = model.CommitTrail{TopicPartition: p, Offset: offset, Since: at, At: at}
	}
	t.stretches[i], t.next = stretch, (i+1)%len(t.all)
}

func (t *trails) remove(p model.TopicPartition) {
	if t.jumps != nil {
		t.jumps.remove(p)
	}
	if i, found := t.find(p); found {
		t.unshare()
		t.all, t.stretches = slices.Delete(t.all, i, i+1), slices.Delete(t.stretches, i, i+1)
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
	if !slices.ContainsFunc(t.stretches, func(s int64) bool { return s != stretch }) {
		return t.share()
	}
	var sure []model.CommitTrail
	for i, trail := range t.all {
		if t.stretches[i] == stretch {
			sure = append(sure, trail)
		}
	}
	return sure
}
