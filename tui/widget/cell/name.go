package cell

import (
	"lagtop/model"
	"lagtop/theme"
	"lagtop/tui/widget/names"
	"lagtop/tui/widget/table"
)

// Name is a raw name, which is shortened against the others of its set.
func Name(set *names.Set, raw string) table.Cell {
	return table.Cell{Text: raw, Shorten: func(width int) string { return set.Fit(raw, width) }}
}

// Partition is "orders/3". Only the topic is shortened.
func Partition(topics *names.Set, p model.TopicPartition) table.Cell {
	return table.Cell{Text: p.String(), Shorten: func(width int) string { return topics.FitPartition(p, width) }}
}

// Topics is raw text that lists the items. It may be made on any goroutine.
func Topics(topics *names.Set, role theme.Role, raw string, items []names.Item) table.Cell {
	return table.Cell{Text: raw, Role: role, Shorten: func(width int) string { return topics.FitList(items, width) }}
}
