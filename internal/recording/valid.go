package recording

import (
	"fmt"

	"lagtop/model"
)

// checkOrder names a list of a snapshot that is not in the model's order, which the rules rely on and a checksum does not prove.
func checkOrder(s *model.Snapshot) error {
	outOfOrder := func(what string) error { return fmt.Errorf("%w: %s are out of order", errMalformed, what) }
	switch {
	case !ascending(s.Groups, func(a, b *model.Group) bool { return a.Name < b.Name }):
		return outOfOrder("the groups")
	case !ascending(s.Topics, func(a, b *model.Topic) bool { return a.Name < b.Name }):
		return outOfOrder("the topics")
	case !ascending(s.Past, func(a, b *model.GroupPast) bool { return a.Group < b.Group }):
		return outOfOrder("the groups' pasts")
	case !ascending(s.Details, func(a, b *model.GroupDetails) bool { return a.Group < b.Group }):
		return outOfOrder("the details of findings")
	}
	for i := range s.Groups {
		switch g := &s.Groups[i]; {
		case !ascending(g.Rows, func(a, b *model.Row) bool { return a.Compare(b.TopicPartition) < 0 }):
			return outOfOrder(fmt.Sprintf("the partitions of %q", g.Name))
		case !ascending(g.Members, func(a, b *model.Member) bool { return a.ID < b.ID }):
			return outOfOrder(fmt.Sprintf("the members of %q", g.Name))
		}
	}
	return nil
}

func ascending[T any](items []T, before func(a, b *T) bool) bool {
	for i := 1; i < len(items); i++ {
		if !before(&items[i-1], &items[i]) {
			return false
		}
	}
	return true
}
