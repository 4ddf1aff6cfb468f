// Package model describes a Kafka cluster's consumer groups as plain data.
//
// A [Snapshot] is one refresh: its groups, each with [Member]s and one [Row]
// for every partition that it has committed or been assigned. Lag is never
// stored; it is derived from a row's offsets. What could not be read is a
// [Maybe] that is not known, never a zero.
//
// Neither this package nor those below it do I/O or read the clock.
package model

import (
	"sort"
	"strings"
	"time"
)

// Snapshot is everything that one refresh learned. It is not changed once its
// source has returned it, and may share slices with earlier snapshots.
type Snapshot struct {
	// Time is when the refresh began.
	Time      time.Time
	ClusterID string
	Brokers   []Broker // by id
	Topics    []Topic  // by name; those that we may describe
	Groups    []Group  // by name
	// Partitions has every partition of every topic, sorted, if the focus asks for that. No rule uses it.
	Partitions []PartitionState
	// Problems say what is missing from the snapshot, and why.
	Problems []Problem
	// OffsetLog is what the coordinators' own records add to polling.
	OffsetLog OffsetLog
	// Past is what is known of groups from before the watch, by group. It is the same slice until more is known.
	Past []GroupPast
	// Rebuilt has the offsets from before the watch of the groups that have been looked at, by group.
	Rebuilt []Rebuilt
	// Changes are the recent ones in lagtop's journal on this host, oldest first.
	Changes []OffsetChange
	// Details is what further requests have found out about groups with findings, by group.
	Details []GroupDetails
}

// Broker is a broker that the cluster advertises.
type Broker struct {
	ID      int32
	Address string
}

// Topic is a topic that exists now.
type Topic struct {
	Name string
	// ID changes when a topic is deleted and created again. It is zero before Kafka 2.8.
	ID       [16]byte
	Internal bool
	// Leaders has each partition's leader, or NoLeader.
	Leaders []int32
	// Retention and Compacted are read only for topics on which some group lags.
	Retention Retention
	Compacted bool
}

// PartitionState is a partition as the cluster has it, whether or not a group reads it.
type PartitionState struct {
	TopicPartition
	Log
	// Leader may be NoLeader.
	Leader int32
	// Replicas and InSync count brokers.
	Replicas, InSync int32
	// PreferredLeads means that the leader is the first of the replicas.
	PreferredLeads bool
}

// NoLeader stands for the leader of a partition that has none.
const NoLeader int32 = -1

// OffsetsTopic is where coordinators keep commits and membership.
const OffsetsTopic = "__consumer_offsets"

// Problem is something that could not be read, as a sentence for the user.
type Problem struct {
	Message string
}

// Group returns the group with exactly that name, or nil.
func (s *Snapshot) Group(name string) *Group {
	return find(s.Groups, name, func(g *Group, name string) int { return strings.Compare(g.Name, name) })
}

// Topic returns the topic with exactly that name, or nil.
func (s *Snapshot) Topic(name string) *Topic {
	return find(s.Topics, name, func(t *Topic, name string) int { return strings.Compare(t.Name, name) })
}

// Leader returns a partition's leader, which may be NoLeader, and whether the partition exists.
func (s *Snapshot) Leader(p TopicPartition) (leader int32, exists bool) {
	return s.Topic(p.Topic).Leader(p.Partition)
}

// Leader is [Snapshot.Leader] for one topic, which may be nil.
func (t *Topic) Leader(partition int32) (leader int32, exists bool) {
	if t == nil || partition < 0 || int(partition) >= len(t.Leaders) {
		return NoLeader, false
	}
	return t.Leaders[partition], true
}

// GroupNames lists the groups that are not known to be absent.
func (s *Snapshot) GroupNames() []string {
	names := make([]string, 0, len(s.Groups))
	for i := range s.Groups {
		if s.Groups[i].Status != GroupNotFound {
			names = append(names, s.Groups[i].Name)
		}
	}
	return names
}

// TopicNames lists the topics.
func (s *Snapshot) TopicNames() []string {
	names := make([]string, len(s.Topics))
	for i := range s.Topics {
		names[i] = s.Topics[i].Name
	}
	return names
}

// find is a binary search that does not copy the large elements that it passes.
func find[T, K any](sorted []T, key K, compare func(*T, K) int) *T {
	if i, found := sort.Find(len(sorted), func(i int) int { return -compare(&sorted[i], key) }); found {
		return &sorted[i]
	}
	return nil
}

// Focus tells a source what the user is looking at.
type Focus struct {
	// Named groups are read whether or not a broker lists them, in full detail,
	// and are always in the snapshot, if only as GroupNotFound.
	Named []string
	// Only leaves out every group that is not named.
	Only bool
	// AllPartitions asks for the snapshot's Partitions.
	AllPartitions bool
	// Visible groups are on screen, and come first where detail is rationed.
	Visible []string
	// Dormant groups (sorted) have had no record in the offsets topic for long, so their last commits still hold while they are Empty.
	Dormant []string
	// Charted is the group whose chart is on screen, if any, and Span how far back the user has widened that.
	Charted string
	Span    time.Duration
}
