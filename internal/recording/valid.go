package recording

import (
	"slices"

	"lagtop/model"
)

// isSorted reports whether a snapshot is in the model's order, which the rules rely on and a checksum does not prove.
func isSorted(s *model.Snapshot) bool {
	return ascending(s.Groups, func(a, b *model.Group) bool { return a.Name < b.Name }) &&
		ascending(s.Topics, func(a, b *model.Topic) bool { return a.Name < b.Name }) &&
		ascending(s.Past, func(a, b *model.GroupPast) bool { return a.Group < b.Group }) &&
		ascending(s.Details, func(a, b *model.GroupDetails) bool { return a.Group < b.Group }) &&
		!slices.ContainsFunc(s.Groups, func(g model.Group) bool {
			return !ascending(g.Rows, func(a, b *model.Row) bool { return a.Compare(b.TopicPartition) < 0 }) ||
				!ascending(g.Members, func(a, b *model.Member) bool { return a.ID < b.ID })
		})
}

func ascending[T any](items []T, before func(a, b *T) bool) bool {
	for i := 1; i < len(items); i++ {
		if !before(&items[i-1], &items[i]) {
			return false
		}
	}
	return true
}
