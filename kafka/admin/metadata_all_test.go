package admin

import (
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"
)

func TestTopicsAreDecodedOnlyWhenTheyChange(t *testing.T) {
	t.Parallel()
	read := func(version int16, controller, leader int32, lastDigest uint64) *allMetadataAnswer {
		sent := kmsg.MetadataResponse{
			Version: version, ClusterID: new("c"), ControllerID: controller,
			Brokers: []kmsg.MetadataResponseBroker{{NodeID: controller, Host: "h", Port: 9092, Rack: new("r")}},
			Topics:  []kmsg.MetadataResponseTopic{{Topic: new("orders"), Partitions: []kmsg.MetadataResponseTopicPartition{{Leader: leader}}}},
		}
		answer := &allMetadataAnswer{MetadataResponse: kmsg.MetadataResponse{Version: version}, lastDigest: lastDigest}
		if err := answer.ReadFrom(sent.AppendTo(nil)); err != nil {
			t.Fatal(err)
		}
		if len(answer.Brokers) != 1 || answer.Brokers[0].NodeID != controller || answer.Brokers[0].Port != 9092 || *answer.ClusterID != "c" {
			t.Errorf("version %d: got %+v", version, answer.MetadataResponse)
		}
		return answer
	}
	for version := int16(8); version <= 11; version++ {
		first := read(version, 1, 1, 0)
		same, moved := read(version, 2, 1, first.digest), read(version, 1, 2, first.digest)
		if first.hasSameTopics() || same.hasSameTopics() != same.IsFlexible() || moved.hasSameTopics() || moved.Topics[0].Partitions[0].Leader != 2 {
			t.Errorf("version %d: %+v, then %+v, then %+v", version, first, same, moved)
		}
	}
}
