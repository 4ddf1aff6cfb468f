package admin_test

import (
	"encoding/binary"
	"fmt"
	"io"
	"net"
	"testing"
	"time"

	"github.com/IBM/sarama"
	"github.com/twmb/franz-go/pkg/kmsg"

	"lagtop/kafka/conn"
	"lagtop/model"
)

// BenchmarkDecoding is why these requests are not sarama's. It reads the same answer, about 10,000 partitions
// or groups, with each library. A refresh has three of ListOffsets, and one of each of the others.
func BenchmarkDecoding(b *testing.B) {
	commits := &kmsg.OffsetFetchResponse{Version: 8}
	offsets := &kmsg.ListOffsetsResponse{Version: 6}
	groups := &kmsg.ListGroupsResponse{Version: 5}
	for n := range 1000 {
		name := fmt.Sprint("name-", n)
		committed, listed := kmsg.OffsetFetchResponseGroupTopic{Topic: name}, kmsg.ListOffsetsResponseTopic{Topic: name}
		for p := range int32(10) {
			committed.Partitions = append(committed.Partitions, kmsg.OffsetFetchResponseGroupTopicPartition{Partition: p, Metadata: new("")})
			groups.Groups = append(groups.Groups, kmsg.ListGroupsResponseGroup{Group: fmt.Sprint(name, "-", p), ProtocolType: "consumer", GroupState: "Empty", GroupType: "classic"})
			listed.Partitions = append(listed.Partitions, kmsg.ListOffsetsResponseTopicPartition{Partition: p})
		}
		commits.Groups = append(commits.Groups, kmsg.OffsetFetchResponseGroup{Group: name, Topics: []kmsg.OffsetFetchResponseGroupTopic{committed}})
		offsets.Topics = append(offsets.Topics, listed)
	}
	pool := cannedBroker(b, commits, offsets, groups)
	for _, c := range []struct {
		name string
		call func(*conn.Conn) error
	}{
		{"OffsetFetch/kmsg", func(c *conn.Conn) error { return c.Request(&kmsg.OffsetFetchRequest{}, &kmsg.OffsetFetchResponse{}) }},
		{"OffsetFetch/sarama", func(c *conn.Conn) error {
			_, err := c.FetchOffset(sarama.NewOffsetFetchRequest(sarama.MaxVersion, "g", nil))
			return err
		}},
		{"ListGroups/kmsg", func(c *conn.Conn) error { return c.Request(&kmsg.ListGroupsRequest{}, &kmsg.ListGroupsResponse{}) }},
		{"ListGroups/sarama", func(c *conn.Conn) error {
			_, err := c.ListGroups(&sarama.ListGroupsRequest{Version: 5})
			return err
		}},
		{"ListOffsets/kmsg", func(c *conn.Conn) error { return c.Request(&kmsg.ListOffsetsRequest{}, &kmsg.ListOffsetsResponse{}) }},
		{"ListOffsets/sarama", func(c *conn.Conn) error {
			_, err := c.GetAvailableOffsets(&sarama.OffsetRequest{Version: 6})
			return err
		}},
	} {
		b.Run(c.name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if err := pool.Do(b.Context(), 0, c.call); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

// cannedBroker returns a pool whose broker 0 gives those answers, which must be of flexible versions, over one connection.
func cannedBroker(b *testing.B, answers ...kmsg.Response) *conn.Pool {
	bodies, versions := map[int16][]byte{}, &kmsg.ApiVersionsResponse{}
	for _, answer := range answers {
		bodies[answer.Key()] = answer.AppendTo([]byte{0}) // after the header's tags
		versions.ApiKeys = append(versions.ApiKeys, kmsg.ApiVersionsResponseApiKey{ApiKey: answer.Key(), MaxVersion: answer.GetVersion()})
	}
	bodies[versions.Key()] = versions.AppendTo(nil)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		b.Fatal(err)
	}
	b.Cleanup(func() { _ = listener.Close() })
	go func() {
		client, err := listener.Accept()
		if err != nil {
			return
		}
		defer client.Close()
		var header struct {
			Size          int32
			Key, Version  int16
			CorrelationID uint32
		}
		for binary.Read(client, binary.BigEndian, &header) == nil {
			_, _ = io.CopyN(io.Discard, client, int64(header.Size)-8) // a failure ends the loop
			body := bodies[header.Key]
			head := binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint32(nil, uint32(len(body)+4)), header.CorrelationID)
			_, _ = (&net.Buffers{head, body}).WriteTo(client)
		}
	}()
	pool := conn.New(conn.Settings{ClientID: "lagtop", Timeout: time.Minute}).NewPool(0)
	b.Cleanup(pool.Close)
	pool.AddBroker(model.Broker{Address: listener.Addr().String()})
	return pool
}
