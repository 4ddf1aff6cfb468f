package consume

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"lagtop/model"
	"lagtop/model/consumer"
	"lagtop/model/format"
	"lagtop/model/ledger"
)

// ErrBrowsing refuses a commit where there is no group.
var ErrBrowsing = errors.New("browsing has no group to commit for; J joins one, and --group reads as one")

// recentCommit is how long somebody else's commit is worth a warning.
const recentCommit = 5 * time.Minute

// PlanCommit prepares a commit through an entry or, with all, through the last
// entry of each partition that is not below it. It looks at the group first.
func (w *Window) PlanCommit(through *consumer.Entry, all bool) (plan consumer.CommitPlan, err error) {
	var role consumer.Role
	var mark ledger.Mark
	err = w.call(func() error {
		role, plan.Group, mark = w.role(), w.group, w.ledger.Mark()
		if role == consumer.Browsing {
			return ErrBrowsing
		}
		return w.readOnly
	})
	if err != nil {
		return plan, err
	}
	var commits model.Commits
	if role == consumer.Outside {
		if commits, plan.Warnings, err = w.mayCommitFromOutside(plan.Group); err != nil {
			return plan, err
		}
	}
	err = w.call(func() error {
		if role == consumer.Outside {
			w.observe(mark, commits)
		}
		return w.propose(&plan, through, all)
	})
	return plan, err
}

func (s *Session) mayCommitFromOutside(name string) (commits model.Commits, warnings []string, err error) {
	group, err := s.scout.group(s.scope, name)
	switch {
	case err != nil:
		return nil, nil, err
	case group.Status == model.GroupNotFound:
		warnings = append(warnings, fmt.Sprintf("Group %s does not exist, and this commit creates it%s", name, orStop(s.scout.groupHint(s.scope, name))))
	case group.Type == model.TypeShare:
		return nil, nil, fmt.Errorf("%s is a share group, which has no commits", name)
	case group.MembersHidden:
		return nil, nil, fmt.Errorf("%s has members, so Kafka takes commits only from them; stop them first", name)
	case len(group.Members) > 0:
		return nil, nil, fmt.Errorf("%s has %s, %s, and Kafka takes commits only from them. Stop them and commit again, or J joins beside them",
			name, format.Count(len(group.Members), "member"), consumer.ListMembers(group.Members, 3))
	}
	commits, err = s.scout.commitsOf(s.scope, group)
	return commits, warnings, err
}

func (w *Window) propose(plan *consumer.CommitPlan, through *consumer.Entry, all bool) (err error) {
	last := map[model.TopicPartition]*consumer.Entry{}
	if all {
		for p, q := range w.queues {
			if q.above != nil {
				last[p.TopicPartition] = q.above
			}
		}
		entries := w.list.Entries()
		for _, e := range entries[:consumer.Find(entries, through.Seq)] {
			last[e.TopicPartition] = e
		}
	}
	last[through.TopicPartition] = through

	var records []*model.Record
	var foreign []model.TopicPartition
	for _, name := range slices.SortedFunc(maps.Keys(last), model.TopicPartition.Compare) {
		switch p := w.partition(name); {
		case p.era != last[name].Era:
			return fmt.Errorf("%s is no longer the log that this record came from", name)
		case p.granted && !p.assigned:
			return ledger.ErrRebalancing
		case !p.granted:
			foreign = append(foreign, name)
		default:
			records = append(records, &last[name].Record)
		}
	}
	if len(records) == 0 {
		if w.membership != nil && !w.membership.Settled {
			return ledger.ErrRebalancing
		}
		return ledger.NotOwnedError{TopicPartition: through.TopicPartition}
	}
	if plan.Proposal, err = w.ledger.Propose(records...); err != nil {
		return err
	}
	plan.Moves = slices.DeleteFunc(plan.Moves, func(m ledger.Move) bool { return m.Old == model.Some(m.New) })
	if len(plan.Moves) == 0 {
		return fmt.Errorf("%s has committed exactly this far already", w.group)
	}
	if len(foreign) > 0 {
		plan.Warnings = append(plan.Warnings, "Left out, because no longer assigned to lagtop: "+model.FormatPartitions(foreign)+".")
	}
	if since := time.Since(w.foreignCommitAt); w.membership == nil && since < recentCommit {
		plan.Warnings = append(plan.Warnings, fmt.Sprintf("Somebody else committed for this group %s ago. A consumer that runs without joining would overwrite this commit.", format.Duration(since)))
	}
	return nil
}
