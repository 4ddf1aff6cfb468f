package offsetlog

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"
	"time"

	"github.com/IBM/sarama"
	"github.com/twmb/franz-go/pkg/kmsg"

	"lagtop/internal/background/rescue"
	"lagtop/kafka/conn"
	"lagtop/kafka/fetch"
	"lagtop/model"
)

// fetchBytes is the most that one fetch asks for, and so what a broker sends in a refresh unless somebody waits for more.
const fetchBytes = 1 << 20

// errand is one refresh's reading from one broker, in a goroutine of its own.
type errand struct {
	pool   *conn.Pool
	inbox  *inbox
	broker int32
	// partitions are in the order in which to serve them. The first urgent ones are read to their end.
	partitions []*partition
	urgent     int
	wanted     filter
	// introduce means that the pool may not know the broker's address, and askRetention that nobody has asked yet.
	introduce, askRetention bool

	decoder  fetch.Decoder
	sessions map[string]time.Duration
}

func (e *errand) run(ctx context.Context) error {
	defer rescue.Terminal()
	if e.introduce {
		if _, err := e.pool.Metadata(ctx, model.OffsetsTopic); err != nil {
			return err
		}
	}
	if err := e.place(ctx); err != nil {
		return err
	}
	if e.askRetention {
		minutes := e.settings(ctx, kmsg.ConfigResourceTypeBroker, []string{strconv.Itoa(int(e.broker))}, "offsets.retention.minutes")
		for _, minutes := range minutes {
			e.inbox.setRetention(time.Duration(minutes) * time.Minute)
		}
	}
	// Urgent partitions go first and alone, so that nothing else delays them.
	for urgent := slices.Clone(e.partitions[:e.urgent]); len(urgent) > 0 && e.urgent < len(e.partitions) && urgent[0].coverage.ReadAt.IsZero(); {
		var err error
		if urgent, err = e.fetch(ctx, urgent); err != nil {
			return err
		}
	}
	behind, err := e.fetch(ctx, e.partitions)
	for err == nil {
		behind = slices.DeleteFunc(behind, func(p *partition) bool { return !slices.Contains(e.partitions[:e.urgent], p) })
		if len(behind) == 0 {
			break
		}
		behind, err = e.fetch(ctx, behind)
	}
	return err
}

// place finds where to start in the partitions that have no position.
func (e *errand) place(ctx context.Context) error {
	unplaced := slices.DeleteFunc(slices.Clone(e.partitions), func(p *partition) bool { return p.next.Known })
	if len(unplaced) == 0 {
		return nil
	}
	asked := time.Now()
	var answers [3]map[model.TopicPartition]fetch.Listed
	for i, query := range []fetch.Query{fetch.Start(), fetch.At(e.wanted.horizon), fetch.End()} {
		queries := map[model.TopicPartition]fetch.Query{}
		for _, p := range unplaced {
			queries[p.name()] = query
		}
		answers[i] = fetch.OffsetsFrom(ctx, e.pool, e.broker, queries)
		if err := answers[i][unplaced[0].name()].Err; isTransport(err) {
			return err
		}
	}
	for _, p := range unplaced {
		start, recent, end := answers[0][p.name()], answers[1][p.name()], answers[2][p.name()]
		if err := cmp.Or(start.Err, recent.Err, end.Err); fetch.Moved(err) {
			continue
		} else if err != nil {
			return err
		}
		if !recent.Offset.Known {
			recent = end
		}
		p.place(start.Offset.Value, recent.Offset.Value, end.Offset.Value, asked)
	}
	return nil
}

// fetch reads once, and returns the partitions that it brought nearer to their end but not to it.
func (e *errand) fetch(ctx context.Context, partitions []*partition) (behind []*partition, err error) {
	partitions = slices.DeleteFunc(slices.Clone(partitions), func(p *partition) bool { return !p.next.Known })
	if len(partitions) == 0 {
		return nil, nil
	}
	wants := make([]fetch.Want, len(partitions))
	for i, p := range partitions {
		wants[i] = fetch.Want{TopicPartition: p.name(), Offset: p.next.Value}
	}
	asked := time.Now()
	parts, err := fetch.From(ctx, e.pool, e.broker, wants, fetch.Limits{MaxBytes: fetchBytes, PartitionBytes: fetchBytes})
	if err != nil {
		return nil, err
	}
	progress := false
	for i, p := range partitions {
		switch part := &parts[i]; {
		case fetch.OutOfRange(part.Err):
			p.next = model.Maybe[int64]{}
		case fetch.Moved(part.Err):
		case part.Err != nil:
			return nil, part.Err
		default:
			d := p.take(part, &e.decoder, e.wanted, asked)
			e.addSessionTimeouts(ctx, d.records)
			d.at = time.Now()
			e.inbox.put(d)
			if progress = progress || len(part.Batches) > 0; !p.coverage.ReadAt.Equal(asked) {
				behind = append(behind, p)
			}
		}
	}
	if !progress { // as under a quota
		return nil, nil
	}
	return behind, nil
}

// addSessionTimeouts gives the tombstones of KIP-848 members their group's session timeout, which no record has.
func (e *errand) addSessionTimeouts(ctx context.Context, records []model.GroupRecord) {
	var tombstones []*model.GroupRecord
	var unknown []string
	for i := range records {
		if record := &records[i]; record.Kind == model.RecordMember && len(record.Trails) > 0 {
			tombstones = append(tombstones, record)
			if _, asked := e.sessions[record.Group]; !asked {
				e.sessions[record.Group], unknown = 0, append(unknown, record.Group)
			}
		}
	}
	if len(unknown) > 0 {
		for group, ms := range e.settings(ctx, kmsg.ConfigResourceTypeGroupConfig, unknown, "consumer.session.timeout.ms") {
			e.sessions[group] = time.Duration(ms) * time.Millisecond
		}
	}
	for _, record := range tombstones {
		record.Members[0].SessionTimeout = e.sessions[record.Group]
	}
}

// settings reads one numeric setting of each resource. It leaves out what it cannot read, which is then unknown.
func (e *errand) settings(ctx context.Context, kind kmsg.ConfigResourceType, resources []string, setting string) map[string]int64 {
	var request kmsg.DescribeConfigsRequest
	for _, name := range resources {
		request.Resources = append(request.Resources, kmsg.DescribeConfigsRequestResource{ResourceType: kind, ResourceName: name, ConfigNames: []string{setting}})
	}
	var answer kmsg.DescribeConfigsResponse
	if e.pool.Do(ctx, e.broker, func(c *conn.Conn) error { return c.Request(&request, &answer) }) != nil {
		return nil
	}
	values := map[string]int64{}
	for _, resource := range answer.Resources {
		for _, config := range resource.Configs {
			if config.Name == setting && config.Value != nil {
				if value, err := strconv.ParseInt(*config.Value, 10, 32); err == nil {
					values[resource.ResourceName] = value
				}
			}
		}
	}
	return values
}

func isTransport(err error) bool {
	_, is := errors.AsType[*conn.Error](err)
	return is
}

// isRefusal tells an answer that will be the same next time from a failure that may pass.
func isRefusal(err error) bool {
	code, answered := errors.AsType[sarama.KError](err)
	return answered && !fetch.Moved(err) && code != sarama.ErrRequestTimedOut
}
