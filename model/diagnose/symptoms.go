package diagnose

import (
	"cmp"
	"slices"

	"lagtop/model"
)

// symptomsOf lists what a finding of that kind brings about on its partitions.
func symptomsOf(cause Kind) []Kind {
	switch cause {
	case Rewound, Overwritten:
		return []Kind{CatchingUp, Threshold, RetentionRisk}
	case Skew:
		return []Kind{FallingBehind, IdleMembers, Threshold, RetentionRisk}
	case RebalanceStorm:
		return []Kind{FallingBehind, Threshold, RetentionRisk}
	case Stalled, Stopped, Overdue, Unassigned, Misassigned, OpenTransaction, FallingBehind:
		return []Kind{Threshold, RetentionRisk}
	}
	return nil
}

// isSymptomOf reports whether a cause explains f. Information explains no alarm, and nothing explains a missing member.
func (f *Finding) isSymptomOf(cause *Finding) bool {
	asGrave := cause.Severity > Info || f.Severity == Info
	if !slices.Contains(symptomsOf(cause.Kind), f.Kind) || cause.Cause != "" || !asGrave {
		return false
	}
	if f.Kind == IdleMembers {
		_, assignorAtFault := cause.Evidence.(*lopsided)
		return assignorAtFault
	}
	concerned := partitionsOf(cause)
	return slices.ContainsFunc(f.Partitions, func(p model.TopicPartition) bool { return len(concerned) == 0 || concerned[p] })
}

// arrange puts each symptom after its cause, and the causes with the worst of either first.
func arrange(findings []Finding) {
	if len(findings) < 2 {
		return
	}
	rank := func(kind Kind) int { return slices.Index(precedence, kind) }
	slices.SortStableFunc(findings, func(a, b Finding) int { return rank(a.Kind) - rank(b.Kind) })
	worst := map[Kind]Severity{}
	for i := range findings {
		f := &findings[i]
		if cause := slices.IndexFunc(findings[:i], func(cause Finding) bool { return f.isSymptomOf(&cause) }); cause >= 0 {
			f.Cause = findings[cause].Kind
		}
		worst[f.root()] = max(worst[f.root()], f.Severity)
	}
	slices.SortStableFunc(findings, func(a, b Finding) int {
		return cmp.Or(cmp.Compare(worst[b.root()], worst[a.root()]), rank(a.root())-rank(b.root()))
	})
	for i := range findings {
		findings[i].overruled = findings[i].isOverruledIn(findings)
	}
}

func (f *Finding) root() Kind { return cmp.Or(f.Cause, f.Kind) }

// isOverruledIn reports whether f's advice would go against that of another finding, which knows better.
func (f *Finding) isOverruledIn(findings []Finding) bool {
	alarms := func(kinds ...Kind) bool {
		return slices.ContainsFunc(findings, func(other Finding) bool {
			return other.Severity > Info && (len(kinds) == 0 || slices.Contains(kinds, other.Kind))
		})
	}
	switch f.Kind {
	case CatchingUp:
		return alarms()
	case FallingBehind, IdleMembers:
		return f.Cause != ""
	case Stopped:
		return alarms(DataLost, PastEnd) // started as it is, the consumer may skip records
	}
	return false
}
