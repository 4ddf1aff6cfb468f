package monitor

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"lagtop/model"
)

// crowd makes the snapshots of a cluster as the poller would. One group in busyOneIn has a member that keeps up, and the rest are leftovers.
type crowd struct {
	model.Snapshot
	busyOneIn int
}

func newCrowd(groups, partitions, busyOneIn int) *crowd {
	c := &crowd{model.Snapshot{Time: time.Unix(1_800_000_000, 0)}, busyOneIn}
	for n := range groups {
		g := model.Group{Name: fmt.Sprintf("group-%05d", n), Status: model.GroupOK, Type: model.TypeClassic, ProtocolType: model.ProtocolConsumer, State: model.StateEmpty}
		topic := model.Topic{Name: fmt.Sprintf("topic-%05d", n), Leaders: make([]int32, partitions)}
		member := model.Member{ID: "member", Topics: []string{topic.Name}}
		for p := range int32(partitions) {
			row := model.Row{TopicPartition: model.TopicPartition{Topic: topic.Name, Partition: p}, Committed: model.OffsetOf(0)}
			row.Log, row.Head.Time = model.Log{Start: row.Committed, Stable: model.OffsetOf(9), End: model.OffsetOf(9)}, model.TimestampOf(c.Time.Add(-48*time.Hour))
			g.Rows, member.Assigned = append(g.Rows, row), append(member.Assigned, row.TopicPartition)
		}
		if n%busyOneIn == 0 {
			g.State, g.Members = model.StateStable, []model.Member{member}
		}
		c.Groups, c.Topics = append(c.Groups, g), append(c.Topics, topic)
	}
	return c
}

func (c *crowd) next() *model.Snapshot {
	c.Time, c.Groups = c.Time.Add(2*time.Second), slices.Clone(c.Groups)
	for n := range c.Groups {
		g := &c.Groups[n]
		g.ReadAt = c.Time
		g.ShareRows(g)
		for i := 0; n%c.busyOneIn == 0 && i < len(g.Rows); i++ {
			r := &g.EditRows()[i]
			r.Owner, r.Committed, r.Head = "member", r.End, model.Head{}
			r.End = model.OffsetOf(r.End.Value() + int64(1+i))
			r.Stable = r.End
		}
	}
	return new(c.Snapshot)
}

// BenchmarkFold gives the cost of a refresh for each row, over as many as lie between two deadlines, beside that of the plain fold.
func BenchmarkFold(b *testing.B) {
	for _, size := range []struct{ groups, partitions int }{{1_000, 10}, {10_000, 10}, {50_000, 10}, {1, 1_000}, {1, 10_000}} {
		b.Run(fmt.Sprintf("groups=%d/partitions=%d", size.groups, size.partitions), func(b *testing.B) {
			perRow := func(plain bool, refreshes int) float64 {
				c, m := newCrowd(size.groups, size.partitions, 10), NewMemory(nil)
				m.plain = plain
				for range 10 {
					m.Fold(c.next())
				}
				var took time.Duration
				for range refreshes {
					s, began := c.next(), time.Now()
					m.Fold(s)
					took += time.Since(began)
				}
				return float64(took.Nanoseconds()) / float64(refreshes*size.groups*size.partitions)
			}
			carrying, plain := perRow(false, int(maxCarry/(2*time.Second))+1), perRow(true, 10)
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(carrying, "ns/row")
			b.ReportMetric(plain/carrying, "x-faster-than-plain")
		})
	}
}
