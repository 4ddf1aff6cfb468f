package poll

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/IBM/sarama"

	"lagtop/kafka/admin"
	"lagtop/kafka/jobs"
	"lagtop/model"
)

// groupAnswers is what the coordinators said in one refresh.
type groupAnswers struct {
	focus model.Focus
	// descriptions has the best of each group, in order, once it is merged. Until then it has what each broker said.
	descriptions admin.Descriptions
	merged       bool
	// dormant has, for each broker that answered in time, the groups that it need not have read.
	dormant map[int32]*dormantGroups
	// listCodes has the ListGroups code of each broker that answered in time.
	listCodes map[int32]sarama.KError
}

type dormantGroups struct {
	names  model.Walk[string]
	readAt time.Time
}

// groups has the best description of each.
func (a *groupAnswers) groups() admin.Descriptions {
	if !a.merged {
		slices.SortFunc(a.descriptions, byNameAndBestFirst)
		a.descriptions, a.merged = slices.CompactFunc(a.descriptions, func(g, other *admin.Description) bool { return g.Name == other.Name }), true
	}
	return a.descriptions
}

// about is the best that was said of a group, and whether a broker listed it. One of before and description may be nil. Groups must come in order.
func (a *groupAnswers) about(before *model.Group, description *admin.Description) (group model.Group, listed bool) {
	if wasRead := description != nil && description.Status == model.GroupOK; !wasRead && before != nil {
		if dormant := a.dormant[before.Coordinator.Value]; dormant != nil && dormant.names.To(before.Name) != nil {
			group = *before
			group.ReadAt = dormant.readAt
			group.ShareRows(before)
			return group, true
		}
	}
	if description == nil {
		return unreachable(before.Name), false
	}
	return description.Group, description.Listed
}

func unreachable(name string) model.Group {
	return model.Group{Name: name, Status: model.GroupUnreachable}
}

// addUnanswered accounts for the named groups of which no broker has said anything.
func (a *groupAnswers) addUnanswered() {
	answered := a.groups()
	for _, name := range a.focus.Named {
		if answered.Named(name) == nil {
			a.descriptions, a.merged = append(a.descriptions, &admin.Description{Group: unreachable(name)}), false
		}
	}
}

func (a *groupAnswers) add(job *jobs.Job[admin.BrokerGroups]) {
	if job.Err != nil {
		return
	}
	if !job.Late {
		a.listCodes[job.Broker] = job.Result.ListCode
		a.dormant[job.Broker] = &dormantGroups{model.WalkNames(job.Result.StillDormant), job.Began}
	}
	for _, group := range job.Result.Groups {
		if a.focus.Only && !slices.Contains(a.focus.Named, group.Name) {
			continue
		}
		if group.Status == model.GroupOK {
			group.ReadAt = job.Began
			if job.Late {
				group.Status = model.GroupStale
			}
		}
		a.descriptions, a.merged = append(a.descriptions, group), false
	}
}

// complete reports whether no other broker's answer could matter.
func (a *groupAnswers) complete() bool {
	return a.focus.Only && !slices.ContainsFunc(a.focus.Named, a.lacks)
}

func (a *groupAnswers) lacks(name string) bool {
	group := a.groups().Named(name)
	return group == nil || group.Status == model.GroupUnreachable || group.Status == model.GroupStale
}

func (r *refresh) askCoordinators(ctx context.Context) *groupAnswers {
	answers := &groupAnswers{focus: r.focus, dormant: map[int32]*dormantGroups{}, listCodes: map[int32]sarama.KError{}}
	r.coordinators.Collect(answers.add)
	if r.focus.Only {
		r.startNamed(ctx, answers)
	} else {
		r.startAll()
	}
	r.coordinators.WaitWithGrace(ctx, r.grace, func(int32) bool { return !answers.complete() }, answers.add)
	if answers.complete() {
		r.coordinators.Cancel()
	}
	return answers
}

// startAll asks each broker about all its groups.
func (r *refresh) startAll() {
	client, expected := r.admin, map[int32][]admin.Expected{}
	for _, broker := range r.snapshot.Brokers {
		expected[broker.ID] = make([]admin.Expected, 0, len(r.previous.Groups)/len(r.snapshot.Brokers)*9/8)
	}
	dormant := model.WalkNames(r.focus.Dormant)
	for i := range r.previous.Groups {
		if before := &r.previous.Groups[i]; before.Described() {
			for _, broker := range r.brokersFor(before) {
				expected[broker.ID] = append(expected[broker.ID], admin.Expected{Group: before, Dormant: dormant.To(before.Name) != nil})
			}
		}
	}
	for _, name := range r.focus.Named {
		if before := r.previous.Group(name); before == nil || !before.Described() {
			for _, broker := range r.snapshot.Brokers {
				expected[broker.ID] = admin.ExpectName(expected[broker.ID], name)
			}
		}
	}
	for _, broker := range r.snapshot.Brokers {
		r.coordinators.Start(r.scope, broker.ID, func(ctx context.Context) (admin.BrokerGroups, error) {
			return client.DescribeAllGroups(ctx, broker.ID, expected[broker.ID])
		})
	}
}

