package poll

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/IBM/sarama"

	"lagtop/kafka/admin"
	"lagtop/model"
)

// readGroups fills in the snapshot's groups, and returns those with new commits, whose logs are still to be read.
func (r *refresh) readGroups(ctx context.Context) (current []*model.Group) {
	readings, listCodes := r.askCoordinators(ctx)
	names := slices.AppendSeq(r.sought(), maps.Keys(readings))
	slices.Sort(names)
	names = slices.Compact(names)

	doubted := map[string]bool{}
	r.snapshot.Groups = make([]model.Group, 0, len(names))
	for _, name := range names {
		said, before := readings[name], r.previous.Group(name)
		if said == nil {
			said = &admin.Description{Group: unread(name, model.GroupUnreachable)}
		}
		named := slices.Contains(r.focus.Named, name)
		remembered := before != nil && before.Described()
		switch {
		case said.Described():
			carryOver(&said.Group, before, r.snapshot)
			r.snapshot.Groups = append(r.snapshot.Groups, said.Group)
			current = append(current, &r.snapshot.Groups[len(r.snapshot.Groups)-1])
		case remembered && said.Status == model.GroupUnreachable:
			r.snapshot.Groups = append(r.snapshot.Groups, staleCopy(before))
		case remembered && said.Status == model.GroupNotFound && !r.doubted[name]:
			doubted[name] = true
			r.snapshot.Groups = append(r.snapshot.Groups, staleCopy(before))
		case named && said.Status == model.GroupUnreachable && r.neverHadGroups(readings, listCodes):
			r.snapshot.Groups = append(r.snapshot.Groups, unread(name, model.GroupNotFound))
		case named || said.Listed && said.Status != model.GroupNotFound || remembered && said.Status == model.GroupDenied:
			r.snapshot.Groups = append(r.snapshot.Groups, said.Group)
		}
	}
	r.doubted = doubted
	r.reportGroups(listCodes)
	return current
}

// sought names the groups to account for, whether or not a broker lists them.
func (r *refresh) sought() []string {
	names := slices.Clone(r.focus.Named)
	for i := range r.previous.Groups {
		if group := &r.previous.Groups[i]; !r.focus.Only && group.Described() {
			names = append(names, group.Name)
		}
	}
	return names
}

// askCoordinators returns the best word on each group, and the ListGroups code of each broker that answered in time.
func (r *refresh) askCoordinators(ctx context.Context) (descriptions, map[int32]sarama.KError) {
	readings, listCodes := descriptions{}, map[int32]sarama.KError{}
	take := func(job *errand[admin.BrokerGroups]) {
		if !job.late {
			listCodes[job.broker] = job.answer.ListCode
		}
		for name, group := range job.answer.Groups {
			if r.focus.Only && !slices.Contains(r.focus.Named, name) {
				continue
			}
			if group.Status == model.GroupOK {
				group.ReadAt = job.began
				if job.late {
					group.Status = model.GroupStale
				}
			}
			if other := readings[name]; other == nil || outranks(group, other) {
				readings[name] = group
			}
		}
	}
	r.coordinators.arrived(take)

	sought, only := r.sought(), r.focus.Only
	for _, broker := range r.snapshot.Brokers {
		if expected := r.expectedAt(broker.ID, sought); !only || len(expected) > 0 {
			r.coordinators.start(r.scope, broker.ID, func(ctx context.Context) (admin.BrokerGroups, error) {
				return r.admin.DescribeAllGroups(ctx, broker.ID, expected)
			})
		}
	}
	unsettled := func(name string) bool {
		group := readings[name]
		return group == nil || group.Status == model.GroupUnreachable || group.Status == model.GroupStale
	}
	needed := func(int32) bool { return !only || slices.ContainsFunc(r.focus.Named, unsettled) }
	r.coordinators.await(ctx, r.patience, needed, take)
	if !needed(0) {
		r.coordinators.abandon()
	}
	return readings, listCodes
}

// expectedAt picks the groups that a broker coordinated last time, or that nobody did.
func (r *refresh) expectedAt(broker int32, names []string) map[string]model.GroupType {
	expected := map[string]model.GroupType{}
	for _, name := range names {
		switch before := r.previous.Group(name); {
		case before == nil:
			expected[name] = model.TypeClassic
		case before.Status != model.GroupOK || before.Coordinator.Value == broker || !r.advertises(before.Coordinator.Value):
			expected[name] = cmp.Or(before.Type, model.TypeClassic)
		}
	}
	return expected
}

func (r *refresh) advertises(id int32) bool {
	return slices.ContainsFunc(r.snapshot.Brokers, func(broker model.Broker) bool { return broker.ID == id })
}

// neverHadGroups recognises a cluster with no offsets topic yet, where no broker coordinates anything.
func (r *refresh) neverHadGroups(readings descriptions, listCodes map[int32]sarama.KError) bool {
	for _, broker := range r.snapshot.Brokers {
		if code, answered := listCodes[broker.ID]; !answered || code != sarama.ErrNoError {
			return false
		}
	}
	for _, group := range readings {
		if group.Listed || group.Refusal() == sarama.ErrOffsetsLoadInProgress {
			return false
		}
	}
	return r.snapshot.Topic(model.OffsetsTopic) == nil
}

func staleCopy(before *model.Group) model.Group {
	group := *before
	group.Status = model.GroupStale
	group.Rows = slices.Clone(before.Rows)
	for i := range group.Rows {
		group.Rows[i].Stale = true
	}
	return group
}

type descriptions map[string]*admin.Description

func unread(name string, status model.GroupStatus) model.Group {
	return model.Group{Name: name, Status: status}
}

// outranks chooses between two brokers' word on one group, as when its coordinator has just moved.
func outranks(g, other *admin.Description) bool {
	rank := func(g *admin.Description) int {
		return slices.Index([]model.GroupStatus{model.GroupUnreachable, model.GroupNotFound, model.GroupDenied, model.GroupStale, model.GroupOK}, g.Status)
	}
	// A deposed coordinator takes no more commits, so it has the lower offsets.
	progress := func(g *admin.Description) (sum int64) {
		for i := range g.Rows {
			sum += g.Rows[i].Committed.Value
		}
		return sum
	}
	if g.Listed != other.Listed && g.Status == other.Status {
		return g.Listed
	}
	return cmp.Or(
		cmp.Compare(rank(g), rank(other)),
		cmp.Compare(progress(g), progress(other)),
		cmp.Compare(other.Coordinator.Value, g.Coordinator.Value),
	) > 0
}
