package admin

import (
	"reflect"
	"slices"
	"testing"

	"github.com/IBM/sarama"
	"github.com/twmb/franz-go/pkg/kmsg"

	"lagtop/model"
)

func encodedOffsetFetch() []byte {
	type partition = kmsg.OffsetFetchResponseGroupTopicPartition
	tagged := partition{Partition: 1, Offset: -1, LeaderEpoch: -1, ErrorCode: 29}
	tagged.UnknownTags.Set(7, []byte("later"))
	return (&kmsg.OffsetFetchResponse{Version: batchedOffsetFetch, ThrottleMillis: 5, Groups: []kmsg.OffsetFetchResponseGroup{
		{Group: "billing", Topics: []kmsg.OffsetFetchResponseGroupTopic{
			{Topic: "orders", Partitions: []partition{{Partition: 3, Offset: 837, LeaderEpoch: 2, Metadata: new("m")}, tagged}},
			{Topic: "refunds", Partitions: []partition{{Offset: 4}}},
		}},
		{Group: "secret", ErrorCode: 30},
	}}).AppendTo(nil)
}

func decodeOffsetFetch(encoded []byte) (groups []fetchedGroup, err error) {
	answer := offsetFetchAnswer{offsetFetchMemory: new(offsetFetchMemory), each: func(g *fetchedGroup) {
		groups = append(groups, fetchedGroup{g.name, g.code, append([]fetchedCommit(nil), g.commits...)})
	}}
	answer.Version = batchedOffsetFetch
	err = answer.ReadFrom(encoded)
	return groups, err
}

func TestOffsetFetchIsDecodedAsKmsgEncodesIt(t *testing.T) {
	encoded := encodedOffsetFetch()
	want := []fetchedGroup{{name: "billing", commits: []fetchedCommit{
		{TopicPartition: model.TopicPartition{Topic: "orders", Partition: 3}, offset: 837, epoch: 2, metadata: "m"},
		{TopicPartition: model.TopicPartition{Topic: "orders", Partition: 1}, offset: -1, epoch: -1, code: sarama.ErrTopicAuthorizationFailed},
		{TopicPartition: model.TopicPartition{Topic: "refunds"}, offset: 4},
	}}, {name: "secret", code: sarama.ErrGroupAuthorizationFailed}}
	if got, err := decodeOffsetFetch(encoded); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v\nwant %+v", got, err, want)
	}
	for length := range len(encoded) - 1 { // the last byte is the answer's own tags
		if _, err := decodeOffsetFetch(encoded[:length]); err == nil {
			t.Errorf("the first %d bytes decoded", length)
		}
	}
}

func TestADigestIgnoresOnlyTheOrder(t *testing.T) {
	groups, _ := decodeOffsetFetch(encodedOffsetFetch())
	commits := groups[0].commits
	for name, c := range map[string]struct {
		change func([]fetchedCommit)
		same   bool
	}{
		"reversed":        {slices.Reverse[[]fetchedCommit], true},
		"offsets swapped": {func(c []fetchedCommit) { c[0].offset, c[2].offset = c[2].offset, c[0].offset }, false},
		"metadata":        {func(c []fetchedCommit) { c[0].metadata = "" }, false},
		"topic":           {func(c []fetchedCommit) { c[2].Topic = "orders" }, false},
		"code":            {func(c []fetchedCommit) { c[1].code = 0 }, false},
	} {
		changed := slices.Clone(commits)
		if c.change(changed); digestOf(changed) == digestOf(commits) != c.same {
			t.Errorf("%s: the digests are equal is %v", name, !c.same)
		}
	}
}

func FuzzOffsetFetch(f *testing.F) {
	f.Add(encodedOffsetFetch())
	f.Fuzz(func(t *testing.T, encoded []byte) {
		if groups, _ := decodeOffsetFetch(encoded); len(groups) > len(encoded) {
			t.Errorf("%d groups from %d bytes", len(groups), len(encoded))
		}
	})
}
