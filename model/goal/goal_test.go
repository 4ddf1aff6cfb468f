package goal

import (
	"strings"
	"testing"
	"time"

	"lagtop/model"
)

func orders(partition int32) model.TopicPartition {
	return model.TopicPartition{Topic: "orders", Partition: partition}
}

func log(start, end int64) model.Log {
	return model.Log{Start: model.OffsetOf(start), Stable: model.OffsetOf(end), End: model.OffsetOf(end)}
}

// scene is a stable group of one member, at 10 of 100 on the only partition of orders.
type scene struct {
	*Tracker
	Look
	t   *testing.T
	row *model.Row
}

func newScene(t *testing.T, goal Goal) *scene {
	g := &model.Group{
		Status: model.GroupOK, State: model.StateStable,
		Members: []model.Member{{ID: "a", Topics: []string{"orders"}, Assigned: []model.TopicPartition{orders(0)}}},
		Rows:    []model.Row{{TopicPartition: orders(0), Owner: "a", Committed: model.OffsetOf(10), Log: log(0, 100)}},
	}
	snapshot := &model.Snapshot{Time: time.Unix(1e9, 0), Topics: []model.Topic{{Name: "orders", Leaders: []int32{1}}}}
	return &scene{NewTracker(goal), Look{Group: g, Snapshot: snapshot, Ages: make([]model.Age, 1)}, t, &g.Rows[0]}
}

// left looks 4 s later, and wants that text in what is left, or nothing left.
func (s *scene) left(want string) Status {
	s.t.Helper()
	s.Snapshot.Time = s.Snapshot.Time.Add(4 * time.Second)
	status := s.Observe(&s.Look)
	if !strings.Contains(status.Left, want) || want == "" && status.Left != "" {
		s.t.Fatalf("left: %q, want %q", status.Left, want)
	}
	return status
}

func TestCaughtUpMeansTheEndsAtTheStart(t *testing.T) {
	s := newScene(t, Goal{Condition: CaughtUp})
	s.left("90 records are left on orders/0")
	s.row.Committed, s.row.Log = model.OffsetOf(40), log(0, 500)
	if status := s.left("60 records"); status.Remaining != model.Some(8*time.Second) {
		t.Errorf("remaining: %v", status.Remaining)
	}
	s.row.Committed, s.row.Stale = model.OffsetOf(100), true
	s.left("the lag on orders/0 is unknown (unreachable)")
	s.row.Committed, s.row.Stale = model.OffsetOf(900), false
	s.left("unknown (past-end)")
	s.row.Committed = model.OffsetOf(100)
	s.left("")
}

func TestWhatIsLeftIsExaminedOnceForMarkers(t *testing.T) {
	s := newScene(t, Goal{Condition: CaughtUp})
	wantSpans := func(n int) []Span {
		t.Helper()
		spans := s.Unexamined()
		if len(spans) != n {
			t.Fatalf("unexamined: %v", spans)
		}
		return spans
	}
	s.left("90 records")
	wantSpans(0)
	s.left("90 records")
	s.Examined(wantSpans(1)[0], true)
	s.left("90 records")
	wantSpans(0)

	s.row.Committed, s.row.Stable = model.OffsetOf(99), model.OffsetOf(99)
	s.left("1 record is")
	s.left("1 record is")
	wantSpans(0) // an open transaction may yet commit it
	s.row.Log = log(0, 300)
	s.left("1 record is")
	s.Examined(wantSpans(1)[0], false)
	s.left("")
}

func TestAPartitionThatTheGroupNeverReadCounts(t *testing.T) {
	for _, goal := range []Goal{{Condition: CaughtUp}, {Condition: CaughtUp, MaxLag: model.Some[int64](1000)}} {
		s := newScene(t, goal)
		s.row.Committed, s.Snapshot.Topics[0].Leaders = model.OffsetOf(100), []int32{1, 1}
		s.left("the lag on orders/1 is unknown")
		s.Rowless = map[model.TopicPartition]model.Log{orders(1): log(0, 5)}
		s.left("orders/1")
		s.Rowless[orders(1)] = log(5, 5)
		s.left("")
	}
}

func TestLimits(t *testing.T) {
	s := newScene(t, Goal{Condition: CaughtUp, Members: 2, MaxLag: model.Some[int64](50), MaxAge: model.Some(time.Minute)})
	s.left("its lag is 90, over 50, and the age of what waits on orders/0 is unknown")
	s.row.Committed, s.Ages[0] = model.OffsetOf(50), model.Age{Value: time.Hour, Known: true}
	s.left("a record has waited 60m")
	s.Ages[0] = model.Age{Value: time.Second, Known: true, AtLeast: true}
	s.left("is unknown")
	s.Ages[0].AtLeast = false
	s.left("it has 1 of 2 members")
	s.Members = append(s.Members, model.Member{ID: "b"})
	s.left("")
}

func TestAnythingThatMayBeARebalanceStartsTheCalmAgain(t *testing.T) {
	for name, disturb := range map[string]func(*scene){
		"a new member":       func(s *scene) { s.Members = []model.Member{{ID: "b"}} },
		"one between looks":  func(s *scene) { s.Rebalanced = s.Snapshot.Time.Add(3 * time.Second) },
		"a failed refresh":   func(s *scene) { s.Missed() },
		"a lost coordinator": func(s *scene) { s.Status = model.GroupStale; s.left("coordinator"); s.Status = model.GroupOK },
		"a state":            func(s *scene) { s.State = model.StateReconciling; s.left("Reconciling"); s.State = model.StateStable },
		"no owner":           func(s *scene) { s.row.Owner = ""; s.left("no member owns orders/0"); s.row.Owner = "a" },
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t, Goal{Condition: Stable})
			s.left("steady")
			s.left("steady")
			disturb(s)
			s.left("steady")
			s.left("steady")
			s.left("")
		})
	}
}

func TestAGroupThatWasNeverSeenIsNotEmpty(t *testing.T) {
	s := newScene(t, Goal{Condition: Empty})
	s.Status = model.GroupNotFound
	s.left("no such group")
	s.Status = model.GroupOK
	s.left("it has 1 member")
	s.Members, s.MembersHidden = nil, true
	s.left("may not describe")
	s.MembersHidden, s.State = false, model.StateEmpty
	s.left("")
	s.Status = model.GroupNotFound
	s.left("")
}
