package repair

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"lagtop/kafka/admin"
	"lagtop/model"
	"lagtop/model/plan"
	"lagtop/model/suggest"
)

// groupView is one look at a group.
type groupView struct {
	group *model.Group
	// commits were read after the group's members.
	commits model.Commits
	at      time.Time
}

func (v *groupView) exists() bool { return v.group.Status != model.GroupNotFound }

func (v *groupView) hidesTopics() bool {
	return v.group.MembersHidden || slices.ContainsFunc(v.group.Rows, func(row model.Row) bool { return row.Fault == model.StatusDenied })
}

// look reads a group, which need not exist. It tries once.
func (r *Repairer) look(ctx context.Context, name string) (*groupView, error) {
	group, err := r.admin.Group(ctx, name)
	if err != nil {
		return nil, err
	}
	if err := plan.Supported(group); err != nil {
		return nil, err
	}
	commits, err := r.admin.CommitsOf(ctx, group)
	return &groupView{group: group, commits: commits, at: r.now()}, err
}

func (r *Repairer) lookAtExisting(ctx context.Context, name string) (*groupView, error) {
	view, err := r.look(ctx, name)
	if err == nil && !view.exists() {
		return nil, r.unknownGroup(ctx, name)
	}
	return view, err
}

// UnknownGroupError is a name that no group of the cluster has.
type UnknownGroupError struct {
	Name, hint string
}

func (e *UnknownGroupError) Error() string {
	return fmt.Sprintf("there is no group %q%s", e.Name, e.hint)
}

func (r *Repairer) unknownGroup(ctx context.Context, name string) error {
	names, _ := r.admin.GroupNames(ctx) // they are only for the hint
	return &UnknownGroupError{Name: name, hint: suggest.Hint(name, names)}
}

// logs returns the partitions' bounds. The error names those that are unknown.
func (r *Repairer) logs(ctx context.Context, partitions []model.TopicPartition) (map[model.TopicPartition]model.Log, error) {
	logs, errs := r.admin.Logs(ctx, partitions)
	if len(errs) == 0 {
		return logs, nil
	}
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	failed := slices.SortedFunc(maps.Keys(errs), model.TopicPartition.Compare)
	return logs, fmt.Errorf("cannot read the log of %s: %s", model.FormatPartitions(failed), admin.Explain(errs[failed[0]]))
}
