package poll

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/IBM/sarama"

	"lagtop/kafka/admin"
	"lagtop/kafka/jobs"
	"lagtop/model"
)

// groupAnswers is what the coordinators said in one refresh.
type groupAnswers struct {
	focus model.Focus
	// groups has the best description of each.
	groups map[string]*admin.Description
	// listCodes has the ListGroups code of each broker that answered in time.
	listCodes map[int32]sarama.KError
}

func (a *groupAnswers) add(job *jobs.Job[admin.BrokerGroups]) {
	if job.Err != nil {
		return
	}
	if !job.Late {
		a.listCodes[job.Broker] = job.Result.ListCode
	}
	for name, group := range job.Result.Groups {
		if a.focus.Only && !slices.Contains(a.focus.Named, name) {
			continue
		}
		if group.Status == model.GroupOK {
			group.ReadAt = job.Began
			if job.Late {
				group.Status = model.GroupStale
			}
		}
		if other := a.groups[name]; other == nil || isBetter(group, other) {
			a.groups[name] = group
		}
	}
}

// complete reports whether no other broker's answer could matter.
func (a *groupAnswers) complete() bool {
	return a.focus.Only && !slices.ContainsFunc(a.focus.Named, a.lacks)
}

func (a *groupAnswers) lacks(name string) bool {
	group := a.groups[name]
	return group == nil || group.Status == model.GroupUnreachable || group.Status == model.GroupStale
}

func (r *refresh) askCoordinators(ctx context.Context) *groupAnswers {
	answers := &groupAnswers{r.focus, map[string]*admin.Description{}, map[int32]sarama.KError{}}
	r.coordinators.Collect(answers.add)
	names := r.expectedGroups()
	if r.focus.Only && len(r.previous.Groups) == 0 {
		r.askLikelyCoordinators(ctx, answers)
		names = slices.DeleteFunc(names, func(name string) bool { return !answers.lacks(name) })
	}
	for _, broker := range r.snapshot.Brokers {
		r.startCoordinator(broker.ID, r.expectedAt(broker.ID, names))
	}
	r.coordinators.WaitWithGrace(ctx, r.grace, func(int32) bool { return !answers.complete() }, answers.add)
	if answers.complete() {
		r.coordinators.Cancel()
	}
	return answers
}

// likelyCoordinatorWait is how long the likely coordinators have to answer before every broker is asked.
const likelyCoordinatorWait = 2 * time.Second

// askLikelyCoordinators spares the first refresh of named groups a connection to every broker.
func (r *refresh) askLikelyCoordinators(ctx context.Context, answers *groupAnswers) {
	byBroker := map[int32]map[string]model.GroupType{}
	for _, name := range r.focus.Named {
		broker, known := admin.LikelyCoordinator(name, r.snapshot.Topic(model.OffsetsTopic)).Get()
		if !known {
			return
		}
		if byBroker[broker] == nil {
			byBroker[broker] = map[string]model.GroupType{}
		}
		byBroker[broker][name] = ""
	}
	for broker, groups := range byBroker {
		r.startCoordinator(broker, groups)
	}
	ctx, cancel := context.WithTimeout(ctx, likelyCoordinatorWait)
	defer cancel()
	for range byBroker {
		if job := r.coordinators.Next(ctx); job != nil {
			answers.add(job)
		}
	}
}

// startCoordinator asks a broker about all its groups, or about the expected ones if only named groups are wanted.
func (r *refresh) startCoordinator(broker int32, expected map[string]model.GroupType) {
	client := r.admin
	switch {
	case !r.focus.Only:
		r.coordinators.Start(r.scope, broker, func(ctx context.Context) (admin.BrokerGroups, error) {
			return client.DescribeAllGroups(ctx, broker, expected)
		})
	case len(expected) > 0:
		r.coordinators.Start(r.scope, broker, func(ctx context.Context) (admin.BrokerGroups, error) {
			return describeNamed(ctx, client, broker, expected)
		})
	}
}

// describeNamed lists the broker's groups only for the state of a group whose members are hidden, which nothing else tells.
func describeNamed(ctx context.Context, client *admin.Client, broker int32, expected map[string]model.GroupType) (admin.BrokerGroups, error) {
	groups, err := client.DescribeGroups(ctx, broker, expected)
	hidden := slices.DeleteFunc(slices.Collect(maps.Values(groups)), func(group *admin.Description) bool { return !group.MembersHidden })
	if err != nil || len(hidden) == 0 {
		return admin.BrokerGroups{Groups: groups}, err
	}
	all, err := client.ListGroups(ctx, broker)
	for _, group := range hidden {
		if listed := all.Groups[group.Name]; listed != nil {
			group.State, group.ProtocolType = listed.State, listed.ProtocolType
		}
	}
	return admin.BrokerGroups{Groups: groups}, err
}

// expectedAt picks the groups that a broker coordinated last time, or that nobody did, with their last types.
func (r *refresh) expectedAt(broker int32, names []string) map[string]model.GroupType {
	expected := map[string]model.GroupType{}
	for _, name := range names {
		switch before := r.previous.Group(name); {
		case before == nil:
			expected[name] = ""
		case before.Status != model.GroupOK || before.Coordinator.Value == broker || r.broker(before.Coordinator.Value) == nil:
			expected[name] = before.Type
		}
	}
	return expected
}

// broker is nil for one that the cluster does not advertise.
func (r *refresh) broker(id int32) *model.Broker {
	if i := slices.IndexFunc(r.snapshot.Brokers, func(broker model.Broker) bool { return broker.ID == id }); i >= 0 {
		return &r.snapshot.Brokers[i]
	}
	return nil
}

// isBetter chooses between two brokers' descriptions of one group, as when its coordinator has just moved.
func isBetter(g, other *admin.Description) bool {
	rank := func(g *admin.Description) int {
		return slices.Index([]model.GroupStatus{model.GroupUnreachable, model.GroupNotFound, model.GroupDenied, model.GroupStale, model.GroupOK}, g.Status)
	}
	// A former coordinator takes no more commits, so it has the lower offsets.
	sumOfCommits := func(g *admin.Description) (sum int64) {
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
		cmp.Compare(sumOfCommits(g), sumOfCommits(other)),
		cmp.Compare(other.Coordinator.Value, g.Coordinator.Value),
	) > 0
}
