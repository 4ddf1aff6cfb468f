//go:build kafka

package e2e

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"lagtop/internal/monitor"
	"lagtop/internal/recording"
	"lagtop/internal/recording/playback"
	"lagtop/internal/testkit/kafkatest"
	"lagtop/internal/testkit/termtest"
	"lagtop/model/diagnose"
	"lagtop/model/rebalance"
)

// healthyShop is three brokers that each lead a busy partition and coordinate a Java consumer that keeps up.
// Sessions are long, so no fault of a broker costs a member its place.
type healthyShop struct {
	*kafkatest.Kafka
	groups []string
}

func newHealthyShop(t *testing.T) *healthyShop {
	s := &healthyShop{Kafka: kafkatest.Start(t, kafkatest.Config{Brokers: 3, Settings: []string{"offsets.topic.num.partitions=6"}})}
	s.CreateTopicOn(t, "orders", []int32{1, 2, 3}, []int32{2, 3, 1}, []int32{3, 1, 2})
	s.CreateTopicOn(t, "ledger", []int32{3, 2, 1})
	s.Fill(t, "ledger", 0, 200)
	s.Traffic(t, "orders", 10, 0, 1, 2)
	for broker := range int32(3) {
		group := s.groupOn(t, broker+1, "checkout")
		s.groups = append(s.groups, group)
		kafkatest.Settle(t, s.Consume(t, kafkatest.Consumer{
			Group: group, Topics: []string{"orders"}, Commit: kafkatest.Auto, CommitEvery: time.Second,
			Properties: map[string]string{"session.timeout.ms": "600000"},
		}))
	}
	return s
}

// groupOn is a new name for a group that a broker would coordinate.
func (s *healthyShop) groupOn(t *testing.T, broker int32, prefix string) (name string) {
	kafkatest.Until(t, fmt.Sprint("a name belongs to broker ", broker), func() bool {
		name = kafkatest.Name(prefix)
		return s.Coordinator(t, name) == broker
	})
	return name
}

// rebalances counts each group's in the coordinators' own logs.
func (s *healthyShop) rebalances(t *testing.T) map[string]int {
	counts, logs := map[string]int{}, s.Log(t, 1)+s.Log(t, 2)+s.Log(t, 3)
	for _, group := range s.groups {
		counts[group] = strings.Count(logs, "Preparing to rebalance group "+group)
	}
	return counts
}

// nightShift is someone with the monitor in one terminal, and in another the pane as a member of a group of their own.
type nightShift struct {
	*healthyShop
	t             *testing.T
	user          *user
	addr, group   string
	monitor, pane *termtest.Terminal
	began         time.Time
	// earlier is how often each healthy group had really rebalanced by then.
	earlier map[string]int
}

func (s *healthyShop) watch(t *testing.T, addr string) *nightShift {
	n := &nightShift{healthyShop: s, t: t, user: newUser(t), addr: addr, group: s.groupOn(t, 3, "audit"), earlier: s.rebalances(t)}
	n.began = time.Now()
	open := func(args ...string) *termtest.Terminal {
		return n.user.openIn(termtest.Options{Width: 160, Height: 45}, append(args, "-b", addr, "--interval", "1s", "--timeout", "4s")...)
	}
	n.monitor = open()
	n.pane = open("consume", "ledger", "--group", n.group, "--join", "-X", "session.timeout.ms=600000")
	n.pane.WaitFor("Member of "+n.group, "record-0")
	n.recovers()
	return n
}

// recovers waits, with no key pressed in the monitor, until all is well; and the pane must then commit.
func (n *nightShift) recovers() {
	n.t.Helper()
	kafkatest.Eventually(n.t, func() error {
		screen := n.monitor.Screen()
		if header := strings.SplitN(screen, "\n", 3); !strings.Contains(header[0], "3 brokers") || !strings.Contains(header[1], "GROUP") {
			return fmt.Errorf("the monitor reports a problem:\n%s", screen)
		}
		for _, group := range n.groups {
			if !regexp.MustCompile(group + ` +● ok `).MatchString(screen) {
				return fmt.Errorf("%s is not ok:\n%s", group, screen)
			}
		}
		return nil
	})
	kafkatest.Eventually(n.t, func() error {
		if offset, claimed := n.tryCommit(); !claimed {
			return fmt.Errorf("the pane does not commit:\n%s", n.pane.Screen())
		} else if stored := n.Committed(n.t, n.group, "ledger", 0); stored != offset {
			n.t.Fatalf("the pane reported a commit at %d, and the broker holds %d", offset, stored)
		}
		return nil
	})
}

