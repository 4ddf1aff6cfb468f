package names

import (
	"strings"

	"lagtop/internal/terminal/grid"
	"lagtop/model"
	"lagtop/model/format"
)

// Item is a raw name, and plain ASCII that follows it, such as "/0-3".
type Item struct{ Name, Suffix string }

// Partitions has an item for each topic of sorted partitions: "orders" and "/0-2,5".
func Partitions(sorted ...model.TopicPartition) []Item {
	var items []Item
	for len(sorted) > 0 {
		topic, n := sorted[0].Topic, 1
		for n < len(sorted) && sorted[n].Topic == topic {
			n++
		}
		items = append(items, Item{topic, model.FormatPartitions(sorted[:n])[len(topic):]})
		sorted = sorted[n:]
	}
	return items
}

// Items are names with nothing after them.
func Items(names []string) []Item {
	items := make([]Item, len(names))
	for i, name := range names {
		items[i].Name = name
	}
	return items
}

// FitPartition is [Set.Fit] for a set of topics. It keeps the partition's number.
func (s *Set) FitPartition(p model.TopicPartition, width int) string {
	return s.FitList(Partitions(p), width)
}

// FitList shows as many items as fit whole, or else the first one shortened, and counts the rest: "orders/0-2 +3".
func (s *Set) FitList(items []Item, width int) string {
	rest := func(shown int) string {
		if shown == len(items) {
			return ""
		}
		return " +" + format.Number(len(items)-shown)
	}
	var whole []string
	for i, item := range items {
		longer := append(whole, s.theme.Text(item.Name)+item.Suffix)
		if grid.Width(strings.Join(longer, " ")+rest(i+1)) > width {
			break
		}
		whole = longer
	}
	if len(whole) > 0 || len(items) == 0 {
		return strings.Join(whole, " ") + rest(len(whole))
	}
	return grid.Cut(s.fitItem(items[0], width-len(rest(1)))+rest(1), width, s.theme.Ellipsis)
}

// fitItem cuts the suffix only if it would take more than half the room from the name.
func (s *Set) fitItem(item Item, width int) string {
	suffixWidth := max(width/2, width-grid.Width(s.theme.Text(item.Name)))
	suffix := grid.Cut(item.Suffix[:min(len(item.Suffix), max(width+1, 0))], suffixWidth, s.theme.Ellipsis)
	reserved := grid.Width(suffix)
	if suffix != "" {
		reserved = max(reserved, len("/10")) // so that a topic has one label beside 9 and 10
	}
	return s.Fit(item.Name, width-reserved) + suffix
}
