package consume

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"lagtop/model"
	"lagtop/model/consumer"
	"lagtop/model/format"
	"lagtop/model/ledger"
)

var errBrowsing = errors.New("browsing has no group to commit for")

// recentCommit is how long somebody else's commit is worth a warning.
const recentCommit = 5 * time.Minute

// PlanCommitThrough prepares a commit for the user to confirm. It looks at the
// group, and then calls choose on the loop for the last entry of each partition to commit, sorted.
func (s *Session) PlanCommitThrough(choose func() []*consumer.Entry) (plan consumer.CommitPlan, err error) {
	l := s.loop
	var role consumer.Role
	var mark ledger.Mark
	err = l.Call(func() error {
		role, plan.Group, mark = l.role(), l.group, l.Ledger.Mark()
		if role == consumer.Browsing {
			return errBrowsing
		}
		return l.client.readOnly
	})
	var commits model.Commits
	if err == nil && role == consumer.Outside {
		commits, plan.Warnings, err = l.client.mayCommitFromOutside(l.ctx, plan.Group)
	}
	if err != nil {
		return plan, err
	}
	err = l.Call(func() error {
		if role == consumer.Outside {
			l.observeCommits(mark, commits)
		}
		return l.addMoves(&plan, choose())
	})
	return plan, err
}

func (c *Client) mayCommitFromOutside(ctx context.Context, name string) (commits model.Commits, warnings []string, err error) {
	group, commits, err := c.groupAndCommits(ctx, name)
	switch {
	case err != nil:
		return nil, nil, err
	case group.Status == model.GroupNotFound:
		warnings = append(warnings, fmt.Sprintf("Group %s does not exist, and this commit creates it%s", name, cmp.Or(c.groupHint(ctx, name), ".")))
	case group.Type == model.TypeShare:
		return nil, nil, fmt.Errorf("%s is a share group, which has no commits", name)
	case group.MembersHidden:
		return nil, nil, fmt.Errorf("%s has members, so Kafka takes commits only from them; stop them first", name)
	case len(group.Members) > 0:
		return nil, nil, fmt.Errorf("%s has %s, %s, and Kafka takes commits only from them. Stop them and commit again, or J joins beside them",
			name, format.Count(len(group.Members), "member"), consumer.ListMembers(group.Members, 3))
	}
	return commits, warnings, nil
}

func (l *Loop) addMoves(plan *consumer.CommitPlan, through []*consumer.Entry) error {
	var records []*model.Record
	var revoked []model.TopicPartition
	for _, e := range through {
		switch p := l.Partition(e.TopicPartition); {
		case p == nil || p.Incarnation != e.Incarnation:
			return fmt.Errorf("%s is no longer the log that this record came from", e.TopicPartition)
		case p.Granted && !p.Assigned:
			return ledger.ErrRebalancing
		case !p.Granted:
			revoked = append(revoked, e.TopicPartition)
		default:
			records = append(records, &e.Record)
		}
	}
	proposal, err := l.Ledger.Propose(records...)
	if err != nil {
		return err
	}
	if len(records) == 0 {
		return ledger.NotOwnedError{TopicPartition: revoked[0]}
	}
	proposal.Moves = slices.DeleteFunc(proposal.Moves, func(m ledger.Move) bool { return m.Old == model.Some(m.New) })
	if len(proposal.Moves) == 0 {
		return fmt.Errorf("%s has committed exactly this far already", l.group)
	}
	plan.Proposal = proposal
	if len(revoked) > 0 {
		plan.Warnings = append(plan.Warnings, "Left out, because no longer assigned to lagtop: "+model.FormatPartitions(revoked)+".")
	}
	if since := time.Since(l.commits.foreignAt); l.membership == nil && since < recentCommit {
		plan.Warnings = append(plan.Warnings, fmt.Sprintf("Somebody else committed for this group %s ago. A consumer that runs without joining would overwrite this commit.", format.Duration(since)))
	}
	return nil
}

// Commit starts a plan that the user has confirmed, and returns at once. A later
// [Session.Close] does not cut it short. wait returns what became of it.
func (s *Session) Commit(plan consumer.CommitPlan) (wait func() consumer.CommitReport) {
	l := s.loop
	ended := make(chan consumer.CommitReport, 1)
	l.Post(func() {
		done := func(results []model.WriteResult, err error) {
			report := consumer.CommitReport{Moves: plan.Moves, Results: results, NotSent: err}
			for _, note := range report.Notes() {
				l.Note(note.Severity, note.Text)
			}
			ended <- report
		}
		if l.closing {
			done(nil, ErrClosed)
			return
		}
		l.send(plan.Proposal, confirmed, done)
		if started := len(ended) == 0; started && slices.ContainsFunc(plan.Moves, ledger.Move.Back) {
			l.SwitchToManual(errors.New("the commit was moved back"))
		}
	})
	return func() consumer.CommitReport {
		select {
		case report := <-ended:
			return report
		case <-l.stopped:
		}
		if len(ended) > 0 {
			return <-ended
		}
		return consumer.CommitReport{Moves: plan.Moves, NotSent: ErrClosed}
	}
}
