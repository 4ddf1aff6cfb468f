package kafkatest

import (
	"cmp"
	"maps"
	"strconv"
	"time"
)

// Consumer describes a Java consumer. Group and either Topics or Pattern are required.
type Consumer struct {
	Group  string
	Topics []string
	// Pattern is a regular expression for topics. A KIP-848 member has the broker match it.
	Pattern string
	Kind    Kind
	// ClientID is unique by default.
	ClientID string
	// InstanceID makes the member static.
	InstanceID string
	// Assignor is range, roundrobin, sticky or cooperative-sticky; for KIP848, uniform or range.
	Assignor string
	// Rate is how many records it processes in a second. Zero is as many as it can.
	Rate   float64
	Commit CommitStyle
	// CommitEvery is the least time between commits, for AfterBatch and Auto.
	CommitEvery time.Duration
	// BlockAt gives offsets that it cannot get past. It pauses those partitions, and goes on with the others.
	BlockAt map[Partition]int64
	// Properties override all else. The defaults start at the earliest offset, and give a classic member a session
	// timeout of 15 s and a heartbeat every 500 ms.
	Properties map[string]string
}

// Kind is the way that a consumer belongs to its group.
type Kind string

const (
	// Classic is the default.
	Classic Kind = "classic"
	// KIP848 is group.protocol=consumer.
	KIP848 Kind = "consumer"
	// Standalone assigns itself every partition and commits without joining, as Flink does.
	Standalone Kind = "standalone"
	// Share is a share consumer. Its group starts at the earliest offset.
	Share Kind = "share"
	// Streams is a Kafka Streams application on the streams protocol.
	Streams Kind = "streams"
	// ClassicStreams is a Kafka Streams application on the classic protocol.
	ClassicStreams Kind = "classic-streams"
)

// CommitStyle is when a consumer commits.
type CommitStyle string

const (
	// AfterBatch, the default, commits what is processed after each poll, before a revoke and on close.
	AfterBatch CommitStyle = "batch"
	// Auto is enable.auto.commit, which commits again and again even when nothing was read.
	Auto CommitStyle = "auto"
	// Never commits nothing.
	Never CommitStyle = "never"
)

func (cfg Consumer) properties(bootstrap string) map[string]string {
	p := map[string]string{
		"bootstrap.servers":   bootstrap,
		"client.id":           cfg.ClientID,
		"metadata.max.age.ms": "1000",
		"enable.metrics.push": "false",
	}
	switch cfg.Kind {
	case Streams, ClassicStreams:
		p["application.id"] = cfg.Group
		p["commit.interval.ms"] = milliseconds(cmp.Or(cfg.CommitEvery, 200*time.Millisecond))
		if cfg.Kind == Streams {
			p["group.protocol"] = "streams"
		} else {
			p["session.timeout.ms"], p["heartbeat.interval.ms"] = "15000", "500"
		}
	case Share:
		p["group.id"] = cfg.Group
	default:
		p["group.id"] = cfg.Group
		p["auto.offset.reset"] = "earliest"
		p["allow.auto.create.topics"] = "false"
		p["enable.auto.commit"] = strconv.FormatBool(cfg.Commit == Auto)
		p["auto.commit.interval.ms"] = milliseconds(cmp.Or(cfg.CommitEvery, 500*time.Millisecond))
		if cfg.Kind == KIP848 {
			p["group.protocol"] = "consumer"
			p["group.remote.assignor"] = cfg.Assignor
		} else {
			p["session.timeout.ms"], p["heartbeat.interval.ms"] = "15000", "500"
			p["partition.assignment.strategy"] = assignorClass(cfg.Assignor)
		}
	}
	p["group.instance.id"] = cfg.InstanceID
	if cfg.Rate > 0 {
		p["max.poll.records"] = strconv.Itoa(min(max(int(cfg.Rate/5), 1), 500))
	}
	maps.Copy(p, cfg.Properties)
	maps.DeleteFunc(p, func(_, value string) bool { return value == "" })
	return p
}

func assignorClass(name string) string {
	class, ok := map[string]string{
		"range": "Range", "roundrobin": "RoundRobin", "sticky": "Sticky", "cooperative-sticky": "CooperativeSticky",
	}[name]
	if !ok {
		return name
	}
	return "org.apache.kafka.clients.consumer." + class + "Assignor"
}

func milliseconds(d time.Duration) string { return strconv.FormatInt(d.Milliseconds(), 10) }
