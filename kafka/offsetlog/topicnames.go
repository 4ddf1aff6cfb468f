package offsetlog

import (
	"encoding/base64"
	"slices"

	"lagtop/model"
)

// topicNames turns the topic ids of KIP-848 records into names.
type topicNames struct {
	snapshot *model.Snapshot
	byID     map[string]string
}

func (t *topicNames) lookUp(id string) (name string, known bool) {
	if t.byID == nil {
		t.byID = make(map[string]string, len(t.snapshot.Topics))
		for i := range t.snapshot.Topics {
			t.byID[string(t.snapshot.Topics[i].ID[:])] = t.snapshot.Topics[i].Name
		}
	}
	name, known = t.byID[id]
	return name, known
}

func (t *topicNames) knowsAll(records []model.GroupRecord) bool {
	for i := range records {
		for _, p := range partitionsByID(&records[i]) {
			if _, known := t.lookUp(p.Topic); !known {
				return false
			}
		}
	}
	return true
}

// resolve calls a topic that is deleted, or hidden from us, by its id as Kafka prints it.
func (t *topicNames) resolve(records []model.GroupRecord) {
	for i := range records {
		partitions := partitionsByID(&records[i])
		for j, p := range partitions {
			name, known := t.lookUp(p.Topic)
			if !known {
				name = "<" + base64.RawURLEncoding.EncodeToString([]byte(p.Topic)) + ">"
			}
			partitions[j].Topic = name
		}
		slices.SortFunc(partitions, model.TopicPartition.Compare)
	}
}

func partitionsByID(record *model.GroupRecord) []model.TopicPartition {
	switch record.Kind {
	case model.RecordTarget:
		return record.Members[0].Target
	case model.RecordAssignment:
		return record.Members[0].Assigned
	}
	return nil
}
