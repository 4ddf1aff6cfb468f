package admin

import (
	"cmp"
	"context"
	"hash/maphash"
	"slices"

	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kmsg"

	"lagtop/kafka/conn"
	"lagtop/model"
)

// allTopics are those of an answer about all, with a digest of their bytes. They are never changed.
type allTopics struct {
	topics []model.Topic
	errors map[string]error
	digest uint64
}

// AllMetadata describes every topic that this user may describe, which on a large cluster is megabytes.
// While those stay the same they are not decoded again, and the answers share their leaders.
func (c *Client) AllMetadata(ctx context.Context) (*Metadata, error) {
	last := cmp.Or(c.allTopics.Load(), &allTopics{})
	answer, err := conn.Any(ctx, c.pool, func(broker *conn.Conn) (*allMetadataAnswer, error) {
		answer := &allMetadataAnswer{answerBuffer: metadataBuffers.take(), lastDigest: last.digest}
		defer metadataBuffers.giveBack(answer.answerBuffer)
		return answer, broker.Request(c.metadataRequest(broker, nil), answer)
	})
	if err != nil {
		return nil, err
	}
	metadata, err := metadataOf(&answer.MetadataResponse, nil)
	if err != nil {
		return nil, err
	}
	if !answer.hasSameTopics() {
		last = &allTopics{metadata.Topics, metadata.Errors, answer.digest}
		c.allTopics.Store(last)
	}
	metadata.Topics, metadata.Errors = slices.Clone(last.topics), last.errors
	c.remember(metadata, true)
	return metadata, nil
}

// allMetadataAnswer leaves out the topics if they have lastDigest.
type allMetadataAnswer struct {
	kmsg.MetadataResponse
	*answerBuffer
	// digest is zero for an answer from before Kafka 2.4.
	digest, lastDigest uint64
}

var metadataBuffers spares[answerBuffer]

func (a *allMetadataAnswer) hasSameTopics() bool { return a.digest != 0 && a.digest == a.lastDigest }

// ReadFrom implements [kmsg.Response]. The brokers and the controller, which come first, differ from one answer to the next.
func (a *allMetadataAnswer) ReadFrom(src []byte) error {
	if a.IsFlexible() {
		r := kbin.Reader{Src: src}
		a.ThrottleMillis = r.Int32()
		for n := r.CompactArrayLen(); n > 0 && r.Ok(); n-- {
			a.Brokers = append(a.Brokers, kmsg.MetadataResponseBroker{NodeID: r.Int32(), Host: r.CompactString(), Port: r.Int32(), Rack: r.CompactNullableString()})
			skipTags(&r)
		}
		a.ClusterID, a.ControllerID = r.CompactNullableString(), r.Int32()
		if a.digest = maphash.Bytes(digestSeed, r.Src); a.hasSameTopics() {
			return r.Complete()
		}
	}
	return a.MetadataResponse.ReadFrom(src)
}
