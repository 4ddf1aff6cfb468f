package diagnose

import (
	"fmt"

	"lagtop/model"
	"lagtop/model/format"
)

// keySample is what a sample of a backlog shows of its keys. The zero keySample means that none was read.
type keySample model.KeySample

func (g *Group) keysOf(p model.TopicPartition) keySample {
	if g.details == nil || g.details.Keys.Value.TopicPartition != p || g.details.Keys.Value.Records < minSampledRecords {
		return keySample{}
	}
	return keySample(g.details.Keys.Value)
}

// partitionToSample is the one partition that explains a rising lag, if one does.
func (g *Group) partitionToSample(behind rows) model.Maybe[model.TopicPartition] {
	if hot := g.hotPartition(behind); hot != nil {
		return model.Some(hot.TopicPartition)
	}
	if c := g.capacityFor(behind); len(behind) == 1 || c.partitions <= c.owners {
		return model.Some(most(behind, func(r row) float64 { return r.In.Value }).TopicPartition)
	}
	return model.Maybe[model.TopicPartition]{}
}

// hotKey finds one key that makes up most of a backlog, on a partition that does not stand out from its topic's others.
func (g *Group) hotKey(behind rows) *hotKey {
	p, found := g.partitionToSample(behind).Get()
	if keys := g.keysOf(p); found && keys.hasHotKey() {
		return &hotKey{keys, g.Row(p).Owner}
	}
	return nil
}

func (k keySample) hasHotKey() bool { return float64(k.Top) > hotKeyShare*float64(k.Records) }
func (k keySample) isKeyless() bool { return float64(k.Keyless) > hotKeyShare*float64(k.Records) }

// String is a further sentence, or empty.
func (k keySample) String() string {
	share := func(n int) string {
		return fmt.Sprintf("%d%% of %s sampled from %s", 100*n/k.Records, format.Count(k.Records, "unread record"), k.TopicPartition)
	}
	switch {
	case k.Records == 0:
		return ""
	case k.isKeyless():
		return " No key is set on " + share(k.Keyless) + "."
	case !k.hasHotKey():
		return " No one key dominates: the commonest has " + share(k.Top) + "."
	case k.Key == "":
		return " One key has " + share(k.Top) + "."
	}
	return fmt.Sprintf(" The key %s has %s.", k.Key, share(k.Top))
}

func (k keySample) advice() string {
	switch {
	case k.Records == 0:
		return "Either one key dominates or the producer's partitioner is uneven; the keys of its records tell which. Only the producer can spread it."
	case k.hasHotKey():
		return "More partitions cannot help, since one key goes to one partition: have the producer spread that key, or speed the consumer up."
	}
	return "The producer picks this partition by itself: look at its partitioner."
}

// hotKey is one kind of evidence of skew.
type hotKey struct {
	keys  keySample
	owner string
}

func (h *hotKey) Sentence() string { return "One key fills the backlog." + h.keys.String() }

func (h *hotKey) Step() Step {
	return Step{Advice: h.keys.advice(), Action: ShowRecords, Does: "shows its records and their keys"}
}
