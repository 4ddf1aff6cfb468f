package poll

import (
	"fmt"
	"maps"
	"slices"

	"github.com/IBM/sarama"

	"lagtop/model"
	"lagtop/model/format"
)

// maxNamesInProblem keeps a problem to a line or two.
const maxNamesInProblem = 3

// report adds a problem to the snapshot, unless it is there already.
func (r *refresh) report(message string) {
	if problem := (model.Problem{Message: message}); !slices.Contains(r.snapshot.Problems, problem) {
		r.snapshot.Problems = append(r.snapshot.Problems, problem)
	}
}

// reportBroker says why a broker has no answer in this refresh: it failed, or it is still being waited for.
func (r *refresh) reportBroker(broker model.Broker, failure error) {
	if failure != nil {
		r.brokerFailed = true
		r.report(failure.Error())
		return
	}
	r.report(fmt.Sprintf("broker %d (%s): slow to answer", broker.ID, broker.Address))
}

// reportNames completes a sentence with "group a" or "groups a, b and 4 more", if there are any.
func (r *refresh) reportNames(sentence, noun string, names []string) {
	if len(names) == 0 {
		return
	}
	if len(names) > 1 {
		noun += "s"
	}
	r.report(fmt.Sprintf(sentence, noun+" "+format.List(names, maxNamesInProblem)))
}

func (r *refresh) reportGroups(listCodes map[int32]sarama.KError) {
	var denied, hidden, unanswered []string
	for i := range r.snapshot.Groups {
		group := &r.snapshot.Groups[i]
		switch {
		case group.Status == model.GroupDenied:
			denied = append(denied, group.Name)
		case group.Status == model.GroupUnreachable || group.Status == model.GroupStale && !r.goneOnce[group.Name]:
			unanswered = append(unanswered, group.Name)
		case group.MembersHidden:
			hidden = append(hidden, group.Name)
		}
	}
	if !r.focus.Only || len(unanswered) > 0 {
		r.reportCoordinators(listCodes)
	}
	r.reportNames("no coordinator has answered for %s", "group", unanswered)
	r.reportNames("this user may not describe %s", "group", denied)
	r.reportNames("the members of %s are hidden, because they read a topic that this user may not describe", "group", hidden)
}

func (r *refresh) reportCoordinators(listCodes map[int32]sarama.KError) {
	for _, broker := range r.snapshot.Brokers {
		switch code, answered := listCodes[broker.ID]; {
		case !answered && r.coordinators.Unhealthy(broker.ID):
			r.reportBroker(broker, r.coordinators.Err(broker.ID))
		case code == sarama.ErrOffsetsLoadInProgress:
			r.report(fmt.Sprintf("broker %d (%s): still loading its groups", broker.ID, broker.Address))
		case code != sarama.ErrNoError:
			r.report(fmt.Sprintf("broker %d (%s): cannot list its groups: %v", broker.ID, broker.Address, code))
		}
	}
	if offsets := r.snapshot.Topic(model.OffsetsTopic); offsets != nil {
		leaderless := slices.DeleteFunc(slices.Clone(offsets.Leaders), func(leader int32) bool { return leader != model.NoLeader })
		if len(leaderless) > 0 {
			r.report(fmt.Sprintf("no broker leads %s of %s, so the groups kept there cannot be listed",
				format.Count(len(leaderless), "partition"), model.OffsetsTopic))
		}
	}
}

func (r *refresh) reportRows(groups []*model.Group) {
	faulty := map[model.Status]map[string]bool{model.StatusDenied: {}, model.StatusNoLeader: {}, model.StatusUnreachable: {}}
	for row := range rowsOf(slices.DeleteFunc(groups, (*model.Group).SharesRows)) { // shared rows have no fault
		switch row.Fault {
		case model.StatusDenied:
			faulty[row.Fault][row.Topic] = true
		case model.StatusNoLeader, model.StatusUnreachable:
			faulty[row.Fault][row.String()] = true
		}
	}
	names := func(fault model.Status) []string { return slices.Sorted(maps.Keys(faulty[fault])) }
	r.reportNames("this user may not describe %s", "topic", names(model.StatusDenied))
	r.reportNames("no broker leads %s", "partition", names(model.StatusNoLeader))
	r.reportNames("the offsets of %s could not be read", "partition", names(model.StatusUnreachable))
}
