package admin

import (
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

// Walk is [Descriptions.Named] for many names in order.
func (d Descriptions) Walk() func(name string) *Description {
	walk := model.NewWalk(d, func(g **Description) string { return (*g).Name })
	return func(name string) *Description {
		if found := walk.To(name); found != nil {
			return *found
		}
		return nil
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
