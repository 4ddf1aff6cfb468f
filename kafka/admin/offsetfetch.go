package admin

import (
	"github.com/IBM/sarama"
	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kmsg"

	"lagtop/kafka/conn"
	"lagtop/model"
)

// batchedOffsetFetch is the first version, from Kafka 3.0, that takes many groups.
const batchedOffsetFetch = 8

// fetchedGroup is one group's part of an answer to OffsetFetch.
type fetchedGroup struct {
	name    string
	code    sarama.KError
	commits []fetchedCommit
}

// fetchedCommit has a negative offset or epoch where there is none.
type fetchedCommit struct {
	model.TopicPartition
	offset   int64
	epoch    int32
	code     sarama.KError
	metadata string
}

// offsetFetch asks about the groups' partitions, or all of them if none is named. An older broker takes only one group.
// It calls each for every group in the answer, and reuses what it passes.
func offsetFetch(broker *conn.Conn, groups []string, partitions []model.TopicPartition, requireStable bool, each func(*fetchedGroup)) error {
	request := kmsg.OffsetFetchRequest{Version: batchedOffsetFetch, Group: groups[0], RequireStable: requireStable}
	var topics []kmsg.OffsetFetchRequestGroupTopic
	for topic, numbers := range model.ByTopic(partitions) {
		topics = append(topics, kmsg.OffsetFetchRequestGroupTopic{Topic: topic, Partitions: numbers})
		request.Topics = append(request.Topics, kmsg.OffsetFetchRequestTopic{Topic: topic, Partitions: numbers})
	}
	request.Groups = make([]kmsg.OffsetFetchRequestGroup, len(groups))
	for i, name := range groups {
		request.Groups[i] = kmsg.OffsetFetchRequestGroup{Group: name, Topics: topics}
	}
	answer := offsetFetchAnswer{only: request.Group, each: each, offsetFetchMemory: offsetFetchMemories.take()}
	defer offsetFetchMemories.giveBack(answer.offsetFetchMemory)
	return broker.Request(&request, &answer)
}

// offsetFetchAnswer decodes one group at a time. It is the longest answer of a refresh, and most of it says that nothing has changed.
type offsetFetchAnswer struct {
	kmsg.OffsetFetchResponse
	// only is the group of an older version's answer, which does not name it.
	only string
	each func(*fetchedGroup)
	*offsetFetchMemory
}

// offsetFetchMemory is reused from one answer to the next.
type offsetFetchMemory struct {
	answerBuffer
	commits []fetchedCommit
}

var offsetFetchMemories spares[offsetFetchMemory]

// ReadFrom implements [kmsg.Response].
func (a *offsetFetchAnswer) ReadFrom(src []byte) error {
	if a.Version < batchedOffsetFetch {
		return a.readSingle(src)
	}
	r, topics := kbin.Reader{Src: src}, map[string]string{}
	var group fetchedGroup
	a.ThrottleMillis = r.Int32()
	for n := r.CompactArrayLen(); n > 0; n-- {
		group.name = r.CompactString()
		a.commits = readCommits(a.commits[:0], &r, topics)
		group.commits, group.code = a.commits, sarama.KError(r.Int16())
		if skipTags(&r); !r.Ok() {
			break
		}
		a.each(&group)
	}
	return r.Complete()
}

// readCommits appends one group's. names has the topics so far, so that all commits on one share its name.
func readCommits(commits []fetchedCommit, r *kbin.Reader, names map[string]string) []fetchedCommit {
	for topics := r.CompactArrayLen(); topics > 0 && r.Ok(); topics-- {
		encoded := r.CompactBytes()
		topic, known := names[string(encoded)]
		if !known {
			topic = string(encoded)
			names[topic] = topic
		}
		for n := r.CompactArrayLen(); n > 0 && r.Ok(); n-- {
			commits = append(commits, fetchedCommit{
				TopicPartition: model.TopicPartition{Topic: topic, Partition: r.Int32()},
				offset:         r.Int64(), epoch: r.Int32(), metadata: string(r.CompactNullableBytes()), code: sarama.KError(r.Int16()),
			})
			skipTags(r)
		}
		skipTags(r)
	}
	return commits
}

// readSingle decodes an answer from before Kafka 3.0.
func (a *offsetFetchAnswer) readSingle(src []byte) error {
	if err := a.OffsetFetchResponse.ReadFrom(src); err != nil {
		return err
	}
	group := fetchedGroup{name: a.only, code: sarama.KError(a.ErrorCode)}
	for _, topic := range a.Topics {
		for _, p := range topic.Partitions {
			group.commits = append(group.commits, fetchedCommit{
				TopicPartition: model.TopicPartition{Topic: topic.Topic, Partition: p.Partition},
				offset:         p.Offset, epoch: p.LeaderEpoch, metadata: NullableString(p.Metadata).Value, code: sarama.KError(p.ErrorCode),
			})
		}
	}
	a.each(&group)
	return nil
}
