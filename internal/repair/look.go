package repair

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"lagtop/kafka/admin"
	"lagtop/model"
	"lagtop/model/plan"
	"lagtop/model/suggest"
)

// groupView is one look at a group.
type groupView struct {
	// err is why the group could not be read, or has no offsets to change. The rest may then be missing.
	err   error
	group *model.Group
	// commits were read after the group's members.
	commits model.Commits
	at      time.Time
}

func (v *groupView) exists() bool { return v.group.Status != model.GroupNotFound }

func (v *groupView) hidesTopics() bool {
	return v.group.MembersHidden || slices.ContainsFunc(v.group.Rows, func(row model.Row) bool { return row.Fault == model.StatusDenied })
}

// look reads groups, which need not exist, all at once. It tries once.
func (r *Repairer) look(ctx context.Context, names []string) (map[string]*groupView, error) {
	groups, failures, err := r.admin.Groups(ctx, names)
	if err != nil {
		return nil, err
	}
	views := make(map[string]*groupView, len(names))
	var supported []*model.Group
	for _, name := range names {
		view := &groupView{group: groups[name], err: failures[name]}
		views[name] = view
		if view.err == nil {
			view.err = plan.Supported(view.group)
		}
		if view.err == nil {
			supported = append(supported, view.group)
		}
	}
	commits, err := r.admin.CommitsOfAll(ctx, supported)
	if err != nil {
		return nil, err
	}
	now := r.now()
	for name, view := range views {
		view.commits, view.at = commits[name], now
	}
	return views, nil
}

// UnknownGroupError is a name that no group of the cluster has.
type UnknownGroupError struct {
	Name, hint string
}

func (e *UnknownGroupError) Error() string {
	return fmt.Sprintf("there is no group %q%s", e.Name, e.hint)
}

// hints word the errors for names that do not exist. However many there are, the cluster's own are listed once.
type hints struct{ groups, topics func() []string }

func (r *Repairer) newHints(ctx context.Context) hints {
	once := func(list func(context.Context) ([]string, error)) func() []string {
		return sync.OnceValue(func() []string {
			names, _ := list(ctx) // without them there is just no hint
			return names
		})
	}
	return hints{once(r.admin.GroupNames), once(r.admin.TopicNames)}
}

func (h hints) unknownGroup(name string) error {
	return &UnknownGroupError{Name: name, hint: suggest.Hint(name, h.groups())}
}

func (h hints) unknownTopic(name string) error {
	return fmt.Errorf("there is no topic %q that you may describe%s", name, suggest.Hint(name, h.topics()))
}

// requireExisting is the view's error, or that there is no such group.
func (h hints) requireExisting(view *groupView) error {
	if view.err == nil && !view.exists() {
		return h.unknownGroup(view.group.Name)
	}
	return view.err
}

// logs are the bounds of the partitions of all groups of a change.
type logs struct {
	bounds map[model.TopicPartition]model.Log
	errs   map[model.TopicPartition]error
}

func (r *Repairer) readLogs(ctx context.Context, partitions []model.TopicPartition) (logs, error) {
	bounds, errs := r.admin.Logs(ctx, distinct(partitions))
	if len(errs) > 0 && ctx.Err() != nil {
		return logs{}, context.Cause(ctx)
	}
	return logs{bounds, errs}, nil
}

// failure names those of a group's sorted partitions whose bounds are unknown. A delete needs none.
func (l logs) failure(request *plan.Request, partitions []model.TopicPartition) error {
	failed := slices.DeleteFunc(slices.Clone(partitions), func(p model.TopicPartition) bool { return l.errs[p] == nil })
	if len(failed) == 0 || request.Mode == plan.Delete {
		return nil
	}
	return fmt.Errorf("cannot read the log of %s: %s", model.FormatPartitions(failed), admin.Explain(l.errs[failed[0]]))
}

func distinct(partitions []model.TopicPartition) []model.TopicPartition {
	return slices.Compact(slices.SortedFunc(slices.Values(partitions), model.TopicPartition.Compare))
}
