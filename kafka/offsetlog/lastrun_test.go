package offsetlog

import (
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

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