// startNamed asks only about the named groups.
func (r *refresh) startNamed(ctx context.Context, answers *groupAnswers) {
	names := r.focus.Named
	if len(r.previous.Groups) == 0 {
		r.askLikelyCoordinators(ctx, answers)
		names = slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !answers.lacks(name) })
	}
	byBroker := groupTypes{}
	for _, name := range names {
		before := cmp.Or(r.previous.Group(name), &model.Group{})
		for _, broker := range r.brokersFor(before) {
			byBroker.add(broker.ID, name, before.Type)
		}
	}
	r.startDescribing(byBroker)
}

// groupTypes has the groups to ask each broker about, with the types that they last had.
type groupTypes map[int32]map[string]model.GroupType

func (t groupTypes) add(broker int32, name string, last model.GroupType) {
	if t[broker] == nil {
		t[broker] = map[string]model.GroupType{}
	}
	t[broker][name] = last
}

// likelyCoordinatorWait is how long the likely coordinators have to answer before every broker is asked.
const likelyCoordinatorWait = 2 * time.Second

// askLikelyCoordinators spares the first refresh of named groups a connection to every broker.
func (r *refresh) askLikelyCoordinators(ctx context.Context, answers *groupAnswers) {
	byBroker := groupTypes{}
	for _, name := range r.focus.Named {
		broker, known := admin.LikelyCoordinator(name, r.snapshot.Topic(model.OffsetsTopic)).Get()
		if !known {
			return
		}
		byBroker.add(broker, name, "")
	}
	r.startDescribing(byBroker)
	ctx, cancel := context.WithTimeout(ctx, likelyCoordinatorWait)
	defer cancel()
	for range byBroker {
		if job := r.coordinators.Next(ctx); job != nil {
			answers.add(job)
		}
	}
}

func (r *refresh) startDescribing(byBroker groupTypes) {
	client := r.admin
	for broker, groups := range byBroker {
		r.coordinators.Start(r.scope, broker, func(ctx context.Context) (admin.BrokerGroups, error) {
			return describeNamed(ctx, client, broker, groups)
		})
	}
}

// describeNamed lists the broker's groups only for the state of a group whose members are hidden, which nothing else tells.
func describeNamed(ctx context.Context, client *admin.Client, broker int32, expected map[string]model.GroupType) (admin.BrokerGroups, error) {
	groups, err := client.DescribeGroups(ctx, broker, expected)
	hidden := groups.Where(func(group *admin.Description) bool { return group.MembersHidden })
	if err != nil || len(hidden) == 0 {
		return admin.BrokerGroups{Groups: groups}, err
	}
	all, err := client.ListGroups(ctx, broker)
	for _, group := range hidden {
		if listed := all.Groups.Named(group.Name); listed != nil {
			group.State, group.ProtocolType = listed.State, listed.ProtocolType
		}
	}
	return admin.BrokerGroups{Groups: groups}, err
}

// brokersFor is the broker that coordinated a group last time, or all of them if none did.
func (r *refresh) brokersFor(before *model.Group) []model.Broker {
	if i := r.brokerIndex(before.Coordinator.Value); i >= 0 && before.Status == model.GroupOK {
		return r.snapshot.Brokers[i : i+1]
	}
	return r.snapshot.Brokers
}

// brokerIndex is -1 for one that the cluster does not advertise.
func (r *refresh) brokerIndex(id int32) int {
	return slices.IndexFunc(r.snapshot.Brokers, func(broker model.Broker) bool { return broker.ID == id })
}

// byNameAndBestFirst chooses between two brokers' descriptions of one group, as when its coordinator has just moved.
func byNameAndBestFirst(g, other *admin.Description) int {
	if order := strings.Compare(g.Name, other.Name); order != 0 {
		return order
	}
	rank := func(g *admin.Description) int {
		return slices.Index([]model.GroupStatus{model.GroupUnreachable, model.GroupNotFound, model.GroupDenied, model.GroupStale, model.GroupOK}, g.Status)
	}
	// A former coordinator takes no more commits, so it has the lower offsets.
	sumOfCommits := func(g *admin.Description) (sum int64) {
		for i := range g.Rows {
			sum += g.Rows[i].Committed.Value()
		}
		return sum
	}
	listed := func(g *admin.Description) int {
		if g.Listed {
			return 1
		}
		return 0
	}
	return cmp.Or(
		cmp.Compare(rank(other), rank(g)),
		cmp.Compare(listed(other), listed(g)),
		cmp.Compare(sumOfCommits(other), sumOfCommits(g)),
		cmp.Compare(g.Coordinator.Value, other.Coordinator.Value),
	)
}
