package repair

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"lagtop/model"
	"lagtop/model/plan"
)

// Exported is groups' commits.
type Exported struct {
	Commits map[string]model.Commits
	// Missing says what could not be read, or is nil.
	Missing error
}

// Export returns groups' commits on the topics, or on all if none is named, whether or not they are running.
// A group that has none is passed over, unless it was named.
func (r *Repairer) Export(ctx context.Context, groups Groups, topics []model.Selection) (Exported, error) {
	names, err := groups.choose(func() ([]string, error) { return r.admin.AllGroupNames(ctx) })
	if err != nil {
		return Exported{}, err
	}
	views, err := r.look(ctx, names)
	if err != nil {
		return Exported{}, err
	}
	exported, request, hints := Exported{Commits: map[string]model.Commits{}}, plan.Request{Topics: topics}, r.newHints(ctx)
	var missing []error
	for _, name := range names {
		view, named := views[name], slices.Contains(groups.Names, name)
		maps.DeleteFunc(view.commits, func(p model.TopicPartition, _ model.Commit) bool { return !request.Selects(p) })
		denied := view.group != nil && view.group.Status == model.GroupDenied
		unreadable := view.err != nil && (named || denied)
		switch {
		case view.group == nil:
			missing = append(missing, fmt.Errorf("reading group %q: %w", name, view.err))
		case unreadable, named && !view.exists():
			missing = append(missing, hints.requireExisting(view))
		case view.err == nil && len(topics) == 0 && view.hidesTopics():
			missing = append(missing, fmt.Errorf("the export is incomplete: group %q also reads topics that you may not describe", name))
		case named && len(view.commits) == 0:
			missing = append(missing, fmt.Errorf("group %q has no such offsets to export", name))
		}
		if len(view.commits) > 0 {
			exported.Commits[name] = view.commits
		}
	}
	exported.Missing = errors.Join(missing...)
	if exported.Missing == nil && len(exported.Commits) == 0 {
		exported.Missing = errors.New("the groups have no such offsets to export")
	}
	return exported, nil
}
