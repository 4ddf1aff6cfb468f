package consume

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"lagtop/internal/background/wait"
	"lagtop/kafka/admin"
	"lagtop/kafka/member"
	"lagtop/model"
	"lagtop/model/consumer"
)

// planJoin says what joining a group would mean, or why lagtop refuses to.
func (c *Client) planJoin(ctx context.Context, name string) (consumer.JoinPlan, error) {
	if c.readOnly != nil {
		return consumer.JoinPlan{}, c.readOnly
	}
	options := &c.options
	group, err := c.settledGroup(ctx, name)
	if err == nil {
		err = options.mayJoin(group, "")
	}
	if err == nil {
		err = c.mayDescribeTopics(ctx, group)
	}
	if err != nil {
		return consumer.JoinPlan{}, err
	}
	plan := consumer.JoinPlan{
		Group: name, Subscription: strings.Join(options.describeTopics(true), ", "), IdleLimit: options.Settings.MaxPollInterval,
		Members: options.otherMembers(group, ""),
	}
	plan.Applications = len(applications(plan.Members))
	if group.Status == model.GroupNotFound {
		plan.Warnings = append(plan.Warnings, fmt.Sprintf("Group %s does not exist, and joining creates it%s", name, cmp.Or(c.groupHint(ctx, name), ".")))
	}
	offered := options.Settings.Assignors
	if len(offered) == 0 {
		// With all of them, whichever the application brings will do.
		offered = member.Assignors()
	}
	inUse := member.Assignor(group.Assignor)
	switch {
	case len(plan.Members) == 0 || group.Type != model.TypeClassic:
	case slices.Contains(offered, inUse):
		plan.Assignors = []string{group.Assignor}
	case len(options.Settings.Assignors) == 0:
		return consumer.JoinPlan{}, fmt.Errorf("the members of %s use the assignor %q, which lagtop lacks, so joining would change how they share their work", name, group.Assignor)
	default:
		plan.Warnings = append(plan.Warnings, fmt.Sprintf("The members use %s, which partition.assignment.strategy leaves out: they will change assignor, or the join will be refused.", group.Assignor))
	}
	for _, assignor := range offered {
		if !slices.Contains(plan.Assignors, string(assignor)) {
			plan.Assignors = append(plan.Assignors, string(assignor))
		}
	}
	return plan, nil
}

// hidesSubscriptions reports whether a group is in a classic rebalance, during which Kafka names neither assignor nor subscriptions.
func hidesSubscriptions(group *model.Group) bool {
	return group.Type == model.TypeClassic && group.State.Rebalancing() && len(group.Members) > 0
}

// rebalancePause is the time between looks at a group that is rebalancing.
const rebalancePause = 250 * time.Millisecond

func (c *Client) settledGroup(ctx context.Context, name string) (*model.Group, error) {
	for began := time.Now(); ; {
		group, err := c.describeGroup(ctx, name)
		switch {
		case err != nil || !hidesSubscriptions(group):
			return group, err
		case time.Since(began) > c.Timeout():
			return nil, fmt.Errorf("%s is rebalancing, so lagtop cannot tell what its members read; try again when it has settled", name)
		}
		if err := wait.For(ctx, rebalancePause); err != nil {
			return nil, err
		}
	}
}

// mayJoin says why lagtop must not be a member of the group, whatever the user agrees to.
func (o *Options) mayJoin(group *model.Group, ownID string) error {
	switch {
	case group.Status == model.GroupNotFound:
		return nil
	case group.Type == model.TypeStreams || group.Type == model.TypeShare:
		return member.Final(fmt.Sprintf("%s is a %s group, which a consumer cannot join", group.Name, group.Type))
	case group.Assignor == streamsAssignor:
		return member.Final(group.Name + " is a Kafka Streams application's group, which a consumer cannot join")
	case !group.Consumes():
		return member.Final(fmt.Sprintf("%s is a group of protocol type %q, whose members do not read partitions", group.Name, group.ProtocolType))
	case group.MembersHidden:
		return member.Final(group.Name + " reads a topic that this user may not describe")
	}
	for _, other := range o.otherMembers(group, ownID) {
		if id := o.Settings.InstanceID; id != "" && other.InstanceID == model.Some(id) {
			return member.Final(fmt.Sprintf("group.instance.id %q is held by %s, which joining would throw out; choose another, or if that member has died wait for its session to end",
				id, consumer.ListMembers([]model.Member{other}, 1)))
		}
	}
	return nil
}

// mayStay is mayJoin, and without the user's consent to share also refuses an application's company.
func (o *Options) mayStay(group *model.Group, ownID string, share bool) error {
	if err := o.mayJoin(group, ownID); err != nil {
		return err
	}
	if arrived := applications(o.otherMembers(group, ownID)); len(arrived) > 0 && !share {
		return member.Final(consumer.ListMembers(arrived, 2) + " joined, and lagtop does not take partitions from an application")
	}
	return nil
}

// streamsAssignor is what Kafka Streams calls its assignor in a classic group.
const streamsAssignor = "stream"

func (c *Client) mayDescribeTopics(ctx context.Context, group *model.Group) error {
	names := c.options.namedTopics()
	for i := range group.Members {
		if group.Members[i].Unreadable {
			return fmt.Errorf("lagtop cannot read the subscription of %s, and could not give it its share", consumer.ListMembers(group.Members[i:i+1], 1))
		}
		names = append(names, group.Members[i].Topics...)
	}
	if len(names) == 0 {
		return nil
	}
	slices.Sort(names)
	names = slices.Compact(names)
	metadata, err := c.admin.Metadata(ctx, names...)
	if err != nil {
		return err
	}
	for _, name := range names {
		if admin.Denied(metadata.Errors[name]) {
			return fmt.Errorf("%s reads %s, which this user may not describe; as the group's leader lagtop would give its partitions to nobody", group.Name, name)
		}
	}
	return nil
}

// otherMembers leaves out the session's own member, and the static one that an earlier run left in place.
func (o *Options) otherMembers(group *model.Group, ownID string) []model.Member {
	earlierID := o.loadStaticMemberID(group.Name)
	return slices.DeleteFunc(slices.Clone(group.Members), func(m model.Member) bool { return m.ID == ownID || m.ID == earlierID })
}

// applications are the members that are not lagtops.
func applications(members []model.Member) []model.Member {
	return slices.DeleteFunc(slices.Clone(members), func(m model.Member) bool { return member.IsLagtop(&m) })
}
