package consume

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"lagtop/kafka/fetch"
	"lagtop/model"
	"lagtop/model/consumer"
	"lagtop/model/format"
)

// place is where a partition is to be read from.
type place struct {
	consumer.Start
	// fellOut marks the offset at which a fetch found itself outside the log.
	fellOut bool
}

// spot is a place, found.
type spot struct {
	log    model.Log
	offset int64
	// remark is what the user should know about it, to follow the partition's name.
	remark string
	// jumped means that reading goes on from somewhere else than the group would.
	jumped bool
	err    error
}

// locator turns places into offsets. It may be used on any goroutine.
type locator struct {
	reader   *fetch.Reader
	settings Settings
}

func (s *Session) locator() locator { return locator{s.reads.reader, s.options.Settings} }

func (s *Session) locate(in lane, partitions []*partition) {
	places := map[model.TopicPartition]place{}
	committed := map[model.TopicPartition]model.Maybe[int64]{}
	for _, p := range partitions {
		places[p.TopicPartition], committed[p.TopicPartition] = *p.wanted, s.ledger.Standing(p.TopicPartition).Committed
	}
	locator := s.locator()
	s.occupy(in, partitions, func(ctx context.Context, _ *fetch.Decoder) func(int) {
		spots := locator.find(ctx, places, committed)
		return func(i int) { s.located(partitions[i], spots[partitions[i].TopicPartition]) }
	})
}

func (s *Session) located(p *partition, at spot) {
	if at.log.End.Known {
		p.log = at.log
	}
	switch {
	case at.err != nil:
		s.fail(p, at.err)
		return
	case p.wanted.fellOut && p.wanted.N > at.log.End.Value:
		s.note(consumer.Warning, p.String()+" has been cut back behind what was read, so it is read anew")
		s.renew(p)
		return
	}
	p.wanted, p.problem = nil, nil
	origin := at.log.Start.Value
	if s.options.Settings.Reset == Latest {
		origin = s.limit(p).Value
	}
	s.ledger.Origin(p.TopicPartition, origin)
	s.ledger.Scanned(p.TopicPartition, 0, nil, at.log.Start.Value)
	s.ledger.Seek(p.TopicPartition, at.offset)
	if at.remark != "" {
		s.note(consumer.Warning, p.String()+": "+at.remark)
	}
	if at.jumped {
		s.toManual("reading has jumped")
	}
}

// find answers for every partition that has a place.
func (l locator) find(ctx context.Context, places map[model.TopicPartition]place, committed map[model.TopicPartition]model.Maybe[int64]) map[model.TopicPartition]spot {
	logs, failed := l.reader.Logs(ctx, slices.Collect(maps.Keys(places)))
	// Times are asked after the ends, so that "no record that late" holds for all before the end.
	timed := map[fetch.Query][]model.TopicPartition{}
	for p := range logs {
		if to := places[p]; to.Kind == consumer.AtTime {
			timed[fetch.At(to.Time)] = append(timed[fetch.At(to.Time)], p)
		}
	}
	listed := map[model.TopicPartition]fetch.Listed{}
	for query, partitions := range timed {
		maps.Copy(listed, l.reader.Offsets(ctx, partitions, query))
	}
	spots := make(map[model.TopicPartition]spot, len(places))
	for p, to := range places {
		at := spot{log: logs[p], err: failed[p]}
		start, limit := at.log.Start.Value, l.settings.Fetch.Limit(at.log).Value
		switch {
		case at.err != nil:
		case to.fellOut:
			l.resume(&at, model.Some(to.N), "position")
		case to.Kind == consumer.AtCommit:
			l.resume(&at, committed[p], "commit")
		case to.Kind == consumer.AtBeginning:
			at.offset = start
		case to.Kind == consumer.AtOffset:
			if at.offset = max(start, min(to.N, at.log.End.Value)); at.offset != to.N {
				at.remark = fmt.Sprintf("offset %d is outside the log, which runs from %d to %d, so reading starts at %d", to.N, start, at.log.End.Value, at.offset)
			}
		case to.Kind == consumer.AtLast:
			at.offset, at.err = l.reader.Back(ctx, fetch.Want{TopicPartition: p, Offset: limit}, start, to.N, l.settings.Fetch)
		case to.Kind == consumer.AtTime && (listed[p].Offset.Known || listed[p].Err != nil):
			at.offset, at.err = listed[p].Offset.Value, listed[p].Err
		default: // the end, or a time after the last record
			at.offset = limit
		}
		spots[p] = at
	}
	return spots
}

var errNoReset = errors.New("auto.offset.reset is none")

// resume goes on from an offset, or as auto.offset.reset says if there is none or it is outside the log.
func (l locator) resume(at *spot, from model.Maybe[int64], what string) {
	start, end := at.log.Start.Value, at.log.End.Value
	var why string
	switch {
	case !from.Known:
	case from.Value < start:
		why = fmt.Sprintf("%s after the %s were deleted unread", format.Count(start-from.Value, "record"), what)
	case from.Value > end:
		why = fmt.Sprintf("the %s, %d, is past the end, %d", what, from.Value, end)
	default:
		at.offset = from.Value
		return
	}
	switch l.settings.Reset {
	case NoReset:
		if why == "" {
			why = "there is no commit"
		}
		at.err = fmt.Errorf("%s, and %w", why, errNoReset)
		return
	case Latest:
		at.offset = l.settings.Fetch.Limit(at.log).Value
	default:
		at.offset = start
	}
	if why != "" {
		at.remark = fmt.Sprintf("%s; reading from %d", why, at.offset)
		at.jumped = from.Value > end || at.offset > start
	}
}
