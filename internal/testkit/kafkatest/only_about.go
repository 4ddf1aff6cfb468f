package kafkatest

import (
	"slices"
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// OnlyAbout is for [Proxy.Intercept]. It fails the test at a request that lists groups, or that
// asks about all topics, another group, or a topic other than those named and the offsets topic.
func OnlyAbout(t testing.TB, group string, topics ...string) func(Request) Verdict {
	topics = append(slices.Clone(topics), "__consumer_offsets")
	return func(r Request) Verdict {
		var askedGroups, askedTopics []string
		decoded, _ := r.Decode() // only the kinds below matter, and the broker judges the rest
		switch request := decoded.(type) {
		case *kmsg.ListGroupsRequest:
			t.Error("all groups were listed")
		case *kmsg.MetadataRequest:
			if request.Topics == nil {
				t.Error("all topics were described")
			}
			for _, topic := range request.Topics {
				if topic.Topic != nil {
					askedTopics = append(askedTopics, *topic.Topic)
				}
			}
		case *kmsg.ListOffsetsRequest:
			for _, topic := range request.Topics {
				askedTopics = append(askedTopics, topic.Topic)
			}
		case *kmsg.DescribeGroupsRequest:
			askedGroups = request.Groups
		case *kmsg.OffsetFetchRequest:
			for _, asked := range request.Groups {
				askedGroups = append(askedGroups, asked.Group)
			}
		}
		otherGroup := slices.ContainsFunc(askedGroups, func(name string) bool { return name != group })
		otherTopic := slices.ContainsFunc(askedTopics, func(name string) bool { return !slices.Contains(topics, name) })
		if otherGroup || otherTopic {
			t.Errorf("%s asked about groups %q and topics %q", r.Key.Name(), askedGroups, askedTopics)
		}
		return Forward
	}
}
