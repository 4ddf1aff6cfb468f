package offsetlog

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"lagtop/internal/testkit/kafkatest"
	"lagtop/model"
)

func TestALongRunBeyondTheLookBackIsFoundBySamples(t *testing.T) {
	for name, c := range map[string]struct {
		runs    func(minutesBeforeStop int) bool
		sibling string
		found   bool
	}{
		"a service":                    {func(int) bool { return true }, "shipping", true},
		"a job of half an hour":        {func(minutes int) bool { return minutes < 30 }, "shipping", false},
		"a job in every ten minutes":   {func(minutes int) bool { return minutes%10 < 3 }, "shipping", false},
		"a service with a successor":   {func(int) bool { return true }, "billing-v2", false},
		"a group that left no commits": {func(int) bool { return false }, "shipping", false},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, lookingBack(256<<10, 1<<20))
			stopped := time.Now().Add(-3 * time.Hour).Truncate(time.Second)
			for minutes := 90; minutes >= 0; minutes-- {
				at := stopped.Add(-time.Duration(minutes)*time.Minute - time.Second)
				if c.runs(minutes) {
					r.write(at, commitRecord("billing", 0, int64(100-minutes), 3))
				}
				r.writeCommits(at, neighbour(), 20)
			}
			r.writeCommits(time.Now().Add(-time.Minute), neighbour(), 40_000)
			r.adjust = func(s *model.Snapshot) {
				withBacklog(s)
				s.Groups[0].Rows[0].Head.Time = model.TimestampOf(stopped)
				rows := []model.Row{{TopicPartition: s.Groups[0].Rows[0].TopicPartition}}
				s.Groups = append(s.Groups, model.Group{Name: c.sibling, Status: model.GroupOK, Members: []model.Member{{Topics: []string{"orders"}}}, Rows: rows})
			}
			past := r.refresh().PastOf("billing")
			if found := past != nil && past.Activity.Last().Length() >= time.Hour; found != c.found || past != nil && past.Pending {
				t.Errorf("got %+v", past)
			}
			if bytes := r.network.AnswerBytes()[kmsg.Fetch]; bytes > 1<<20 {
				t.Errorf("it read %d bytes", bytes)
			}
		})
	}
}

func TestSamplesShareOneBudgetThatOnlyANamedGroupExceeds(t *testing.T) {
	r := newRig(t, lookingBack(16<<10, 2*sampleStepBytes))
	stopped := time.Now().Add(-3 * time.Hour)
	var names []string
	for i := 0; len(names) < 8; i++ {
		if name := fmt.Sprintf("job-%c%c", 'a'+i/26, 'a'+i%26); model.OffsetsPartition(name, rigPartitions) == r.partition {
			names = append(names, name)
		}
	}
	for minutes := 70; minutes >= 0; minutes-- {
		for _, name := range names {
			r.write(stopped.Add(-time.Duration(minutes)*time.Minute-time.Second), commitRecord(name, 0, int64(100-minutes), 3))
		}
	}
	r.writeCommits(time.Now().Add(-time.Minute), neighbour(), 40_000)
	// Their backlogs are dated one after another, as on a large cluster.
	dated := 0
	r.adjust = func(s *model.Snapshot) {
		withBacklog(s)
		g := s.Groups[0]
		s.Groups, dated = nil, dated+1
		for i, name := range names {
			if g.Name, g.Rows = name, slices.Clone(g.Rows); i >= dated {
				break
			}
			g.Rows[0].Head.Time = model.TimestampOf(stopped)
			s.Groups = append(s.Groups, g)
		}
	}
	sampled := func() (count int) {
		var past []model.GroupPast
		kafkatest.Until(t, "no past is pending", func() bool {
			past = r.refresh().Past
			return !slices.ContainsFunc(past, func(p model.GroupPast) bool { return p.Pending })
		})
		return len(slices.DeleteFunc(slices.Clone(past), func(p model.GroupPast) bool { return p.Group == neighbour() || !hasRuns(&p) }))
	}
	for range names {
		sampled()
	}
	if got := sampled(); got != 2 {
		t.Errorf("%d groups were sampled on a budget for 2", got)
	}
	r.focus.Named = names[7:]
	if got := sampled(); got != 3 {
		t.Errorf("%d groups were sampled once one was named, want 3", got)
	}
}
