package monitor

import (
	"context"
	"slices"
	"testing"

	"lagtop/model"
	"lagtop/model/diagnose"
	"lagtop/model/role"
)

// answeringAll has an answer to every question, and remembers who was asked about.
type answeringAll struct{ asked []string }

func (a *answeringAll) Inspect(_ context.Context, _ *model.Snapshot, questions []model.Question) (details []model.GroupDetails) {
	a.asked = nil
	for _, q := range questions {
		a.asked = append(a.asked, q.Group)
	}
	for _, group := range slices.Sorted(slices.Values(a.asked)) {
		details = append(details, model.GroupDetails{Group: group})
	}
	return details
}

func TestAGroupIsAskedAboutOnceItIsAmongTheWorst(t *testing.T) {
	// A limit on silence gives each group a question.
	c, inspector := newCrowd(maxQuestions+100, 1, 1000), &answeringAll{}
	m := NewMemory(diagnose.Policy{{Pattern: "*", MaxSilence: model.Some(maxCarry), Stated: role.Stated{Role: role.Service}}})
	m.UseInspector(t.Context(), inspector)
	for range 3 {
		m.Fold(c.next())
	}
	last := c.Groups[len(c.Groups)-1].Name
	if len(inspector.asked) != maxQuestions || slices.Contains(inspector.asked, last) {
		t.Fatalf("it asked about %d groups: %v", len(inspector.asked), inspector.asked)
	}
	c.Groups = slices.Delete(slices.Clone(c.Groups), 1, 200)
	m.Fold(c.next())
	m.Fold(c.next())
	if len(inspector.asked) < len(c.Groups)-1 { // the first is busy
		t.Errorf("it asked about %d of the %d groups that are left", len(inspector.asked), len(c.Groups))
	}
}
