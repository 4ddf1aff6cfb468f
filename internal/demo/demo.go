// Package demo runs three embedded brokers on loopback, and on them the producers and consumers of a small shop.
//
// The trouble is real: the consumers are sarama's, and they are slow, crash or stay away as [newScenario] sets out.
// Topics are seeded with backdated records, and __consumer_offsets with the commits and rebalances that
// go with them (past.go), so every incident is already under way at the start. All is in memory.
package demo

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/IBM/sarama"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"lagtop/model"
)

// Demo is a running cluster with its workloads.
type Demo struct {
	cluster  *kfake.Cluster
	client   sarama.Client
	network  *network
	scenario *scenario

	cancel  context.CancelFunc
	running sync.WaitGroup
}

// Start returns when the records are seeded and the groups have formed. The caller must Close the demo.
func Start(ctx context.Context) (*Demo, error) { return startScenario(ctx, newScenario()) }

func startScenario(ctx context.Context, s *scenario) (*Demo, error) {
	d := &Demo{network: &network{}, scenario: s}
	var err error
	d.cluster, err = kfake.NewCluster(
		kfake.NumBrokers(3),
		kfake.ClusterID("lagtop-demo"),
		kfake.SleepOutOfOrder(),
		kfake.ListenFn(d.network.listen),
		// Deleted records are freed a segment at a time.
		kfake.BrokerConfigs(map[string]string{"log.segment.bytes": "131072"}),
	)
	if err != nil {
		return nil, fmt.Errorf("start the demo's brokers: %w", err)
	}
	ctx, d.cancel = context.WithCancel(ctx)
	if err := d.start(ctx); err != nil {
		d.Close()
		return nil, fmt.Errorf("start the demo's workloads: %w", err)
	}
	return d, nil
}

func (d *Demo) start(ctx context.Context) error {
	err := errors.Join(d.cluster.CreateTopic(parkTopic, 1, nil),
		d.cluster.CreateTopic(model.OffsetsTopic, offsetsPartitions, map[string]string{"kfake.is_internal": "true", "cleanup.policy": "compact"}))
	for _, t := range d.scenario.topics {
		err = errors.Join(err, d.cluster.CreateTopic(t.name, t.partitions, nil))
	}
	if err != nil {
		return err
	}
	d.client, err = sarama.NewClient([]string{d.Addr()}, clientConfig("shop"))
	if err != nil {
		return err
	}
	coordinator := newCoordinator(d)
	for _, g := range d.scenario.groups {
		if err := d.commitStart(g); err != nil {
			return err
		}
		if err := d.passGenerations(g); err != nil {
			return err
		}
	}
	release := d.holdJoins()
	defer release()
	for _, g := range d.scenario.groups {
		for i := range g.members {
			m := &member{demo: d, group: g, index: i}
			d.running.Go(func() { m.run(ctx) })
		}
	}
	p, start := &producer{demo: d, shop: newShop()}, time.Now()
	if err := p.seed(start); err != nil {
		return err
	}
	d.running.Go(func() { p.run(ctx) })
	release()
	d.awaitGroups(ctx)
	if err := coordinator.writePast(start); err != nil {
		return err
	}
	d.running.Go(func() { coordinator.run(ctx) })
	return nil
}

// holdJoins lets members connect and get their ids, but join only after release. A group then forms in one round, as
// with a real broker's initial rebalance delay.
func (d *Demo) holdJoins() (release func()) {
	held, release := context.WithCancel(context.Background())
	d.cluster.ControlKey(kmsg.JoinGroup.Int16(), func(req kmsg.Request) (kmsg.Response, error, bool) {
		if held.Err() == nil && req.(*kmsg.JoinGroupRequest).MemberID != "" {
			d.cluster.SleepControl(func() { <-held.Done() })
		}
		return nil, nil, false
	})
	return release
}

func (d *Demo) commitStart(g *group) error {
	req := &sarama.OffsetCommitRequest{Version: 7, ConsumerGroup: g.name, ConsumerGroupGeneration: sarama.GroupGenerationUndefined}
	for p := range g.topic.partitions {
		req.AddBlockWithLeaderEpoch(g.topic.name, p, d.scenario.firstCommit(g, p), -1, 0, "")
	}
	coordinator, err := d.client.Coordinator(g.name)
	if err == nil {
		_, err = coordinator.CommitOffset(req)
	}
	return err
}

// awaitGroups keeps the first joins out of the scenario. On a slow machine it stops waiting, and they are seen.
func (d *Demo) awaitGroups(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, memberTimeout)
	defer cancel()
	for _, g := range d.scenario.groups {
		if g.lastRan() == 0 {
			_, _ = d.cluster.WaitGroupInfo(ctx, g.name, g.hasFormed)
		}
	}
}

// hasFormed is false between the two rounds of a cooperative rebalance, although the group then reads Stable.
func (g *group) hasFormed(info *kfake.GroupInfo) bool {
	if info == nil || info.State != string(model.StateStable) || len(info.Members) != g.members {
		return false
	}
	owned := 0
	for _, m := range info.Members {
		owned += len(m.Assignment[g.topic.name])
	}
	return owned == int(g.topic.partitions)
}

// Addr is the bootstrap address.
func (d *Demo) Addr() string { return d.cluster.ListenAddrs()[0] }

// Close stops the workloads and the brokers.
func (d *Demo) Close() {
	d.cancel()
	d.running.Wait()
	if d.client != nil {
		_ = d.client.Close()
	}
	d.cluster.Close()
}

func clientConfig(clientID string) *sarama.Config {
	config := sarama.NewConfig()
	config.Version = sarama.V3_6_0_0
	config.ClientID = clientID
	config.Metadata.AllowAutoTopicCreation = false
	return config
}
