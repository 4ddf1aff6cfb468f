package admin

import (
	"iter"
	"slices"
	"strings"

	"lagtop/model"
)

// Descriptions are sorted by name. Groups are asked about in that order, so that their rows lie in
// memory as every later step goes through them.
type Descriptions []*Description

// Named returns nil if there is no such group.
func (d Descriptions) Named(name string) *Description {
	if i, found := slices.BinarySearchFunc(d, name, func(g *Description, name string) int { return strings.Compare(g.Name, name) }); found {
		return d[i]
	}
	return nil
}

// Beside yields, for each name in order, the group as an earlier snapshot has it and its description. Either may be nil.
func (d Descriptions) Beside(earlier *model.Snapshot) iter.Seq2[*model.Group, *Description] {
	return func(yield func(*model.Group, *Description) bool) {
		for before, described := range model.Pairs(earlier.WalkGroups(), model.NewWalk(d, func(g **Description) string { return (*g).Name })) {
			var description *Description
			if described != nil {
				description = *described
			}
			if !yield(before, description) {
				return
			}
		}
	}
}

// Where returns the groups that keep accepts.
func (d Descriptions) Where(keep func(*Description) bool) (kept Descriptions) {
	for _, group := range d {
		if keep(group) {
			kept = append(kept, group)
		}
	}
	return kept
}

func (d Descriptions) names() []string {
	names := make([]string, len(d))
	for i, group := range d {
		names[i] = group.Name
	}
	return names
}

func (d Descriptions) sort() {
	slices.SortFunc(d, func(a, b *Description) int { return strings.Compare(a.Name, b.Name) })
}

// replace overwrites the groups that have been described again.
func (d Descriptions) replace(again Descriptions) {
	for _, group := range again {
		*d.Named(group.Name) = *group
	}
}