var commitQuestion = regexp.MustCompile(`Commit ledger/0 at (\d+)\?.*\[y/N\]`)

// tryCommit commits the next record, and returns when the pane has said how that went.
func (n *nightShift) tryCommit() (offset int64, claimed bool) {
	n.t.Helper()
	const refused = "Cannot commit"
	var pressed time.Time
	asked := commitQuestion.FindStringSubmatch(n.pane.WaitUntil("the pane asks or refuses", func(screen string) bool {
		// Keys do nothing while a rebalance has emptied the list.
		if time.Since(pressed) > 5*time.Second && !strings.Contains(screen, "asking the cluster") && !strings.Contains(screen, "Commit for") &&
			(pressed.IsZero() || !strings.Contains(screen, refused)) {
			n.pane.Press("j")
			n.pane.WaitGone(refused)
			n.pane.Press("C")
			pressed = time.Now()
			return false
		}
		return commitQuestion.MatchString(screen) || !pressed.IsZero() && strings.Contains(screen, refused)
	}))
	if asked == nil {
		return 0, false
	}
	unsent := func(screen string) int {
		return strings.Count(screen, "commit refused:") + strings.Count(screen, "commit not sent:")
	}
	refusals := unsent(n.pane.Screen())
	answer := regexp.MustCompile(`(committed|commit of|refused for|not sent for) ledger/0 at ` + asked[1] + `\b`)
	n.pane.Press("y")
	screen := n.pane.WaitUntil("the pane tells the result", func(screen string) bool {
		return answer.MatchString(screen) || unsent(screen) > refusals
	})
	offset, _ = strconv.ParseInt(asked[1], 10, 64)
	return offset, strings.Contains(screen, "committed ledger/0 at "+asked[1]+",")
}

// past saves what the monitor has shown so far.
func (n *nightShift) past() *recording.File {
	n.t.Helper()
	name := kafkatest.Name("past")
	n.monitor.Press("w", termtest.CtrlU, name, termtest.Enter)
	n.monitor.WaitFor("Saved the last")
	file, err := recording.Open(filepath.Join(n.user.Home, name))
	if err != nil {
		n.t.Fatal(err)
	}
	n.t.Cleanup(func() { file.Close() })
	return file
}

// sawNothingFalse goes through every state that the monitor showed, and returns them.
func (n *nightShift) sawNothingFalse() (states []*monitor.State) {
	n.t.Helper()
	played := playback.New(n.past())
	for i := range played.Len() {
		state, err := played.State(n.t.Context(), i)
		if err != nil {
			n.t.Fatal(err)
		}
		states = append(states, state)
	}
	n.findsNothingIn(states)
	return states
}

// findsNothingIn fails if a healthy group ever vanishes, has a warning, is said to change its members
// or offsets, or is said to rebalance when it did not. A consumer does rejoin if a returning cluster hides its topic for a moment.
func (n *nightShift) findsNothingIn(states []*monitor.State) {
	n.t.Helper()
	for name, rebalances := range n.rebalances(n.t) {
		if err := falsehoodAbout(name, states, n.began, rebalances > n.earlier[name]); err != nil {
			n.t.Errorf("%s: %v", name, err)
		}
	}
}

func falsehoodAbout(name string, states []*monitor.State, since time.Time, rejoined bool) error {
	// A watch may begin while a coordinator is still taking over.
	first := slices.IndexFunc(states, func(s *monitor.State) bool { return s.Group(name) != nil && s.Group(name).Described() })
	for i, state := range states[first:] {
		at := fmt.Sprintf("in refresh %d of %d, with the problems %v", first+i, len(states), state.Snapshot.Problems)
		g := state.Group(name)
		switch {
		case g == nil || len(g.Members) != 1 || len(g.Rows) != 3:
			return fmt.Errorf("the group, its member or a row is missing %s: %+v", at, g)
		case g.Health == diagnose.HealthWarning || g.Health == diagnose.HealthCritical:
			return fmt.Errorf("%+v %s", g.Findings, at)
		}
		for _, event := range g.History.Events {
			rejoin := rejoined && len(event.Joined)+len(event.Left)+len(event.Offsets) == 0
			if event.Time.After(since) && event.Kind != rebalance.KindCoordinatorMoved && !rejoin {
				return fmt.Errorf("%q %s", event.Summary(), at)
			}
		}
	}
	return nil
}
