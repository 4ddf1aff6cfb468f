package recording

import (
	"strings"

	"lagtop/model"
)

func (c *coder) rebuilt(rebuilt *[]model.Rebuilt, was []model.Rebuilt) {
	list(c, colRebuilt, rebuilt, was, func(a, b *model.Rebuilt) int { return strings.Compare(a.Group, b.Group) }, func(r, was *model.Rebuilt) {
		text(c, colRebuiltGroup, &r.Group, was.Group)
		c.time(colRebuiltFrom, &r.From, was.From)
		c.duration(colRebuiltStep, &r.Step, was.Step)
		c.flag(colRebuiltFlags, &r.Pending, was.Pending)
		c.flag(colRebuiltFlags, &r.Estimated, was.Estimated)
		list(c, colRebuiltPoints, &r.Gaps, was.Gaps, nil, func(gap, was *model.GapReason) { number(c, colRebuiltGap, gap, *was) })
		byPartition := func(a, b *model.RebuiltPartition) int { return a.Compare(b.TopicPartition) }
		list(c, colRebuiltPartitions, &r.Partitions, was.Partitions, byPartition, func(p, was *model.RebuiltPartition) {
			c.partition(&p.TopicPartition, &was.TopicPartition)
			number(c, colRebuiltAbsent, &p.Absent, was.Absent)
			c.offsets(&p.Committed, was.Committed)
			c.offsets(&p.End, was.End)
		})
	})
}

func (c *coder) offsets(offsets *[]model.Offset, was []model.Offset) {
	list(c, colRebuiltPoints, offsets, was, nil, func(offset, was *model.Offset) { c.offset(colRebuiltOffset, offset, *was) })
}
