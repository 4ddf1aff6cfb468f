package offsetlog

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kbin"

	"lagtop/kafka/admin"
	"lagtop/kafka/fetch"
	"lagtop/model"
)

const (
	// checkpointsSuffix follows the source cluster's alias in the name of the topic where MirrorMaker 2 lists the commits that it translates.
	checkpointsSuffix = ".checkpoints.internal"
	// maxCheckpoints is how many records of a partition are read from its end, and as many from its start.
	maxCheckpoints = 25_000
	// rereadCheckpoints is the least time between two readings, of which it takes a new group to cause the second.
	rereadCheckpoints = time.Minute
)

// mirrors knows which groups MirrorMaker copies commits into.
type mirrors struct {
	// aliases is by group, and has an empty alias for one that is known not to be mirrored.
	aliases map[string]string
	// asked has the groups for which the checkpoints were last read, at readAt. They are sorted.
	asked           []string
	askedAt, readAt time.Time
}

// checkpoints is what some topics of checkpoints say.
type checkpoints struct {
	aliases map[string]string
	// whole means that there are such topics, and that all their records were read.
	whole bool
}

func neverJoined(g *model.Group) bool {
	return g.Described() && g.Type == model.TypeClassic && g.ProtocolType == ""
}

// due returns the topics to read now, if there is a group that they have not been read for.
func (m *mirrors) due(snapshot *model.Snapshot, focus model.Focus) []string {
	if snapshot.Time.Sub(m.askedAt) < rereadCheckpoints || !m.hasNew(snapshot) {
		return nil
	}
	groups, topics := []string{}, map[string]bool{}
	for i := range snapshot.Groups {
		g := &snapshot.Groups[i]
		if !neverJoined(g) {
			continue
		}
		groups = append(groups, g.Name)
		if !focus.Only {
			continue
		}
		// The snapshot has only the group's own topics, whose names begin with the alias if they are copies.
		for _, topic := range g.Topics() {
			if alias, _, found := strings.Cut(topic, "."); found {
				topics[alias+checkpointsSuffix] = true
			}
		}
	}
	for i := range snapshot.Topics {
		if name := snapshot.Topics[i].Name; strings.HasSuffix(name, checkpointsSuffix) {
			topics[name] = true
		}
	}
	m.asked = groups
	if len(topics) > 0 {
		m.askedAt = snapshot.Time
	}
	return slices.Sorted(maps.Keys(topics))
}

func (m *mirrors) hasNew(snapshot *model.Snapshot) bool {
	asked := model.WalkNames(m.asked)
	for i := range snapshot.Groups {
		if g := &snapshot.Groups[i]; neverJoined(g) && asked.To(g.Name) == nil {
			return true
		}
	}
	return false
}

func (m *mirrors) add(found checkpoints) {
	m.aliases, m.readAt = map[string]string{}, m.askedAt
	for _, group := range m.asked {
		if alias := found.aliases[group]; alias != "" || found.whole {
			m.aliases[group] = alias
		}
	}
}

// readCheckpoints reads those of the topics that exist. What cannot be read stays unknown.
func readCheckpoints(ctx context.Context, client *admin.Client, topics []string) checkpoints {
	metadata, err := client.Metadata(ctx, topics...)
	if err != nil {
		return checkpoints{}
	}
	var partitions []model.TopicPartition
	for _, topic := range metadata.Topics {
		for number := range topic.Leaders {
			partitions = append(partitions, model.TopicPartition{Topic: topic.Name, Partition: int32(number)})
		}
	}
	found := checkpoints{aliases: map[string]string{}, whole: len(partitions) > 0}
	starts, ends := client.ListOffsets(ctx, partitions, admin.Start()), client.ListOffsets(ctx, partitions, admin.End())
	var older, newer []fetch.Range
	for _, p := range partitions {
		start, end := starts[p].Offset, ends[p].Offset
		if !start.Known() || !end.Known() {
			found.whole = false
			continue
		}
		middle := max(start.Value(), end.Value()-maxCheckpoints)
		older = append(older, fetch.Range{TopicPartition: p, From: start.Value(), Until: middle})
		newer = append(newer, fetch.Range{TopicPartition: p, From: middle, Until: end.Value()})
	}
	reader := fetch.NewReader(client.Pool())
	found.read(ctx, reader, older)
	found.read(ctx, reader, newer)
	return found
}

func (c *checkpoints) read(ctx context.Context, reader *fetch.Reader, ranges []fetch.Range) {
	counts := make([]int, len(ranges))
	errs := reader.Ranges(ctx, ranges, fetch.Limits{MaxBytes: maxFetchBytes}, func(i int, record *model.Record) bool {
		// A key is the group, the topic and the partition.
		key := kbin.Reader{Src: record.Key}
		if group := key.String(); key.Ok() && record.Kind == model.KindData && record.Value != nil {
			c.aliases[group] = strings.TrimSuffix(ranges[i].Topic, checkpointsSuffix)
		}
		counts[i]++
		return counts[i] <= maxCheckpoints
	})
	for i, err := range errs {
		c.whole = c.whole && err == nil && counts[i] <= maxCheckpoints
	}
}
