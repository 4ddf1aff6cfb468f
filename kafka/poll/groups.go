package poll

import (
	"context"
	"slices"
	"sync"

	"github.com/IBM/sarama"

	"lagtop/model"
)

// readGroups fills in the snapshot's groups, and returns those with new commits, whose logs are still to be read.
func (r *refresh) readGroups(ctx context.Context) []*model.Group {
	answers := r.askCoordinators(ctx)
	answers.addUnanswered()
	neverHadGroups := sync.OnceValue(func() bool { return r.neverHadGroups(ctx, answers) })
	// current points into groups, which therefore must not grow. It has room for the snapshot's Partitions too.
	all, count := answers.groups().Beside(r.previous), 0
	for range all {
		count++
	}
	groups, current := make([]model.Group, 0, count), make([]*model.Group, 0, count+1)

	goneOnce := map[string]bool{}
	for before, description := range all {
		now, listed := answers.about(before, description)
		name := now.Name
		named := slices.Contains(r.focus.Named, name)
		if r.focus.Only && !named {
			continue
		}
		remembered := before != nil && before.Described()
		exists := listed && now.Status != model.GroupNotFound
		newlyDenied := remembered && now.Status == model.GroupDenied
		switch {
		case now.Described():
			groups = append(groups, now)
			current = append(current, &groups[len(groups)-1])
			carryOver(&groups[len(groups)-1], before, r.snapshot)
		case remembered && now.Status == model.GroupUnreachable:
			groups = append(groups, staleCopy(before))
		case remembered && now.Status == model.GroupNotFound && !r.goneOnce[name]:
			goneOnce[name] = true
			groups = append(groups, staleCopy(before))
		case named && now.Status == model.GroupUnreachable && neverHadGroups():
			groups = append(groups, model.Group{Name: name, Status: model.GroupNotFound})
		case named || exists || newlyDenied:
			groups = append(groups, now)
		}
	}
	r.snapshot.Groups, r.goneOnce = groups, goneOnce
	r.reportGroups(answers.listCodes)
	return current
}

// neverHadGroups recognises a cluster with no offsets topic yet, where no broker coordinates anything.
func (r *refresh) neverHadGroups(ctx context.Context, answers *groupAnswers) bool {
	if r.snapshot.Topic(model.OffsetsTopic) != nil {
		return false
	}
	for _, broker := range r.snapshot.Brokers {
		if code, answered := answers.listCodes[broker.ID]; !answered || code != sarama.ErrNoError {
			return false
		}
	}
	for _, group := range answers.groups() {
		if group.Listed || group.Refusal() == sarama.ErrOffsetsLoadInProgress {
			return false
		}
	}
	return !r.focus.Only || r.admin.HasNoGroups(ctx, r.snapshot.Brokers)
}

func staleCopy(before *model.Group) model.Group {
	group := *before
	group.Status = model.GroupStale
	group.ShareRows(before)
	markStale(&group)
	return group
}
