package write

import (
	"context"
	"maps"
	"slices"
	"time"

	"lagtop/model"
)

// readBackGrace is how long the read-back of a write that is in doubt may go on after its context has ended.
const readBackGrace = 2 * time.Second

func withGrace(ctx context.Context) (context.Context, context.CancelFunc) {
	extended, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() { time.AfterFunc(readBackGrace, cancel) })
	return extended, func() { stop(); cancel() }
}

// readBack adds what the coordinator holds now to the results. A write that is in doubt counts as
// stored if that is what was wanted. A partition that is not in wanted was to have no commit.
func (w *Writer) readBack(ctx context.Context, group string, got answers, wanted model.Commits) []model.WriteResult {
	if len(got) == 0 {
		return nil
	}
	if got.anyInDoubt() {
		var cancel context.CancelFunc
		ctx, cancel = withGrace(ctx)
		defer cancel()
	}
	results := got.results()
	stored, err := w.admin.Commits(ctx, group)
	if err != nil {
		return results
	}
	for i := range results {
		r := &results[i]
		r.ReadBack, r.Stored = true, stored.At(r.TopicPartition)
		if r.Outcome == model.WriteUnknown && sameCommit(r.Stored, wanted.At(r.TopicPartition)) {
			r.Outcome, r.Err = model.WriteStored, nil
		}
	}
	return results
}

// sameCommit leaves out the leader epoch, which not every server keeps.
func sameCommit(a, b model.Maybe[model.Commit]) bool {
	return a.Known == b.Known && a.Value.Offset == b.Value.Offset && a.Value.Metadata == b.Value.Metadata
}

// isGone reports whether the coordinator says that there is no such group.
func (w *Writer) isGone(ctx context.Context, name string) bool {
	ctx, cancel := withGrace(ctx)
	defer cancel()
	var group *model.Group
	err := w.admin.Retry(ctx, func() (err error) {
		group, err = w.admin.Group(ctx, name)
		return err
	})
	return err == nil && group.Status == model.GroupNotFound
}

func (a answers) anyInDoubt() bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(a)), func(err error) bool { return OutcomeOf(err) == model.WriteUnknown })
}

// results are sorted.
func (a answers) results() (results []model.WriteResult) {
	for _, p := range slices.SortedFunc(maps.Keys(a), model.TopicPartition.Compare) {
		results = append(results, model.WriteResult{TopicPartition: p, Outcome: OutcomeOf(a[p]), Err: a[p]})
	}
	return results
}
