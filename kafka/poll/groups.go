package poll

import (
	"context"
	"slices"
	"sync"

	"github.com/IBM/sarama"

	"lagtop/kafka/admin"
	"lagtop/model"
)

// readGroups fills in the snapshot's groups, and returns those with new commits, whose logs are still to be read.
func (r *refresh) readGroups(ctx context.Context) []*model.Group {
	answers := r.askCoordinators(ctx)
	names := r.expectedGroups()
	for name, description := range answers.groups {
		if mayBeNew := description.Before.Group == nil || description.Status != model.GroupOK; mayBeNew {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	names = slices.Compact(names)
	previous := r.previous.WalkGroups()
	neverHadGroups := sync.OnceValue(func() bool { return r.neverHadGroups(ctx, answers) })

	goneOnce := map[string]bool{}
	r.digests = make([]admin.Digest, 0, len(names))
	groups, current := make([]model.Group, 0, len(names)), make([]*model.Group, 0, len(names))
	for _, name := range names {
		now, listed, digest := model.Group{Name: name, Status: model.GroupUnreachable}, false, admin.Digest(0)
		if description := answers.groups[name]; description != nil {
			now, listed, digest = description.Group, description.Listed, description.Digest
		}
		before := previous.To(name)
		named := slices.Contains(r.focus.Named, name)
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
		if len(r.digests) < len(groups) {
			r.digests = append(r.digests, digest)
		}
	}
	r.snapshot.Groups, r.goneOnce = groups, goneOnce
	r.reportGroups(answers.listCodes)
	return current
}

// expectedGroups names the groups to account for, whether or not a broker lists them.
func (r *refresh) expectedGroups() []string {
	names := make([]string, 0, len(r.previous.Groups)+len(r.focus.Named))
	for i := range r.previous.Groups {
		if group := &r.previous.Groups[i]; !r.focus.Only && group.Described() {
			names = append(names, group.Name)
		}
	}
	return append(names, r.focus.Named...)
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
	for _, group := range answers.groups {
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
