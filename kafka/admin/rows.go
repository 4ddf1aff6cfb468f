package admin

import (
	"hash/maphash"
	"slices"

	"github.com/IBM/sarama"
	"github.com/twmb/franz-go/pkg/kmsg"

	"lagtop/kafka/conn"
	"lagtop/model"
)

// fetchCommits gives each group a row for each of its commits.
func fetchCommits(broker *conn.Conn, groups Descriptions) error {
	for _, group := range groups {
		group.commitsCode = sarama.ErrUnknown
	}
	return offsetFetch(broker, groups.names(), nil, false, func(fetched *fetchedGroup) {
		group := groups.Named(fetched.name)
		if group == nil {
			return
		}
		group.commitsCode, group.CommitsDigest = fetched.code, digestOf(fetched.commits)
		if canKeepRows(group.Before) && group.CommitsDigest == group.Before.CommitsDigest {
			group.ShareRows(group.Before)
		} else {
			group.Rows = committedRows(fetched.commits)
		}
	})
}

var digestSeed = maphash.MakeSeed()

// digestOf is the same for the same commits in any order.
func digestOf(commits []fetchedCommit) uint64 {
	var sum, topic uint64
	for i := range commits {
		c := &commits[i]
		if i == 0 || c.Topic != commits[i-1].Topic {
			topic = maphash.String(digestSeed, c.Topic)
		}
		sum += maphash.Comparable(digestSeed, [...]uint64{topic, maphash.String(digestSeed, c.metadata), uint64(c.Partition), uint64(c.offset), uint64(c.code)})
	}
	return sum
}

// canKeepRows reports whether a group's rows were all read in time, and so hold while its commits and members do. before may be nil.
func canKeepRows(before *model.Group) bool {
	if before == nil || before.Status != model.GroupOK {
		return false
	}
	if before.SharesRows() {
		return true
	}
	for i := range before.Rows {
		if row := &before.Rows[i]; row.Fault != model.StatusOK || row.Stale || row.Shared {
			return false
		}
	}
	return true
}

func committedRows(commits []fetchedCommit) []model.Row {
	// Commits are cheaper to put in order than rows.
	slices.SortFunc(commits, func(a, b fetchedCommit) int { return a.Compare(b.TopicPartition) })
	rows := make([]model.Row, 0, len(commits))
	for _, c := range commits {
		if row := (model.Row{TopicPartition: c.TopicPartition, Metadata: c.metadata}); setCommit(&row, c.offset, c.code) {
			rows = append(rows, row)
		}
	}
	return rows
}

func fetchShareOffsets(broker *conn.Conn, groups Descriptions) error {
	var request kmsg.DescribeShareGroupOffsetsRequest
	for _, group := range groups {
		group.commitsCode = sarama.ErrUnknown
		request.Groups = append(request.Groups, kmsg.DescribeShareGroupOffsetsRequestGroup{GroupID: group.Name})
	}
	var answer kmsg.DescribeShareGroupOffsetsResponse
	if err := broker.Request(&request, &answer); err != nil {
		return err
	}
	for _, fetched := range answer.Groups {
		group := groups.Named(fetched.GroupID)
		if group == nil {
			continue
		}
		group.commitsCode, group.Rows = sarama.KError(fetched.ErrorCode), nil
		for _, topic := range fetched.Topics {
			for _, p := range topic.Partitions {
				row := model.Row{TopicPartition: model.TopicPartition{Topic: topic.Topic, Partition: p.Partition}, Shared: true}
				if answer.Version >= 1 && p.ErrorCode == 0 {
					row.ShareLag = model.OffsetOf(p.Lag)
				}
				if setCommit(&row, p.StartOffset, sarama.KError(p.ErrorCode)) {
					group.Rows = append(group.Rows, row)
				}
			}
		}
	}
	return nil
}

// setCommit stores a partition's commit or why it is unknown, and reports false if there simply is none.
func setCommit(row *model.Row, committed int64, code sarama.KError) bool {
	switch code {
	case sarama.ErrNoError:
		row.Committed = model.OffsetOf(committed)
		return row.Committed.Known()
	case sarama.ErrTopicAuthorizationFailed:
		row.Fault = model.StatusDenied
	case sarama.ErrUnknownTopicOrPartition:
		row.Fault = model.StatusTopicMissing
	default:
		row.Fault = model.StatusUnreachable
	}
	return true
}
