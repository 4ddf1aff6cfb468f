package offsetlog

import (
	"strings"

	"lagtop/model"
)

// placements counts the groups that were found where Kafka would put them, where Redpanda would, and elsewhere.
type placements struct {
	kafka, redpanda, neither int
}

// observe takes a group that has a record in a partition.
func (p *placements) observe(group string, partition int32, partitions int) {
	asKafka := model.PlacementKafka.Partition(group, partitions) == partition
	asRedpanda := model.PlacementRedpanda.Partition(group, partitions) == partition
	if asKafka {
		p.kafka++
	}
	if asRedpanda {
		p.redpanda++
	}
	if !asKafka && !asRedpanda {
		p.neither++
	}
}

// proven reports whether the records tell the placement.
func (p *placements) proven() bool { return p.kafka != p.redpanda }

// unknown reports whether there are records, and none where a placement that we know would put it.
func (p *placements) unknown() bool { return p.neither > 0 && p.kafka+p.redpanda == 0 }

// likeliest goes by the records or, until they tell, by the prefix that Redpanda gives its cluster id.
func (p *placements) likeliest(clusterID string) model.Placement {
	if p.redpanda > p.kafka || !p.proven() && strings.HasPrefix(clusterID, "redpanda.") {
		return model.PlacementRedpanda
	}
	return model.PlacementKafka
}

// partitionsOf says where to read for some groups. Once their likeliest partitions
// have been read and proved nothing, it adds those of the other placement.
func (s *topicState) partitionsOf(groups []string, clusterID string) map[int32]bool {
	likeliest, count := s.placements.likeliest(clusterID), len(s.partitions)
	partitions := map[int32]bool{}
	for _, group := range groups {
		partition := likeliest.Partition(group, count)
		partitions[partition] = true
		if !s.placements.proven() && s.readOnce[partition] {
			partitions[model.PlacementKafka.Partition(group, count)] = true
			partitions[model.PlacementRedpanda.Partition(group, count)] = true
		}
	}
	return partitions
}
