package offsetlog

import (
	"slices"
	"testing"
	"time"

	"lagtop/model"
)

func TestAGroupIsDormantWhileTheOffsetsTopicShowsThatItHasNotMoved(t *testing.T) {
	r := newRig(t, Options{Budget: 1 << 20})
	r.adjust = func(s *model.Snapshot) { s.Groups[0].Type, s.Groups[0].State = model.TypeClassic, model.StateEmpty }
	dormantRefreshes := func(focus model.Focus) (count int) {
		r.catchUp()
		for range rereadEvery {
			count += len(r.reader.Dormant(focus))
		}
		return count
	}
	longAgo := time.Now().Add(-2 * dormantAfter)
	r.write(longAgo, commitRecord("billing", 0, 100, 3))
	r.refresh()
	if got := r.reader.Dormant(model.Focus{}); len(got) > 0 {
		t.Errorf("before the topic has been read, %v are dormant", got)
	}
	if got := dormantRefreshes(model.Focus{}); got != rereadEvery-1 {
		t.Errorf("dormant in %d refreshes of %d, want all but one", got, rereadEvery)
	}
	for _, focus := range []model.Focus{{Visible: []string{"billing"}}, {Named: []string{"billing"}}} {
		if got := dormantRefreshes(focus); got > 0 {
			t.Errorf("dormant with %+v", focus)
		}
	}

	// A deleted commit leaves no trail, and this coordinator's clock is far behind.
	tombstone := commitRecord("billing", 0, 100, 3)
	tombstone.Value = nil
	r.write(longAgo, tombstone)
	if got := dormantRefreshes(model.Focus{}); got > 0 {
		t.Error("dormant after a record")
	}

	r.write(time.Now().Add(-dormantAfter/2), commitRecord("billing", 0, 100, 3))
	r.open(Options{Budget: 1 << 20})
	if got := dormantRefreshes(model.Focus{}); got > 0 {
		t.Error("dormant after a recent commit from before the watch")
	}
}

func TestAGroupIsNotDormantWhileItsCommitMayBePendingInATransaction(t *testing.T) {
	for age, want := range map[time.Duration]int{2 * dormantAfter: 0, 2*dormantAfter + maxTransaction: 1} {
		t.Run(age.String(), func(t *testing.T) {
			r := newRig(t, Options{Budget: 1 << 20})
			r.adjust = func(s *model.Snapshot) { s.Groups[0].Type, s.Groups[0].State = model.TypeClassic, model.StateEmpty }
			commit := commitRecord("billing", 0, 100, 3)
			commit.Topic, commit.Partition, commit.Timestamp = model.OffsetsTopic, r.partition, time.Now().Add(-age)
			r.k.Begin(t, commit)
			r.catchUp()
			if got := r.reader.Dormant(model.Focus{}); len(got) != want {
				t.Errorf("%v after its commit, %v are dormant", age, got)
			}
		})
	}
}

func TestBesideTransactionsAPartitionMustBeReadBackToWhereOneCouldHaveBegun(t *testing.T) {
	now := time.Now()
	read := func(back time.Duration) model.Coverage {
		return model.Coverage{Since: now.Add(-back), ReadAt: now.Add(time.Hour)}
	}
	coverage := []model.Coverage{read(2 * dormantAfter), read(2 * dormantAfter), read(2*dormantAfter + maxTransaction)}
	d := newDormancy()
	d.note(&update{partition: 1, transactional: true}, now)
	d.note(&update{partition: 2, transactional: true}, now)
	got := d.followed(&model.Snapshot{Time: now, OffsetLog: model.OffsetLog{Coverage: coverage}})
	if want := []bool{true, false, true}; !slices.Equal(got, want) {
		t.Errorf("followed: %v, want %v", got, want)
	}
}
