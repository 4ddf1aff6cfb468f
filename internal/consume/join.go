package consume

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"lagtop/internal/background/wait"
	"lagtop/kafka/conn"
	"lagtop/kafka/fetch"
	"lagtop/kafka/member"
	"lagtop/model"
	"lagtop/model/consumer"
)

// PlanJoin says what joining the group of options would mean, or why lagtop refuses to.
func PlanJoin(ctx context.Context, cluster *conn.Cluster, options *Options) (consumer.JoinPlan, error) {
	if _, err := cluster.Writable(); err != nil {
		return consumer.JoinPlan{}, err
	}
	s := newScout(cluster)
	defer s.close()
	return s.planJoin(ctx, options.Group, options)
}

// PlanJoin is the function of that name for a session that is open. One that is browsing may name any group.
func (s *Session) PlanJoin(group string) (consumer.JoinPlan, error) {
	if s.readOnly != nil {
		return consumer.JoinPlan{}, s.readOnly
	}
	return s.scout.planJoin(s.scope, group, &s.options)
}

func (s *scout) planJoin(ctx context.Context, name string, options *Options) (consumer.JoinPlan, error) {
	group, err := s.settledGroup(ctx, name)
	if err == nil {
		err = refuse(group, "", options)
	}
	if err == nil {
		err = s.mayDescribeTopics(ctx, group, options)
	}
	if err != nil {
		return consumer.JoinPlan{}, err
	}
	plan := consumer.JoinPlan{
		Group: name, Subscription: strings.Join(options.describe(true), ", "), IdleLimit: options.Settings.MaxPollInterval,
		Members: othersIn(group, "", options),
	}
	plan.Applications = len(applications(plan.Members))
	if group.Status == model.GroupNotFound {
		plan.Warnings = append(plan.Warnings, fmt.Sprintf("Group %s does not exist, and joining creates it%s", name, orStop(s.groupHint(ctx, name))))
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

func orStop(hint string) string {
	if hint == "" {
		return "."
	}
	return hint
}

// settledGroup waits out a classic rebalance, during which Kafka names neither assignor nor subscriptions.
func (s *scout) settledGroup(ctx context.Context, name string) (*model.Group, error) {
	for began := time.Now(); ; {
		group, err := s.group(ctx, name)
		switch {
		case err != nil || group.Type != model.TypeClassic || !group.State.Rebalancing() || len(group.Members) == 0:
			return group, err
		case time.Since(began) > s.timeout:
			return nil, fmt.Errorf("%s is rebalancing, so lagtop cannot tell what its members read; try again when it has settled", name)
		}
		if err := wait.For(ctx, pollPatience); err != nil {
			return nil, err
		}
	}
}

// refuse says why lagtop must not be a member of the group, whatever the user agrees to.
func refuse(group *model.Group, ownID string, options *Options) error {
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
	for _, other := range othersIn(group, ownID, options) {
		if id := options.Settings.InstanceID; id != "" && other.InstanceID == model.Some(id) {
			return member.Final(fmt.Sprintf("group.instance.id %q is held by %s, which joining would throw out; choose another, or if that member has died wait for its session to end",
				id, consumer.ListMembers([]model.Member{other}, 1)))
		}
	}
	return nil
}

// streamsAssignor is what Kafka Streams calls its assignor in a classic group.
const streamsAssignor = "stream"

func (s *scout) mayDescribeTopics(ctx context.Context, group *model.Group, options *Options) error {
	names := options.names()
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
	_, refused, err := s.topics.Topics(ctx, names...)
	for _, name := range names {
		if fetch.Denied(refused[name]) {
			return fmt.Errorf("%s reads %s, which this user may not describe; as the group's leader lagtop would give its partitions to nobody", group.Name, name)
		}
	}
	return err
}

// othersIn leaves out the session's own member, and the place that an earlier run kept for it.
func othersIn(group *model.Group, ownID string, options *Options) []model.Member {
	kept := keptPlace{options, group.Name}.memberID()
	return slices.DeleteFunc(slices.Clone(group.Members), func(m model.Member) bool { return m.ID == ownID || m.ID == kept })
}

func applications(members []model.Member) []model.Member {
	return slices.DeleteFunc(slices.Clone(members), func(m model.Member) bool { return member.IsLagtop(&m) })
}

// keptPlace is the file in which a static member that quit without leaving notes
// its member id. Kafka cannot tell such a member from a live one; this can.
type keptPlace struct {
	options *Options
	group   string
}

func (k keptPlace) path() string {
	name := sha256.Sum256([]byte(k.options.Settings.InstanceID + "/" + k.group))
	return filepath.Join(k.options.StateDir, "static-members-v1", fmt.Sprintf("%x", name))
}

// memberID is empty if no place was kept.
func (k keptPlace) memberID() string {
	if k.options.Settings.InstanceID == "" {
		return ""
	}
	id, _ := os.ReadFile(k.path()) // with no note, the holder counts as alive
	return string(id)
}

func (k keptPlace) keep(memberID string) error {
	return errors.Join(os.MkdirAll(filepath.Dir(k.path()), 0o700), os.WriteFile(k.path(), []byte(memberID), 0o600))
}
