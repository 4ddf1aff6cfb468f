package diagnose

import (
	"fmt"
	"slices"

	"lagtop/model"
	"lagtop/model/format"
)

// skew: the group falls behind in one place only, a member with too many partitions, a hot partition or key, or a slow member.
func skew(g *Group) *Finding {
	if !g.has(FallingBehind) {
		return nil
	}
	behind := g.backlogs()
	if g.quotaHolding(behind) != nil {
		return nil
	}
	if hot := g.hotPartition(behind); hot != nil {
		return &Finding{Kind: Skew, Severity: Warning, Member: hot.owner, Scope: Scope{Partitions: partitions{hot.TopicPartition}}, Evidence: hot}
	}
	if uneven := g.lopsidedAssignment(behind); uneven != nil {
		return &Finding{Kind: Skew, Severity: Warning, Member: uneven.id, Scope: findKind(g.found, FallingBehind).Scope, Evidence: uneven}
	}
	if slow := g.slowMember(behind); slow != nil {
		return &Finding{Kind: Skew, Severity: Warning, Member: slow.id, Scope: findKind(g.found, FallingBehind).Scope, Evidence: slow}
	}
	if hot := g.hotKey(behind); hot != nil {
		return &Finding{Kind: Skew, Severity: Warning, Member: hot.owner, Scope: Scope{Partitions: partitions{hot.keys.TopicPartition}}, Evidence: hot}
	}
	return nil
}

// hotPartition finds a partition that takes far more than the others of its topic, and whose owner alone is behind.
func (g *Group) hotPartition(behind rows) *hotPartition {
	hot := most(behind, func(r row) float64 { return r.In.Value })
	others := g.rows(func(r row) bool { return r.Topic == hot.Topic && r.Row != hot.Row && r.In.Known })
	if len(others) == 0 || len(behind.owners()) > 1 {
		return nil
	}
	rates := make([]float64, len(others))
	for i, r := range others {
		rates[i] = r.In.Value
	}
	if hot.In.Value <= hotFactor*median(rates) || hot.In.Value < hotLead*slices.Max(rates) {
		return nil
	}
	rest, _ := others.rates()
	return &hotPartition{hot.TopicPartition, hot.Owner, rows{hot}.backlog(), hot.In.Value, median(rates), hot.In.Value / (rest + hot.In.Value), g.keysOf(hot.TopicPartition)}
}

// slowMember finds a member that alone is behind, and consumes much less than the others.
func (g *Group) slowMember(behind rows) *slowMember {
	owners := behind.owners()
	if len(owners) != 1 {
		return nil
	}
	outByOwner := map[string]float64{}
	for _, r := range g.rows(func(r row) bool { return r.Owner != "" && r.Out.Known }) {
		outByOwner[r.Owner] += r.Out.Value
	}
	id := owners[0]
	var others []float64
	for other, out := range outByOwner {
		if other != id {
			others = append(others, out)
		}
	}
	if len(others) == 0 || outByOwner[id] >= slowShare*median(others) {
		return nil
	}
	return &slowMember{id, g.member(id), behind.partitions(), outByOwner[id], median(others), len(others)}
}

func median(values []float64) float64 {
	slices.Sort(values)
	return values[len(values)/2]
}

// hotPartition is one kind of evidence of skew.
type hotPartition struct {
	model.TopicPartition
	owner   string
	backlog backlog
	// in is its input, othersIn the median of the topic's other partitions, and share its part of the topic's.
	in, othersIn, share float64
	keys                keySample
}

func (h *hotPartition) Sentence() string {
	return fmt.Sprintf("%s is a hot partition: it takes %s, %.0f%% of the topic, where the others take %s each, and %s there.%s",
		h.TopicPartition, perSecond(h.in), 100*h.share, perSecond(h.othersIn), h.backlog.wait(), h.keys)
}

func (h *hotPartition) Step() Step {
	return Step{Advice: h.keys.advice(), Action: ShowRecords, Does: "shows its records and their keys"}
}

// slowMember is the other kind of evidence of skew.
type slowMember struct {
	id             string
	member         member
	behind         partitions
	out, othersOut float64
	others         int
}

func (s *slowMember) Sentence() string {
	return fmt.Sprintf("%s is a slow member: it consumes %s and falls behind on %s, while the %s up at %s.",
		s.member, perSecond(s.out), s.behind, format.Agree(s.others, "other keeps", "others keep"), perSecond(s.othersOut))
}

func (s *slowMember) Step() Step {
	return Step{Advice: "Look at that member's host: CPU, garbage collection, network.", Action: ShowPartitions, Does: "shows each partition's rates"}
}
