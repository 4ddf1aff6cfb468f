package monitor

import (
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
	model.Question
	facts diagnose.Group
	// judge is as it was before the snapshot.
	judge diagnose.Judge
}

// noteQuestion keeps the group's question, if it has one. The facts' observation is scratch space, so that is copied.
func (kept *groupMemory) noteQuestion(facts *diagnose.Group, verdict *diagnose.Verdict, before diagnose.Judge) {
	if question := facts.Question(verdict); question.Asks() {
		kept.open = &openQuestion{question, *facts, before}
		kept.open.facts.Observation = facts.Clone()
	}
}

// answerQuestions sets the snapshot's Details, and judges the groups that asked again. A snapshot
// that has its Details from the start, as in a recording, thus gives the same verdicts.
func (m *Memory) answerQuestions(state *State) {
	var asking []int
	for i, kept := range m.groups {
		if kept.open != nil {
			asking = append(asking, i)
		}
	}
	if len(asking) == 0 {
		return
	}
	slices.SortFunc(asking, func(a, b int) int { return WorstFirst(&state.Groups[a], &state.Groups[b]) })
	questions := make([]model.Question, len(asking))
	for n, i := range asking {
		questions[n] = m.groups[i].open.Question
	}
	state.Snapshot.Details = m.inspect(state.Snapshot, questions)
	for _, i := range asking {
		kept := m.groups[i]
		if state.Snapshot.DetailsOf(kept.name) != nil {
			kept.judge = kept.open.judge
			state.Groups[i].Verdict = kept.judge.Verdict(&kept.open.facts)
		}
		kept.open = nil
	}
}
