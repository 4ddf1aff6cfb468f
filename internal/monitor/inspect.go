package monitor

import (
	"cmp"
	"context"
	"slices"

	"lagtop/model"
	"lagtop/model/diagnose"
)

// Inspector makes the further requests that findings call for. Calls never overlap.
type Inspector interface {
	// Inspect answers as many of the questions as it can afford, by group. The first matter most.
	Inspect(ctx context.Context, s *model.Snapshot, questions []model.Question) []model.GroupDetails
}

// UseInspector has [Memory.Fold] put questions to an inspector, and add the answers to the snapshot that it is given.
func (m *Memory) UseInspector(ctx context.Context, inspector Inspector) {
	m.inspect = func(s *model.Snapshot, questions []model.Question) []model.GroupDetails {
		return inspector.Inspect(ctx, s, questions)
	}
}

// openQuestion is what it takes to judge a group again, once its question has an answer.
type openQuestion struct {
	facts diagnose.Group
	// judge is as it was before the snapshot.
	judge diagnose.Judge
}

// keepOpen leaves the facts no scratch space in common with other groups.
func (kept *groupMemory) keepOpen(facts *diagnose.Group, before diagnose.Judge) {
	kept.open = &openQuestion{*facts, before}
	kept.open.facts.Observation, kept.open.facts.Scratch = facts.Clone(), diagnose.Scratch{}
}

// answerQuestions sets the snapshot's Details, and judges the groups that asked again. A snapshot
// that has its Details from the start, as in a recording, thus gives the same verdicts.
func (f *fold) answerQuestions() {
	asking := f.worstAsking()
	if len(asking) == 0 || f.inspect == nil {
		return
	}
	groups, snapshot := f.state.Groups, f.state.Snapshot
	questions := make([]model.Question, len(asking))
	for n, i := range asking {
		questions[n] = *f.groups[i].question
	}
	snapshot.Details = f.inspect(snapshot, questions)
	for _, i := range asking {
		kept := f.groups[i]
		switch {
		case snapshot.DetailsOf(groups[i].Name) == nil:
		case f.stopCarrying(i):
			f.judge(i, &f.workers[0])
		default:
			kept.judge = kept.open.judge
			groups[i].judged.Verdict = kept.judge.Verdict(&kept.open.facts)
		}
	}
}

// maxQuestions is far more than any inspector's budget.
const maxQuestions = 500

// asker is the group with that index, which has a question.
type asker struct {
	diagnose.Standing
	index int
}

// worstAsking has the indexes of the worst groups with a question, the worst first. One that has only just come among them waits a refresh.
func (f *fold) worstAsking() (worst []int) {
	f.askers = f.askers[:0]
	for i, kept := range f.groups {
		if kept.question == nil {
			kept.outranked = false
		} else {
			f.askers = append(f.askers, asker{f.state.Groups[i].Standing(), i})
		}
	}
	slices.SortFunc(f.askers, func(a, b asker) int { return cmp.Or(a.Compare(b.Standing), a.index-b.index) })
	for rank, a := range f.askers {
		kept := f.groups[a.index]
		if rank < maxQuestions && !kept.outranked {
			worst = append(worst, a.index)
		}
		kept.outranked = rank >= maxQuestions
	}
	return worst
}
