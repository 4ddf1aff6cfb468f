package model

import "slices"

// OfGroups returns a snapshot that tells only of the groups that keep accepts.
func (s *Snapshot) OfGroups(keep func(group string) bool) *Snapshot {
	narrowed := *s
	narrowed.Groups = slices.DeleteFunc(slices.Clone(s.Groups), func(g Group) bool { return !keep(g.Name) })
	narrowed.Past = slices.DeleteFunc(slices.Clone(s.Past), func(p GroupPast) bool { return !keep(p.Group) })
	narrowed.Rebuilt = slices.DeleteFunc(slices.Clone(s.Rebuilt), func(r Rebuilt) bool { return !keep(r.Group) })
	narrowed.Changes = slices.DeleteFunc(slices.Clone(s.Changes), func(c OffsetChange) bool { return !keep(c.Group) })
	narrowed.Details = slices.DeleteFunc(slices.Clone(s.Details), func(d GroupDetails) bool { return !keep(d.Group) })
	log := &narrowed.OffsetLog
	log.Commits = slices.DeleteFunc(slices.Clone(log.Commits), func(c GroupCommits) bool { return !keep(c.Group) })
	log.Records = slices.DeleteFunc(slices.Clone(log.Records), func(r GroupRecord) bool { return !keep(r.Group) })
	return &narrowed
}
