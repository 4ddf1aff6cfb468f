package repair

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"lagtop/internal/testkit/kafkatest"
	"lagtop/model"
	"lagtop/model/plan"
	"lagtop/model/selector"
)

// withGroups adds stopped groups at 10, and names them after billing.
func (f *fixture) withGroups(count int) []string {
	names := []string{"billing"}
	for i := range count {
		names = append(names, fmt.Sprintf("g-%03d", i))
		f.k.Commit(f.t, names[i+1], "orders", 10)
	}
	return names
}

func (f *fixture) previewAll(request plan.Request, groups []string) plan.Plans {
	f.t.Helper()
	plans, err := f.Preview(f.t.Context(), request.For(groups...)...)
	if err != nil {
		f.t.Fatal(err)
	}
	return plans
}

// at names the groups whose commit on orders/0 is that offset.
func (f *fixture) at(offset int64, groups []string) []string {
	return slices.DeleteFunc(slices.Clone(groups), func(group string) bool { return f.k.Committed(f.t, group, "orders", 0) != offset })
}

func (f *fixture) undoChange(number int64, except ...string) {
	f.t.Helper()
	result, err := f.Run(f.t.Context(), Command{
		Request: plan.Request{Mode: plan.Undo, Number: number}, Groups: Groups{Selector: selector.Selector{Except: except}},
		Execute: true, Progress: func(string) {}, Previewed: func(plan.Plans) error { return nil },
	})
	if err != nil || result.Failure != nil || !result.Outcomes.Complete() {
		f.t.Fatalf("%v, %+v", err, result)
	}
}

func TestManyGroupsAreCheckedInAsFewRequestsAsTwo(t *testing.T) {
	f := newFixture(t, 1)
	groups := f.withGroups(60)
	plans := f.previewAll(shift(1), groups)
	var writing atomic.Bool
	var before atomic.Int32
	f.proxy.Intercept(func(r kafkatest.Request) kafkatest.Verdict {
		if r.Key == kmsg.OffsetCommit && !writing.Swap(true) {
			if entries, _, _ := f.journal.Load().Entries(); len(entries) != len(groups) || entries[60].ID != 1 {
				t.Errorf("before the first write the journal has %d entries", len(entries))
			}
		}
		if !writing.Load() && r.Key != kmsg.ApiVersions {
			before.Add(1)
		}
		return kafkatest.Forward
	})
	outcomes, err := f.Apply(t.Context(), plans, 0, func(string) {})
	if err != nil || !outcomes.Complete() || len(f.at(11, groups)) != len(groups) || before.Load() > 15 {
		t.Fatalf("%v after %d requests: %v", err, before.Load(), outcomes)
	}
	f.execute(plan.Request{Group: "g-007", Mode: plan.Undo})
	if back := f.at(10, groups); !slices.Equal(back, []string{"g-007"}) {
		t.Errorf("undoing one group took back %q", back)
	}
	f.undoChange(1, "billing")
	if left := f.at(11, groups); !slices.Equal(left, []string{"billing"}) {
		t.Errorf("the undo left %q", left)
	}
}

func TestOneGroupInTheWayStopsAll(t *testing.T) {
	f := newFixture(t, 1)
	groups := f.withGroups(3)
	plans := f.previewAll(shift(1), groups)
	leave := f.join()
	_, err := f.Apply(t.Context(), plans, 0, func(string) {})
	f.wantError(err, "1 of 4 groups", "billing: the group has 1 member")
	if entries, _, _ := f.journal.Load().Entries(); len(entries) > 0 || len(f.at(10, groups)) != 4 {
		t.Fatalf("something was written: %v", entries)
	}
	if _, err := f.Apply(t.Context(), plans, time.Hour, func(string) { leave() }); err != nil || len(f.at(11, groups)) != 4 {
		t.Errorf("after waiting: %v", err)
	}

	request := shift(1)
	_, err = f.Preview(t.Context(), request.For("absent", "billing", "missing")...)
	if errs, ok := errors.AsType[*plan.GroupErrors](err); !ok || !slices.Equal(errs.Groups, []string{"absent", "missing"}) {
		t.Errorf("got %v", err)
	}
}

func TestAnInterruptedChangeSaysWhatItChangedAndIsUndone(t *testing.T) {
	f := newFixture(t, 1)
	groups := f.withGroups(30)
	plans := f.previewAll(plan.Request{Mode: plan.Delete}, groups)
	ctx, interrupt := context.WithCancel(t.Context())
	f.before(kmsg.DeleteGroups, interrupt)
	outcomes, err := f.Apply(ctx, plans, 0, func(string) {})
	if err != nil {
		t.Fatal(err)
	}
	kept := f.at(10, groups)
	for _, o := range outcomes {
		if o.Changed() == slices.Contains(kept, o.Plan.Group) {
			t.Errorf("%s: %s", o.Plan.Group, o.Summary())
		}
	}
	f.wantError(errors.New(outcomes.Summary()), "Only partly done", fmt.Sprintf("%d groups not changed", len(kept)))
	f.undoChange(1)
	if back := f.at(10, groups); len(back) != len(groups) {
		t.Errorf("only %q are back", back)
	}
}

func TestGroupsWhoseCheckGrewOldAreCheckedAgain(t *testing.T) {
	f := newFixture(t, 1)
	groups := f.withGroups(3 * maxWritesAtOnce)
	plans := f.previewAll(shift(1), groups)
	// The first look is good for a moment only, which the first writes outlast.
	const moment = 500 * time.Millisecond
	f.skew.Store(int64(moment - kafkatest.Timeout))
	for _, p := range plans {
		p.Activity = plan.Activity{HadMembers: true}
	}
	stale := time.After(moment + 100*time.Millisecond)
	f.before(kmsg.OffsetCommit, func() { <-stale })
	outcomes, err := f.Apply(t.Context(), plans, 0, func(string) {})
	if err != nil || !outcomes.Complete() || len(f.at(11, groups)) != len(groups) {
		t.Errorf("%v: %v", err, outcomes.Summary())
	}
}

func TestAGroupChosenAsIdleIsNotWaitedFor(t *testing.T) {
	f := newFixture(t, 1)
	plans := f.previewAll(plan.Request{Mode: plan.Delete, OnlyIfIdle: true}, f.withGroups(1))
	f.k.Commit(t, "g-000", "orders", 12)
	_, err := f.Apply(t.Context(), plans, time.Hour, func(string) {})
	f.wantError(err, "g-000: the group is no longer idle")
	f.wantOffsets(10)
}

func TestAGroupWithNothingToChangeMayRun(t *testing.T) {
	f := newFixture(t, 1)
	groups := f.withGroups(1)
	f.k.Commit(t, "billing", "orders", 0)
	f.join()
	request := plan.Request{Mode: plan.ToTime, Time: time.Now().Add(time.Hour), Forward: plan.RewindOnly, Topics: []model.Selection{{Topic: "orders"}}}
	rewind := plan.Request{Group: "g-000", Mode: plan.ToEarliest}
	outcomes, err := f.Apply(t.Context(), plan.Plans{f.previewAll(request, groups)[0], f.preview(rewind)}, 0, func(string) {})
	if err != nil || !outcomes.Complete() || len(f.at(0, groups)) != 2 {
		t.Errorf("%v: %v", err, outcomes)
	}
}
