package consume

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"lagtop/kafka/admin"
	"lagtop/kafka/conn"
	"lagtop/kafka/fetch"
	"lagtop/model"
	"lagtop/model/consumer"
	"lagtop/model/format"
)

// target is where a partition is to be read from.
type target struct {
	consumer.Start
	// outOfRange marks the offset at which a fetch found itself outside the log.
	outOfRange bool
}

// Position is a place in a partition, turned into an offset.
type Position struct {
	Log    model.Log
	Offset int64
	Err    error
	// remark is what the user should know about it, to follow the partition's name.
	remark string
	// jumped means that reading goes on from somewhere else than the group would.
	jumped bool
}

// Locate finds a place in each partition that options select.
func Locate(ctx context.Context, cluster *conn.Cluster, options *Options, place consumer.Start) (map[model.TopicPartition]Position, error) {
	c := NewClient(cluster, *options)
	defer c.Close()
	list, err := c.listTopics(ctx)
	var commits model.Commits
	if err == nil && place.Kind == consumer.AtCommit {
		_, commits, err = c.groupAndCommits(ctx, options.Group)
	}
	if err != nil {
		return nil, err
	}
	targets, committed := map[model.TopicPartition]target{}, map[model.TopicPartition]model.Maybe[int64]{}
	for i := range list.topics {
		for _, p := range options.partitionsOf(&list.topics[i]) {
			targets[p], committed[p] = target{Start: place}, offsetAt(commits, p)
		}
	}
	return c.findPositions(ctx, targets, committed), context.Cause(ctx)
}

func (l *Loop) locate(at slot, partitions []*Partition) {
	targets := map[model.TopicPartition]target{}
	committed := map[model.TopicPartition]model.Maybe[int64]{}
	for _, p := range partitions {
		targets[p.TopicPartition], committed[p.TopicPartition] = *p.seek, l.Ledger.Positions(p.TopicPartition).Committed
	}
	l.runIn(at, partitions, func(ctx context.Context, _ *fetch.Decoder) func([]int) {
		positions := l.client.findPositions(ctx, targets, committed)
		return func(wanted []int) {
			for _, i := range wanted {
				l.located(partitions[i], positions[partitions[i].TopicPartition])
			}
		}
	})
}

func (l *Loop) located(p *Partition, at Position) {
	if at.Log.End.Known() {
		p.Log = at.Log
	}
	switch {
	case at.Err != nil:
		l.fail(p, at.Err)
		return
	case p.seek.outOfRange && p.seek.N > at.Log.End.Value():
		l.Note(consumer.Warning, p.String()+" has been cut back behind what was read, so it is read anew")
		l.replace(p)
		return
	}
	p.seek, p.Problem, p.AnsweredAt = nil, nil, time.Now()
	origin := at.Log.Start.Value()
	if l.options.Settings.Reset == Latest {
		origin = l.Limit(p).Value()
	}
	l.Ledger.Origin(p.TopicPartition, origin)
	l.Ledger.Scanned(p.TopicPartition, 0, nil, at.Log.Start.Value())
	l.Ledger.Seek(p.TopicPartition, at.Offset)
	if at.remark != "" {
		l.Note(consumer.Warning, p.String()+": "+at.remark)
	}
	if at.jumped {
		l.SwitchToManual(errors.New("reading has jumped"))
	}
}

// findPositions answers for every partition that has a target.
func (c *Client) findPositions(ctx context.Context, targets map[model.TopicPartition]target, committed map[model.TopicPartition]model.Maybe[int64]) map[model.TopicPartition]Position {
	settings := &c.options.Settings
	logs, failed := c.admin.Logs(ctx, slices.Collect(maps.Keys(targets)))
	searched := c.searchLogs(ctx, targets, logs)
	positions := make(map[model.TopicPartition]Position, len(targets))
	for p, to := range targets {
		at := Position{Log: logs[p], Err: failed[p]}
		start, end, limit := at.Log.Start.Value(), at.Log.End.Value(), settings.Fetch.Limit(at.Log).Value()
		switch {
		case at.Err != nil:
		case to.outOfRange:
			at.resume(settings, model.Some(to.N), "position")
		case to.Kind == consumer.AtCommit:
			at.resume(settings, committed[p], "commit")
		case to.Kind == consumer.AtBeginning:
			at.Offset = start
		case to.Kind == consumer.AtOffset:
			at.Offset = max(start, min(to.N, end))
			if at.Offset != to.N {
				at.remark = fmt.Sprintf("offset %d is outside the log, which runs from %d to %d, so reading starts at %d", to.N, start, end, at.Offset)
			}
		case searched[p].Offset.Known() || searched[p].Err != nil:
			at.Offset, at.Err = searched[p].Offset.Value(), searched[p].Err
		default: // the end, or a time after the last record
			at.Offset = limit
		}
		positions[p] = at
	}
	return positions
}

// searchLogs answers for the targets that are a time or the last records, with requests by broker.
// It follows the logs' ends, so that "no record that late" holds for all before the end.
func (c *Client) searchLogs(ctx context.Context, targets map[model.TopicPartition]target, logs map[model.TopicPartition]model.Log) map[model.TopicPartition]admin.Listed {
	limits := c.options.Settings.Fetch
	byTime, byCount := map[admin.Query][]model.TopicPartition{}, map[int64][]fetch.Range{}
	for _, p := range slices.SortedFunc(maps.Keys(logs), model.TopicPartition.Compare) {
		switch to := targets[p]; to.Kind {
		case consumer.AtTime:
			byTime[admin.At(to.Time)] = append(byTime[admin.At(to.Time)], p)
		case consumer.AtLast:
			byCount[to.N] = append(byCount[to.N], fetch.Range{TopicPartition: p, From: logs[p].Start.Value(), Until: limits.Limit(logs[p]).Value()})
		default:
		}
	}
	found := map[model.TopicPartition]admin.Listed{}
	for query, partitions := range byTime {
		maps.Copy(found, c.admin.ListOffsets(ctx, partitions, query))
	}
	for n, ranges := range byCount {
		offsets, errs := c.reader.Last(ctx, ranges, n, limits)
		for i, r := range ranges {
			found[r.TopicPartition] = admin.Listed{Offset: model.OffsetOf(offsets[i]), Err: errs[i]}
		}
	}
	return found
}

// ErrNoReset is the problem of a partition that has no offset to start from.
var ErrNoReset = errors.New("auto.offset.reset is none")

// resume goes on from an offset, or as auto.offset.reset says if there is none or it is outside the log.
func (at *Position) resume(settings *Settings, from model.Maybe[int64], what string) {
	start, end := at.Log.Start.Value(), at.Log.End.Value()
	var why string
	switch {
	case !from.Known:
	case from.Value < start:
		why = fmt.Sprintf("%s after the %s were deleted unread", format.Count(start-from.Value, "record"), what)
	case from.Value > end:
		why = fmt.Sprintf("the %s, %d, is past the end, %d", what, from.Value, end)
	default:
		at.Offset = from.Value
		return
	}
	switch settings.Reset {
	case NoReset:
		at.Err = fmt.Errorf("%s, and %w", cmp.Or(why, "there is no commit"), ErrNoReset)
		return
	case Latest:
		at.Offset = settings.Fetch.Limit(at.Log).Value()
	default:
		at.Offset = start
	}
	if why != "" {
		at.remark = fmt.Sprintf("%s; reading from %d", why, at.Offset)
		at.jumped = from.Value > end || at.Offset > start
	}
}
