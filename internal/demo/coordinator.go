package demo

import (
	"context"
	"maps"
	"sync"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"lagtop/internal/background/rescue"
	"lagtop/internal/background/wait"
	"lagtop/model"
)

// recordEvery is how late a change may reach the offsets topic.
const recordEvery = 50 * time.Millisecond

// coordinator does what the embedded brokers leave out: it records commits and classic
// groups' generations in __consumer_offsets. That includes the groups that a user makes.
type coordinator struct {
	demo *Demo
	// started is false while the past is written.
	started atomic.Bool

	mu sync.Mutex
	// protocols has every group that a request has named. It is zero for one that no classic member has joined.
	protocols map[string]protocol

	recording sync.Mutex
	// recorded is each group as the offsets topic has it.
	recorded map[string]*kfake.GroupInfo
}

func newCoordinator(d *Demo) *coordinator {
	c := &coordinator{demo: d, protocols: map[string]protocol{}, recorded: map[string]*kfake.GroupInfo{}}
	for _, key := range []kmsg.Key{kmsg.JoinGroup, kmsg.OffsetCommit, kmsg.TxnOffsetCommit} {
		d.cluster.ControlKey(key.Int16(), func(req kmsg.Request) (kmsg.Response, error, bool) {
			c.observe(req)
			return nil, nil, false
		})
	}
	// A member may come and go between two looks, so a generation is recorded before it ends.
	d.cluster.ControlKey(kmsg.LeaveGroup.Int16(), func(kmsg.Request) (kmsg.Response, error, bool) {
		if c.started.Load() {
			d.cluster.SleepControl(c.record)
		}
		return nil, nil, false
	})
	return c
}

func (c *coordinator) observe(req kmsg.Request) {
	c.mu.Lock()
	defer c.mu.Unlock()
	note := func(group string) {
		if _, known := c.protocols[group]; !known {
			c.protocols[group] = protocol{}
		}
	}
	switch req := req.(type) {
	case *kmsg.JoinGroupRequest:
		if len(req.Protocols) > 0 {
			c.protocols[req.Group] = protocol{req.ProtocolType, req.Protocols[0].Name, req.SessionTimeoutMillis, req.RebalanceTimeoutMillis}
		}
	case *kmsg.OffsetCommitRequest:
		note(req.Group)
	case *kmsg.TxnOffsetCommitRequest:
		note(req.Group)
	}
}

func (c *coordinator) groups() map[string]protocol {
	c.mu.Lock()
	defer c.mu.Unlock()
	return maps.Clone(c.protocols)
}

// run records what changes, until ctx ends.
func (c *coordinator) run(ctx context.Context) {
	defer rescue.Terminal()
	c.started.Store(true)
	for wait.For(ctx, recordEvery) == nil {
		c.record()
	}
}

func (c *coordinator) record() {
	c.recording.Lock()
	defer c.recording.Unlock()
	var records []offsetsRecord
	for group, protocol := range c.groups() {
		records = append(records, c.changes(group, protocol)...)
	}
	// Only a user who deletes the topic can make this fail.
	_ = c.demo.appendToOffsetsTopic(records)
}

// changes are the records that bring one group up to date.
func (c *coordinator) changes(group string, p protocol) []offsetsRecord {
	was, is, now := c.recorded[group], c.demo.cluster.GroupInfo(group), time.Now()
	if was == nil {
		was = &kfake.GroupInfo{}
	}
	if is == nil {
		delete(c.recorded, group)
		records := commitChanges(group, was, &kfake.GroupInfo{}, now)
		if was.Epoch > 0 {
			records = append(records, groupRecord(group, nil, p, now))
		}
		return records
	}
	records := commitChanges(group, was, is, now)
	settled := is.State == string(model.StateStable) || is.State == string(model.StateEmpty)
	if isClassic := p.kind != ""; !settled || !isClassic {
		is.Epoch = was.Epoch
	} else if is.Epoch != was.Epoch {
		records = append(records, groupRecord(group, is, p, now))
	}
	c.recorded[group] = is
	return records
}

func commitChanges(group string, was, is *kfake.GroupInfo, now time.Time) (records []offsetsRecord) {
	for topic, commits := range is.Commits {
		for partition, commit := range commits {
			if commit != was.Commits[topic][partition] {
				records = append(records, commitRecord(group, model.TopicPartition{Topic: topic, Partition: partition}, &commit, commit.At))
			}
		}
	}
	for topic, commits := range was.Commits {
		for partition := range commits {
			if _, kept := is.Commits[topic][partition]; !kept {
				records = append(records, commitRecord(group, model.TopicPartition{Topic: topic, Partition: partition}, nil, now))
			}
		}
	}
	return records
}
