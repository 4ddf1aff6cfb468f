package diagnose

import (
	"cmp"
	"fmt"
	"iter"
	"maps"
	"slices"
	"time"

	"lagtop/model"
	"lagtop/model/format"
)

// SharedCause is a broker that several groups have in common, which went wrong together.
type SharedCause struct {
	Broker model.Broker
	// Coordinates means that it is their coordinator. Otherwise it leads every partition on which they are in trouble.
	Coordinates bool
	// Groups are sorted.
	Groups []string
}

// Sentence says what they share, and what to do. It quotes the cluster, so make it printable before showing it.
func (s *SharedCause) Sentence() string {
	broker := fmt.Sprint("Broker ", s.Broker.ID)
	if s.Broker.Address != "" {
		broker += " (" + s.Broker.Address + ")"
	}
	shares := "leads every partition on which %s are in trouble"
	if s.Coordinates {
		shares = "coordinates %s that are in trouble"
	}
	return fmt.Sprintf("%s %s: %s. Look at that broker, and the network to it, first.", broker, fmt.Sprintf(shares, format.Count(len(s.Groups), "group")), format.List(s.Groups, 3))
}

// SharedCauses finds the brokers that explain the trouble of many of a snapshot's groups. A broker
// counts only if most of the running groups that depend on it are in trouble there, and few of the others are.
func SharedCauses(s *model.Snapshot, groups iter.Seq2[*model.Group, *Verdict]) []SharedCause {
	troubled := 0
	for _, v := range groups {
		if v.brokerMayExplain() != nil {
			troubled++
		}
	}
	if troubled < minSharingGroups || len(s.Brokers) < 2 {
		return nil
	}
	byLeader, byCoordinator := tallies{}, tallies{}
	for g, v := range groups {
		f := v.brokerMayExplain()
		if f == nil && len(g.Members) == 0 {
			continue
		}
		if coordinator, known := g.Coordinator.Get(); known {
			byCoordinator.add(coordinator, g.Name, f)
		}
		onlyOn := soleLeader(s, f)
		for leader := range leadersOf(s, g) {
			if onlyOn == model.Some(leader) {
				byLeader.add(leader, g.Name, f)
			} else {
				byLeader.add(leader, g.Name, nil)
			}
		}
	}
	return append(byLeader.causes(s, false), byCoordinator.causes(s, true)...)
}

// brokerMayExplain gives the first alarm that a slow or unreachable broker can bring about, or nil.
func (v *Verdict) brokerMayExplain() *Finding {
	for i := range v.Findings {
		if f := &v.Findings[i]; f.Severity > Info && slices.Contains([]Kind{Stalled, FallingBehind, RebalanceStorm}, f.Kind) {
			return f
		}
	}
	return nil
}

// soleLeader is known if one broker leads all of a finding's partitions. f may be nil.
func soleLeader(s *model.Snapshot, f *Finding) (sole model.Maybe[int32]) {
	if f == nil {
		return sole
	}
	for _, p := range f.Partitions {
		leader, _ := s.Leader(p)
		if leader == model.NoLeader || sole.Known && sole.Value != leader {
			return model.Maybe[int32]{}
		}
		sole = model.Some(leader)
	}
	return sole
}

func leadersOf(s *model.Snapshot, g *model.Group) map[int32]bool {
	leaders := map[int32]bool{}
	for i := range g.Rows {
		if leader, _ := s.Leader(g.Rows[i].TopicPartition); !g.Rows[i].Unsubscribed {
			leaders[leader] = true
		}
	}
	return leaders
}

// tally is the running groups that depend on one broker, and those of them that are in trouble there.
type tally struct {
	dependents int
	troubled   []troubledGroup
}

type troubledGroup struct {
	name  string
	since time.Time
}

type tallies map[int32]tally

// add counts a group, which is in trouble there unless f is nil.
func (ts tallies) add(broker int32, group string, f *Finding) {
	t := ts[broker]
	t.dependents++
	if f != nil {
		t.troubled = append(t.troubled, troubledGroup{group, f.Since})
	}
	ts[broker] = t
}

func (ts tallies) causes(s *model.Snapshot, coordinates bool) (causes []SharedCause) {
	var dependents, troubled int
	for _, t := range ts {
		dependents, troubled = dependents+t.dependents, troubled+len(t.troubled)
	}
	for _, id := range slices.Sorted(maps.Keys(ts)) {
		t := ts[id]
		groups := t.together()
		others, troubledOthers := dependents-t.dependents, troubled-len(t.troubled)
		mostOfItsOwn := len(groups) >= minSharingGroups && float64(len(groups)) >= sharingShare*float64(t.dependents)
		fewOthers := others > 0 && float64(troubledOthers) <= maxTroubledElsewhere*float64(others)
		if !mostOfItsOwn || !fewOthers {
			continue
		}
		cause := SharedCause{Broker: model.Broker{ID: id}, Coordinates: coordinates, Groups: groups}
		if i, found := slices.BinarySearchFunc(s.Brokers, id, func(b model.Broker, id int32) int { return cmp.Compare(b.ID, id) }); found {
			cause.Broker = s.Brokers[i]
		}
		causes = append(causes, cause)
	}
	return causes
}

// together is the most groups whose trouble began within togetherWithin, sorted.
func (t tally) together() (names []string) {
	slices.SortStableFunc(t.troubled, func(a, b troubledGroup) int { return a.since.Compare(b.since) })
	var most []troubledGroup
	for first, last := 0, 0; last < len(t.troubled); last++ {
		for t.troubled[last].since.Sub(t.troubled[first].since) > togetherWithin {
			first++
		}
		if last+1-first > len(most) {
			most = t.troubled[first : last+1]
		}
	}
	for _, g := range most {
		names = append(names, g.name)
	}
	slices.Sort(names)
	return names
}
