package demo

import (
	"context"
	"time"

	"github.com/IBM/sarama"

	"lagtop/internal/background/rescue"
	"lagtop/internal/background/wait"
)

// member is one instance of an application, under a supervisor that restarts it.
type member struct {
	demo  *Demo
	group *group
	index int

	crash context.CancelFunc // ends the current runOnce
}

// memberTimeout is the members' session and rebalance timeout.
const memberTimeout = 10 * time.Second

func (m *member) run(ctx context.Context) {
	defer rescue.Terminal()
	if comes := m.group.comes; comes != nil && m.index == m.group.members-1 {
		m.comeAndGo(ctx, comes)
		return
	}
	for {
		m.runOnce(ctx)
		if wait.For(ctx, m.demo.scenario.downFor) != nil {
			return
		}
	}
}

func (m *member) comeAndGo(ctx context.Context, comes *rhythm) {
	for away := comes.delay; wait.For(ctx, away) == nil; away = comes.period - comes.stay {
		stay, leave := context.WithTimeout(ctx, comes.stay)
		m.runOnce(stay)
		leave()
	}
}

// runOnce joins the group, reads from its commits, and leaves when it crashes or ctx ends.
func (m *member) runOnce(ctx context.Context) {
	ctx, m.crash = context.WithCancel(ctx)
	defer m.crash()
	consumer, err := sarama.NewConsumerGroup([]string{m.demo.Addr()}, m.group.name, m.config())
	if err != nil {
		return
	}
	defer consumer.Close()
	for err == nil && ctx.Err() == nil {
		err = consumer.Consume(ctx, []string{m.group.topic.name}, m)
	}
}

func (m *member) config() *sarama.Config {
	config := clientConfig(m.group.clientID(m.index))
	config.Net.Proxy.Enable = true
	config.Net.Proxy.Dialer = dialer{m.demo.network, m.group.host(m.index)}
	config.ChannelBufferSize = 16
	config.Consumer.Fetch.Default = 32 << 10
	config.Consumer.MaxProcessingTime = time.Second
	config.Consumer.Offsets.Initial = sarama.OffsetOldest
	config.Consumer.Group.Heartbeat.Interval = 500 * time.Millisecond
	config.Consumer.Group.Session.Timeout, config.Consumer.Group.Rebalance.Timeout = memberTimeout, memberTimeout
	config.Consumer.Group.Rebalance.Retry.Backoff = 50 * time.Millisecond
	config.Consumer.Group.Rebalance.GroupStrategies = []sarama.BalanceStrategy{m.group.assignor()}
	return config
}

func (*member) Setup(sarama.ConsumerGroupSession) error   { return nil }
func (*member) Cleanup(sarama.ConsumerGroupSession) error { return nil }

// ConsumeClaim works through one partition.
func (m *member) ConsumeClaim(session sarama.ConsumerGroupSession, claim sarama.ConsumerGroupClaim) error {
	ctx := session.Context()
	for {
		var record *sarama.ConsumerMessage
		select {
		case record = <-claim.Messages():
		case <-ctx.Done():
		}
		if record == nil {
			return nil
		}
		if m.group.process != nil && m.group.process(record.Value) != nil {
			if wait.For(ctx, m.demo.scenario.crashAfter) == nil {
				m.crash()
			}
			return nil
		}
		if rate := m.group.perSecond; rate > 0 && wait.For(ctx, time.Duration(float64(time.Second)/rate)) != nil {
			return nil
		}
		if next := record.Offset + 1; next%max(m.group.batch, 1) == 0 || next == claim.HighWaterMarkOffset() {
			session.MarkMessage(record, "")
		}
	}
}
